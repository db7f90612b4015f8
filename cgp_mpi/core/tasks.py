"""How code that knows nothing of ranks has its independent tasks carried out."""

from collections.abc import Callable, Sequence
from typing import Any

RunTasks = Callable[..., list[Any]]  # run(function, tasks, label, costs) gives the results in order, as `Pool.map` does


def run_serially(
    function: Callable[[Any], Any], tasks: Sequence[Any], label: str = "", costs: Sequence[float] | None = None
) -> list[Any]:
    return [function(task) for task in tasks]
