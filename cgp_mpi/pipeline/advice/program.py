"""Running another program, without a shell, so that it cannot outlast its time."""

import os
import signal
import subprocess
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from cgp_mpi.parallel.signals import raise_if_stop_requested

WATCH_SECONDS = 0.02  # between looks at the program, the clock and requests to stop
QUOTED_BYTES = 300  # from the end of a failed program's messages


class ProgramFailed(Exception):
    """The message says how."""


def run_program(command: Sequence[str], folder: Path, stdout: Path, timeout: float) -> None:
    """Run `command` in `folder`. Whatever it started is killed when it ends, or after `timeout` seconds."""
    log = folder / "stderr"
    with stdout.open("wb") as output, log.open("wb") as messages:
        try:
            process = subprocess.Popen(
                command, cwd=folder, stdin=subprocess.DEVNULL, stdout=output, stderr=messages, start_new_session=True
            )
        except OSError as error:
            raise ProgramFailed(f"could not start ({error.strerror})") from error
        try:
            status = _wait(process, timeout)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
    if status:
        ending = f"died ({signal.strsignal(-status)})" if status < 0 else f"ended with status {status}"
        raise ProgramFailed(f"{ending}: {words}" if (words := _last_words(log)) else ending)


def _wait(process: subprocess.Popen, timeout: float) -> int:
    deadline = time.monotonic() + timeout
    while time.monotonic() < deadline:
        raise_if_stop_requested()
        with suppress(subprocess.TimeoutExpired):
            return process.wait(WATCH_SECONDS)
    raise ProgramFailed(f"timed out after {timeout:g} s")


def _last_words(log: Path) -> str:
    with log.open("rb") as file:
        file.seek(max(0, log.stat().st_size - QUOTED_BYTES))
        return " ".join(file.read().decode(errors="replace").split())
