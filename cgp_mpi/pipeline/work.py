"""The work folder beside an output: its lock, and the checkpoints in it."""

import fcntl
import hashlib
import logging
import os
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import IO, TypeVar

from cgp_mpi.core.errors import InputError
from cgp_mpi.core.files import delete_files, sync
from cgp_mpi.core.tasks import RunTasks, run_serially
from cgp_mpi.parallel.signals import Stopped
from cgp_mpi.pipeline.fingerprints import digest
from cgp_mpi.pipeline.values import read_value, writing_values

logger = logging.getLogger(__name__)

Value = TypeVar("Value")

LOCK_NAME = "lock"
LOCK_PATIENCE_SECONDS = 2.0  # a run that was just killed may not have let go yet
LOCK_RETRY_SECONDS = 0.1


def work_folder_of(output: Path) -> Path:
    return output.parent.resolve() / f"{output.name}.work"


@contextmanager
def open_work_folder(output: Path, run: RunTasks = run_serially) -> Iterator[Path]:
    """Lock `output` against other runs and yield its work folder, which is removed if the block succeeds."""
    work = work_folder_of(output)
    if output.is_dir():
        raise InputError(f"{output}: the output is a folder; name a file")
    with _lock(work):
        try:
            yield work
        except BaseException as error:
            if any(work.glob("*/*")):
                error.add_note(f"Finished work is kept in {work}; the same command resumes from it.")
            else:
                _remove(work, run_serially)
            raise
        _remove(work, run)


def stage_folder(work: Path, name: str, *depends_on: object) -> Path:
    """The folder for a stage's checkpoints, named after everything that they depend on.

    That is `depends_on` (JSON data or paths), this program's source and models, and the folder's own place,
    which stores refer to. Checkpoints of the stage that were made from anything else are deleted.
    """
    folder = work / f"{name}.{digest(depends_on, _source_digest(), work)}"
    for other in work.glob(f"{name}.*"):
        if other != folder:
            if any(other.iterdir()):
                logger.info(f"The inputs, settings or program have changed: discarding the checkpoints of {name}")
            shutil.rmtree(_set_aside(other), ignore_errors=True)
    folder.mkdir(exist_ok=True)
    return folder


def checkpoint(path: Path, compute: Callable[[], Value]) -> Value:
    """The value saved in `path`; computed and saved first if it is not there."""
    if path.exists():
        return read_value(path)
    value = compute()
    with writing_values(path) as write:
        write(value)
    return value


def build_store(folder: Path, build: Callable[[Path], Value]) -> Value:
    """The handle that `build(folder)` returns. A folder that an earlier run left unfinished is built anew."""

    def build_durably() -> Value:
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        handle = build(folder)
        for path in folder.rglob("*"):
            if path.is_file():
                sync(path)
        return handle

    return checkpoint(folder.with_name(f"{folder.name}.done"), build_durably)


@contextmanager
def _lock(work: Path) -> Iterator[None]:
    """The kernel holds the lock, so it ends with the process, however that dies."""
    deadline = time.monotonic() + LOCK_PATIENCE_SECONDS
    while time.monotonic() < deadline:
        with _open_lock_file(work) as file:
            if _try_lock(file) and os.fstat(file.fileno()).st_nlink:  # unlinked by a run that has just finished
                yield
                return
        time.sleep(LOCK_RETRY_SECONDS)
    raise InputError(f"{work}: another run is writing this output; wait for it, or choose another output")


def _open_lock_file(work: Path) -> IO[bytes]:
    try:
        work.mkdir(parents=True, exist_ok=True)
        if not (work / LOCK_NAME).exists() and any(work.glob("[!.]*")):
            raise InputError(f"{work}: this is not a work folder of cgp-mpi; move it, or choose another output")
        return (work / LOCK_NAME).open("ab")
    except (PermissionError, FileExistsError, NotADirectoryError) as error:
        raise InputError(f"{work}: cannot write here ({error.strerror}); choose another output") from error


def _try_lock(file: IO[bytes]) -> bool:
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    except OSError as error:  # Lustre without its flock option, NFS without a lock daemon
        logger.warning(f"This file system has no locks ({error.strerror}): never start two runs on one output")
    return True


def _set_aside(folder: Path) -> Path:
    """Rename a stage before it is deleted, so that a kill cannot leave half of one that looks whole."""
    return folder.rename(folder.with_name(f"discarded-{os.urandom(4).hex()}"))


def _remove(work: Path, run: RunTasks) -> None:
    folders = [_set_aside(entry) for entry in list(work.iterdir()) if entry.is_dir()]
    with suppress(Stopped, OSError):  # the result is in place, so this is no reason to fail
        delete_files([Path(root, name) for each in folders for root, _, names in os.walk(each) for name in names], run)
    for entry in list(work.iterdir()):
        if entry.is_dir():
            shutil.rmtree(entry, ignore_errors=True)
        elif entry.name != LOCK_NAME:
            entry.unlink()
    (work / LOCK_NAME).unlink()
    with suppress(OSError):  # NFS keeps a hidden file for each that is still open
        work.rmdir()


@cache
def _source_digest() -> str:
    source = hashlib.sha256()
    package = Path(__file__).parents[1]
    for path in sorted([*package.rglob("*.py"), *package.rglob("*.h5")]):
        source.update(path.read_bytes())
    return source.hexdigest()
