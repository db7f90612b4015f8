"""Which worker gets which task. No communication happens here, so tests and projections can drive it."""

from collections import deque
from collections.abc import Sequence

MAX_RANKS_WITH_ROOT_COMPUTING = 32  # on more, rank 0 is worth more as a prompt dispatcher than as one more worker


def working_ranks(ranks: int) -> list[int]:
    """The ranks that run tasks. Rank 0 comes last, so that it does not get the largest."""
    return [*range(1, ranks), 0] if ranks <= MAX_RANKS_WITH_ROOT_COMPUTING else list(range(1, ranks))


def largest_first(costs: Sequence[float]) -> list[int]:
    """Task numbers by falling cost; equal ones keep their order."""
    return sorted(range(len(costs)), key=lambda task: -costs[task])


class Scheduler:
    """Hands out tasks on demand, largest first.

    A worker holds one task ahead of the one that it runs, so it never waits for rank 0. The last
    tasks go to idle workers only: queued behind a long task, they would delay the end.
    """

    def __init__(self, costs: Sequence[float], workers: Sequence[int]) -> None:
        self._waiting = deque(largest_first(costs))
        self._held = dict.fromkeys(workers, 0)
        self.outstanding = 0  # tasks handed out and not yet finished

    def start(self) -> list[tuple[int, int]]:
        """The first (worker, task) pairs to hand out."""
        workers = list(self._held)
        return [pair for worker in workers + workers[::-1] for pair in self._offer(worker)]

    def finish(self, worker: int) -> list[tuple[int, int]]:
        """Note that a worker finished a task; return the (worker, task) pairs to hand out now."""
        self._held[worker] -= 1
        self.outstanding -= 1
        return self._offer(worker)

    def cancel(self) -> None:
        """Hand out nothing more."""
        self._waiting.clear()

    def _offer(self, worker: int) -> list[tuple[int, int]]:
        reserved_for_idle_workers = len(self._held) if self._held[worker] else 0
        if len(self._waiting) <= reserved_for_idle_workers:
            return []
        self._held[worker] += 1
        self.outstanding += 1
        return [(worker, self._waiting.popleft())]
