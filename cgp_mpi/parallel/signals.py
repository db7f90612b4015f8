"""Stopping cleanly when the batch system asks."""

import signal
import time
from types import FrameType

GRACE_SECONDS = 30  # how long running tasks get to finish once a run has to end

_requests: list[tuple[str, float]] = []  # the name and time of each signal received


class Stopped(BaseException):
    """The run ended early on request, and can be resumed. Like KeyboardInterrupt, it is not an error."""


def catch_stop_signals() -> None:
    """From now on SIGUSR1 and SIGTERM end the run after the running tasks, or after GRACE_SECONDS."""
    signal.signal(signal.SIGUSR1, _note_request)
    signal.signal(signal.SIGTERM, _note_request)
    signal.signal(signal.SIGALRM, lambda *_: raise_if_stop_requested())


def leave_interrupts_to_root() -> None:
    """Make a worker carry on until rank 0 ends it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGALRM, signal.SIG_IGN)


def raise_if_stop_requested() -> None:
    if _requests:
        raise Stopped(f"stopped by {_requests[0][0]}")


def grace_deadline() -> float:
    """When to give up on running tasks, counted from the request to stop or else from now."""
    return (_requests[0][1] if _requests else time.monotonic()) + GRACE_SECONDS


def _note_request(number: int, _frame: FrameType | None) -> None:
    if not _requests:
        signal.alarm(GRACE_SECONDS)
    _requests.append((signal.Signals(number).name, time.monotonic()))
