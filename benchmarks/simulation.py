"""Simulated workers for the real scheduler."""

import heapq
from collections.abc import Sequence
from typing import NamedTuple

from cgp_mpi.parallel.schedule import Scheduler


class Run(NamedTuple):
    """One task on one worker; times are in seconds from the start of the map."""

    end: float
    start: float
    worker: int
    task: int


def simulate(
    costs: Sequence[float],
    seconds: Sequence[float],
    workers: Sequence[int],
    latency: float = 0,
    root_seconds: float = 0,
    function_seconds: float = 0,
) -> list[Run]:
    """Replay tasks that the scheduler knows by their `costs` and that really take `seconds`.

    Each message takes `latency`, and rank 0 spends `root_seconds` on each task that it hands out, and
    `function_seconds` before each worker's first.
    """
    scheduler = Scheduler(costs, workers)
    free_at = dict.fromkeys(workers, 0.0)
    running: list[Run] = []
    finished: list[Run] = []
    now, pairs = 0.0, scheduler.start()
    while True:
        for worker, task in pairs:
            now += root_seconds + (0 if free_at[worker] else function_seconds)
            start = max(now + latency, free_at[worker])
            free_at[worker] = start + seconds[task]
            heapq.heappush(running, Run(free_at[worker], start, worker, task))
        if not running:
            return finished
        finished.append(heapq.heappop(running))
        now = max(now, finished[-1].end + latency)
        pairs = scheduler.finish(finished[-1].worker)
