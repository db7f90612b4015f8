"""Process-wide settings that have to be made before numpy and numba are imported."""

import ctypes
import gc
import os
import platform

THREAD_VARIABLES = (
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "OMP_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "NUMBA_NUM_THREADS",
)
OBJECTS_BETWEEN_COLLECTIONS = 100_000  # Python's 700 spends much of the start-up on scanning imported modules

# Options of glibc's mallopt. By default it returns each large array to the kernel when it is freed,
# and the next region pays a page fault for every 4 kB again.
M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_ARENA_MAX = -1, -3, -8
MALLOC_OPTIONS = {M_TRIM_THRESHOLD: 256 << 20, M_MMAP_THRESHOLD: 32 << 20, M_ARENA_MAX: 1}


def tune_process() -> None:
    """One thread for each rank, so that sums have the same order on any machine; and cheap memory."""
    os.environ.update(dict.fromkeys(THREAD_VARIABLES, "1"))
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    if platform.libc_ver()[0] == "glibc":
        for option, value in MALLOC_OPTIONS.items():
            ctypes.CDLL(None).mallopt(option, value)
