"""The JIT policy: how kernels are compiled.

Kernels allocate nothing and return only numbers: they fill their caller's arrays. That lets them go
without numba's reference counts, which would cost more than the work of most inner loops.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

from cgp_mpi.core.kernel_cache import attach_cache

Function = TypeVar("Function", bound=Callable[..., Any])

_COMPILING = not numba.config.DISABLE_JIT  # type: ignore[attr-defined]


def _compile(function: Function, **options: Any) -> Function:
    options |= {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}
    return cast(Function, numba.njit(**options)(function))


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It is cached on disk and releases the GIL."""
    compiled = _compile(function)
    if _COMPILING:
        attach_cache(compiled)
    return compiled


def subroutine(function: Function) -> Function:
    """Compile a function that only kernels call; it is cached as part of them."""
    return _compile(function, no_cpython_wrapper=_COMPILING, forceinline=True)
