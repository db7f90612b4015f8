"""What the user sees of a command: its log, its error message and its exit status."""

import errno
import gc
import logging
import os
import sys
from collections.abc import Callable

from cgp_mpi.core.errors import InputError
from cgp_mpi.parallel.signals import Stopped
from cgp_mpi.parallel.status import exit_status
from cgp_mpi.parallel.tasks import TasksFailed


def run_command(program: str, command: Callable[[], int]) -> int:
    """Run a command with logging to stderr, and turn the errors that users can meet into messages."""
    logging.basicConfig(format="[%(asctime)s] %(message)s", datefmt="%H:%M:%S")
    logging.getLogger("cgp_mpi").setLevel(logging.INFO)
    try:
        status = command()
        sys.stdout.flush()
        return status
    except BrokenPipeError as error:  # as in `cgp-mpi motif ... | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return exit_status(error)
    except (InputError, TasksFailed, OSError, Stopped, KeyboardInterrupt) as error:
        print(f"{program}: {_describe(error)}", *getattr(error, "__notes__", ()), sep="\n", file=sys.stderr)
        return exit_status(error)
    finally:
        gc.freeze()  # spares the interpreter a last collection over everything that numba built


def _describe(error: BaseException) -> str:
    if isinstance(error, KeyboardInterrupt):
        return "interrupted"
    if isinstance(error, Stopped):
        return str(error)
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return f"error: the disk or your quota is full; free some space ({error})"
    return f"error: {error}"
