"""Rank 0's side of a run on several ranks."""

import logging
import math
import pickle
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any

from cgp_mpi.parallel.channel import Channel, Kind, nap_seconds
from cgp_mpi.parallel.pool import Pool, Receiver
from cgp_mpi.parallel.schedule import Scheduler, working_ranks
from cgp_mpi.parallel.signals import Stopped, grace_deadline, raise_if_stop_requested
from cgp_mpi.parallel.tasks import Outcome, attempt

logger = logging.getLogger(__name__)


class MpiPool(Pool):
    """The main thread hands out tasks and makes every MPI call; a second thread runs rank 0's own share."""

    def __init__(self, channel: Channel, size: int) -> None:
        super().__init__()
        self.size = size
        self._channel = channel
        self._scheduler = Scheduler([], [])
        self._own_tasks: SimpleQueue[tuple[int, Callable[[], Any]]] = SimpleQueue()
        self._own_outcomes: SimpleQueue[Outcome] = SimpleQueue()
        self._worker_log = _WorkerLog()
        threading.Thread(target=self._compute, name="tasks", daemon=True).start()

    def dismiss_workers(self) -> bool:
        """Tell the workers to exit. False if that cannot be done, because abandoned tasks are still running."""
        if self._scheduler.outstanding:
            return False
        for rank in range(1, self.size):
            self._channel.send(rank, Kind.EXIT)
        self._channel.flush()
        return True

    def _run(self, function: Callable, tasks: Sequence[Any], costs: Sequence[float], receive: Receiver) -> None:
        if self._scheduler.outstanding:
            raise RuntimeError("the pool is still busy with the tasks of an earlier map")
        hand_out = partial(self._hand_out, function, pickle.dumps(function, pickle.HIGHEST_PROTOCOL), tasks, set())
        self._scheduler = Scheduler(costs, working_ranks(self.size))
        hand_out(self._scheduler.start())
        try:
            while self._scheduler.outstanding and (arrival := self._next_outcome()):
                rank, outcome = arrival
                if outcome.error:
                    self._scheduler.cancel()
                hand_out(self._scheduler.finish(rank))
                if not receive(outcome):
                    break
                raise_if_stop_requested()
        except (Exception, Stopped):
            self._wind_down()
            raise
        self._wind_down()

    def _hand_out(
        self, function: Callable, pickled: bytes, tasks: Sequence[Any], informed: set[int], pairs: list[tuple[int, int]]
    ) -> None:
        for rank, number in pairs:
            if rank == 0:
                self._own_tasks.put((number, partial(function, tasks[number])))
                continue
            if rank not in informed:
                informed.add(rank)
                self._channel.send(rank, Kind.FUNCTION, pickled)
            task = pickle.dumps(tasks[number], pickle.HIGHEST_PROTOCOL)
            self._channel.send(rank, Kind.TASK, pickle.dumps((number, task)))

    def _wind_down(self) -> None:
        """Give the tasks that are out some time to finish and be checkpointed."""
        self._scheduler.cancel()
        deadline = grace_deadline()
        while self._scheduler.outstanding and (arrival := self._next_outcome(deadline)):
            self._scheduler.finish(arrival[0])

    def _next_outcome(self, deadline: float = math.inf) -> tuple[int, Outcome] | None:
        """The rank and outcome of the next task to end, or None at the deadline."""
        since = time.monotonic()
        while time.monotonic() < deadline:
            message = self._channel.poll()
            if message is None:
                with suppress(Empty):
                    return 0, self._own_outcomes.get(timeout=nap_seconds(since))
            elif message.kind == Kind.LOG:
                self._worker_log.show(*pickle.loads(message.payload))
            else:
                outcome = pickle.loads(message.payload)
                return message.rank, outcome._replace(value=outcome.value and pickle.loads(outcome.value))
        return None

    def _compute(self) -> None:
        while True:
            self._own_outcomes.put(attempt(*self._own_tasks.get()))


class _WorkerLog(logging.Filter):
    """Shows the workers' log lines, so that what several ranks say, rank 0 among them, appears once."""

    def __init__(self) -> None:
        super().__init__()
        self._shown: set[str] = set()
        self._forwarded: set[str] = set()
        for handler in logging.getLogger().handlers:
            handler.addFilter(self)

    def show(self, level: int, line: str) -> None:
        if line not in self._shown:
            logger.log(level, line)
            self._forwarded.add(line)

    def filter(self, record: logging.LogRecord) -> bool:
        self._shown.add(record.getMessage())
        return record.getMessage() not in self._forwarded
