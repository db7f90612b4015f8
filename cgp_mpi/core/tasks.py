"""How code that knows nothing of ranks has its independent tasks carried out."""

from collections.abc import Callable, Sequence
from typing import Any

RunTasks = Callable[..., list[Any]]  # run(function, tasks, label=...) gives the results in order, as `Pool.map` does


def run_serially(function: Callable[[Any], Any], tasks: Sequence[Any], label: str = "") -> list[Any]:
    return [function(task) for task in tasks]
