"""The JIT policy: how kernels are compiled and where they are cached.

numba notices a change to a kernel's own file, but not to a constant or callee that it imports. So
each module's cache folder is named after the source of every project module that it reaches.
"""

import hashlib
import os
import re
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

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


@cache
def _fingerprint(module: str) -> str:
    path = _SOURCE_ROOT.joinpath(*module.split(".")).with_suffix(".py")
    source = path.read_bytes() if path.is_file() else b""
    imported = "".join(_fingerprint(name.decode()) for name in _PROJECT_IMPORT.findall(source))
    return hashlib.sha256(source + imported.encode()).hexdigest()[:16]


def _compile(function: Function, **options: Any) -> Function:
    numba.config.CACHE_DIR = str(cache_root() / _fingerprint(function.__module__))  # type: ignore[attr-defined]
    return cast(Function, numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)(function))


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It is cached on disk and releases the GIL."""
    return _compile(function, cache=True)


def subroutine(function: Function) -> Function:
    """Compile a function that only kernels call; it is cached as part of them."""
    return _compile(function, no_cpython_wrapper=not numba.config.DISABLE_JIT, forceinline=True)  # type: ignore[attr-defined]
