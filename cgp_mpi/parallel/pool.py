"""The pool that driver code spreads its tasks over, and its one-process form."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, TypeVar

from cgp_mpi.parallel.ledger import Ledger, Round
from cgp_mpi.parallel.progress import show_progress
from cgp_mpi.parallel.schedule import largest_first
from cgp_mpi.parallel.signals import raise_if_stop_requested
from cgp_mpi.parallel.tasks import Outcome, TasksFailed, attempt

Task = TypeVar("Task")
Value = TypeVar("Value")
Receiver = Callable[[Outcome], bool]  # returns whether to carry on


class Pool(ABC):
    """Runs functions over lists of tasks. Only rank 0 has one."""

    size = 1  # ranks; results must never depend on it

    def __init__(self) -> None:
        self.ledger = Ledger()

    def map(
        self,
        function: Callable[[Task], Value],
        tasks: Iterable[Task],
        label: str = "",
        costs: Iterable[float] | None = None,
        *,
        keep_going: bool = False,
        on_result: Callable[[int, Value], object] | None = None,
    ) -> list[Value]:
        """`function(task)` for each task, in task order.

        `function` is a module-level function or a partial of one, and reaches each worker once.
        Tasks start in the order of falling `costs`. Progress is shown under `label`, if there is one.
        `on_result(task number, value)` runs on rank 0 as each task ends, while the others run.

        InputError, OSError and Stopped from a task are raised here as they are. Any other exception
        becomes TasksFailed: at once, or with `keep_going` after all other tasks have run.
        """
        raise_if_stop_requested()
        tasks = list(tasks)
        costs = [1.0] * len(tasks) if costs is None else [float(cost) for cost in costs]
        outcomes: list[Outcome] = []
        with self.ledger.mapping() as rounds, show_progress(label, costs) as advance:

            def receive(outcome: Outcome) -> bool:
                outcomes.append(outcome)
                if outcome.error or outcome.crash:
                    return keep_going and not outcome.error
                advance(costs[outcome.task])
                if on_result:
                    on_result(outcome.task, outcome.value)
                return True

            self._run(function, tasks, costs, receive)
        outcomes.sort(key=lambda outcome: outcome.task)
        _raise_problems(outcomes, label)
        rounds.append(Round(costs, [outcome.seconds for outcome in outcomes]))
        return [outcome.value for outcome in outcomes]

    @abstractmethod
    def _run(self, function: Callable, tasks: Sequence[Any], costs: Sequence[float], receive: Receiver) -> None:
        """Pass each task's outcome to `receive`, and start no further task once that has returned False."""


class SerialPool(Pool):
    """Runs every task in the calling thread."""

    def _run(self, function: Callable, tasks: Sequence[Any], costs: Sequence[float], receive: Receiver) -> None:
        for number in largest_first(costs):
            if not receive(attempt(number, partial(function, tasks[number]))):
                return


def _raise_problems(outcomes: list[Outcome], label: str) -> None:
    for outcome in outcomes:
        if outcome.error:
            raise outcome.error
    if crashes := {outcome.task: outcome.crash for outcome in outcomes if outcome.crash}:
        raise TasksFailed(f"{label or 'Working'}: task {min(crashes)} failed", crashes)
