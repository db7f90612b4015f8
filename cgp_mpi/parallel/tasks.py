"""Running one task, so that whatever happens in it comes back as a value."""

import time
import traceback
from collections.abc import Callable
from typing import Any, NamedTuple

from cgp_mpi.core.errors import InputError
from cgp_mpi.parallel.signals import Stopped, raise_if_stop_requested


class Crash(NamedTuple):
    """An unexpected exception in a task, as text: the exception itself may not survive pickling."""

    summary: str
    traceback: str


class Outcome(NamedTuple):
    """What became of a task."""

    task: int
    value: Any = None
    seconds: float = 0.0  # of CPU time
    crash: Crash | None = None
    error: BaseException | None = None  # what ends the whole run: bad input, the file system, a request to stop


class TasksFailed(Exception):
    """Some tasks of a map raised unexpected exceptions."""

    def __init__(self, headline: str, crashes: dict[int, Crash]) -> None:
        self.crashes = crashes
        super().__init__(f"{headline}\n{crashes[min(crashes)].traceback}")


def attempt(number: int, work: Callable[[], Any]) -> Outcome:
    start = time.thread_time()
    try:
        raise_if_stop_requested()
        return Outcome(number, work(), time.thread_time() - start)
    except (InputError, OSError, Stopped) as error:
        return Outcome(number, error=error)
    except (Exception, SystemExit) as error:
        return Outcome(number, crash=Crash(f"{type(error).__name__}: {error}", traceback.format_exc().rstrip()))
