"""Compiled kernels on disk, shared by every rank that sees the same cache folder.

numba notices a change to a kernel's own file, but not to a constant or callee that it imports. So
each module's cache folder is named after the source of every project module that it reaches.
"""

import fcntl
import hashlib
import logging
import os
import re
import tempfile
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

from numba.core import config
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

logger = logging.getLogger(__name__)

_SOURCE_ROOT = Path(__file__).parents[2]
_PROJECT_IMPORT = re.compile(rb"^from (cgp_mpi[\w.]*) import", re.MULTILINE)


@cache
def cache_root() -> Path:
    """The first writable of $NUMBA_CACHE_DIR, the user's cache folder and a private temporary one."""
    user_cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    private = Path(tempfile.gettempdir(), f"cgp-mpi-{os.getuid()}")
    for folder in (os.environ.get("NUMBA_CACHE_DIR"), Path(user_cache, "cgp-mpi"), private):
        if folder and os.path.isabs(folder):
            try:
                os.makedirs(folder, mode=0o700, exist_ok=True)
            except OSError:
                continue
            if os.access(folder, os.W_OK) and (folder != private or private.lstat().st_uid == os.getuid()):
                return Path(folder)
    return Path(tempfile.mkdtemp(prefix="cgp-mpi-"))


def attach_cache(dispatcher: Any) -> None:
    """Give a numba dispatcher a cache in which one process compiles while the others sleep."""
    folder = _fingerprint(dispatcher.py_func.__module__) + ("-checked" if config.BOUNDSCHECK else "")  # type: ignore[attr-defined]
    config.CACHE_DIR = str(cache_root() / folder)  # type: ignore[attr-defined]
    dispatcher._cache = shared = _SharedCache(dispatcher.py_func)
    load_or_compile = dispatcher.compile

    def load_or_compile_once(signature: Any) -> Any:
        with shared.lock_after_miss:
            return load_or_compile(signature)

    dispatcher.compile = load_or_compile_once


class _SharedCache(FunctionCache):
    """A hit takes no lock. A miss waits for the kernel's lock, looks again, and keeps the lock to compile."""

    def __init__(self, function: Callable) -> None:
        super().__init__(function)
        self.lock_after_miss = ExitStack()
        self._lock_path = Path(self.cache_path, f"{function.__name__}.lock")

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # numba would first import its whole compiler, and scipy: most of a warm start. Its runtime is enough.
        rtsys.initialize(target_context)
        if compiled := self._load(sig, target_context):
            return compiled
        with suppress(OSError):  # on a file system without locks, each process compiles for itself
            fcntl.lockf(self.lock_after_miss.enter_context(self._lock_path.open("w")), fcntl.LOCK_EX)
        if compiled := self._load(sig, target_context):
            return compiled
        _announce_compilation()
        return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):  # a full home folder only costs the next run a compilation
            super().save_overload(sig, data)

    def _load(self, signature: Any, target_context: Any) -> Any:
        try:
            return self._load_overload(signature, target_context)
        except (EOFError, UnpicklingError):  # cut short by a crash of the machine
            self.flush()
            return None


@cache
def _announce_compilation() -> None:
    logger.info(f"Compiling kernels as they are first needed; later runs find them in {cache_root()}")


@cache
def _fingerprint(module: str) -> str:
    path = _SOURCE_ROOT.joinpath(*module.split(".")).with_suffix(".py")
    source = path.read_bytes() if path.is_file() else b""
    imported = "".join(_fingerprint(name.decode()) for name in _PROJECT_IMPORT.findall(source))
    return hashlib.sha256(source + imported.encode()).hexdigest()[:16]
