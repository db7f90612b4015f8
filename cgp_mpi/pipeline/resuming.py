"""Rounds of tasks that carry on where an earlier attempt stopped."""

import os
from collections.abc import Callable, Sequence
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any, TypeVar

from cgp_mpi.core.tasks import RunTasks
from cgp_mpi.parallel.pool import Pool
from cgp_mpi.pipeline.values import read_value
from cgp_mpi.pipeline.work import checkpoint

Value = TypeVar("Value")


def resume(paths: Sequence[Path], run_missing: Callable[[list[int]], list[Value]], pool: Pool) -> list[Value]:
    """The results of tasks that each leave theirs as the last value of a file; all lie in one folder.

    `run_missing` is given the numbers of the tasks that have no file yet.
    """
    present = set(os.listdir(paths[0].parent)) if paths else set()
    finished = [number for number, path in enumerate(paths) if path.name in present]
    results = dict(zip(finished, pool.map(read_value, [paths[number] for number in finished]), strict=True))
    missing = [number for number in range(len(paths)) if number not in results]
    results.update(zip(missing, run_missing(missing), strict=True))
    return [results[number] for number in range(len(paths))]


def build_in_tasks(folder: Path, build: Callable[[Path, RunTasks], Value], pool: Pool) -> Value:
    """The handle that `build(folder, run)` returns, with a checkpoint for it and for each of its tasks.

    `build` must ask for the same tasks on each attempt, and each must have synced its files when it returns.
    """
    return checkpoint(folder / "store.done", partial(build, folder, _SavedTasks(pool, folder)))


class _SavedTasks:
    def __init__(self, pool: Pool, folder: Path) -> None:
        self._pool, self._folder, self._rounds = pool, folder, count()

    def __call__(
        self, function: Callable, tasks: Sequence[Any], label: str = "", costs: Sequence[float] | None = None
    ) -> list[Any]:
        stem = f"task{next(self._rounds)}"
        paths = [self._folder / f"{stem}.{number}" for number in range(len(tasks))]

        def run_missing(numbers: list[int]) -> list[Any]:
            missing = [(paths[number], tasks[number]) for number in numbers]
            return self._pool.map(partial(_save, function), missing, label, costs and [costs[each] for each in numbers])

        return resume(paths, run_missing, self._pool)


def _save(function: Callable, task: tuple[Path, Any]) -> Any:
    return checkpoint(task[0], partial(function, task[1]))
