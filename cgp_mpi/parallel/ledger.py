"""Where a run's time went: by stage, by task, and on rank 0 alone."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple


class Round(NamedTuple):
    """The tasks of one map."""

    costs: Sequence[float]  # what the scheduler knew of each
    seconds: Sequence[float]  # the CPU time that each took


@dataclass
class Stage:
    name: str
    wall_seconds: float = 0.0
    root_seconds: float = 0.0  # CPU time of rank 0 between maps, while the other ranks wait
    rounds: list[Round] = field(default_factory=list)

    @property
    def cpu_seconds(self) -> float:
        return self.root_seconds + sum(sum(each.seconds) for each in self.rounds)


class Ledger:
    """Books rank 0's time, and the tasks of its maps, to the stage that was begun last."""

    def __init__(self) -> None:
        self._stages = [Stage("start-up")]
        self._wall_mark, self._cpu_mark = time.monotonic(), 0.0

    def begin(self, name: str) -> None:
        self._book()
        self._stages.append(Stage(name))

    @contextmanager
    def mapping(self) -> Iterator[list[Round]]:
        """Keep a map's duration out of rank 0's own time. Yields the list to add its round to."""
        self._book()
        try:
            yield self._stages[-1].rounds
        finally:
            self._cpu_mark = time.thread_time()

    def stages(self) -> list[Stage]:
        """Every stage up to this moment."""
        self._book()
        return self._stages

    def _book(self) -> None:
        wall, cpu = time.monotonic(), time.thread_time()
        self._stages[-1].wall_seconds += wall - self._wall_mark
        self._stages[-1].root_seconds += cpu - self._cpu_mark
        self._wall_mark, self._cpu_mark = wall, cpu
