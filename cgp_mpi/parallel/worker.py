"""What every rank but rank 0 does: run the tasks that it is sent."""

import logging
import pickle
from collections.abc import Callable
from functools import cache, partial

from cgp_mpi.parallel.channel import Channel, Kind
from cgp_mpi.parallel.signals import leave_interrupts_to_root
from cgp_mpi.parallel.tasks import attempt


def serve(channel: Channel) -> None:
    """Run tasks until rank 0 says to exit."""
    leave_interrupts_to_root()
    logging.getLogger().handlers = [_ForwardToRoot(channel)]
    while (message := channel.receive()).kind != Kind.EXIT:
        if message.kind == Kind.FUNCTION:
            load_function = cache(partial(pickle.loads, message.payload))
        else:
            number, task = pickle.loads(message.payload)
            channel.send(0, Kind.OUTCOME, pickle.dumps(attempt(number, partial(_call, load_function, task))))
            channel.flush()


def _call(load_function: Callable[[], Callable], task: bytes) -> bytes:
    """Pickling is part of the task, so that a failure in it is reported like any other."""
    return pickle.dumps(load_function()(pickle.loads(task)), pickle.HIGHEST_PROTOCOL)


class _ForwardToRoot(logging.Handler):
    def __init__(self, channel: Channel) -> None:
        super().__init__()
        self._channel = channel

    def emit(self, record: logging.LogRecord) -> None:
        self._channel.send(0, Kind.LOG, pickle.dumps((record.levelno, record.getMessage())))
        self._channel.flush()
