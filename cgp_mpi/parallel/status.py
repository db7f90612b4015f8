"""Exit statuses. 0 is for a complete result alone."""

from cgp_mpi.core.errors import InputError
from cgp_mpi.parallel.signals import Stopped

FAILED = 1
BAD_INPUT = 2
FILE_SYSTEM = 74  # EX_IOERR: a full disk, for instance
STOPPED = 75  # EX_TEMPFAIL: the job scripts requeue on this
INTERRUPTED = 130  # as the shell reports Ctrl-C

_STATUSES = {InputError: BAD_INPUT, OSError: FILE_SYSTEM, Stopped: STOPPED, KeyboardInterrupt: INTERRUPTED}


def exit_status(error: BaseException) -> int:
    return next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), FAILED)
