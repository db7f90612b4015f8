"""Sums over windows of a strand, cut to the stretch from `low` to `high`."""

import numpy as np

from cgp_mpi.core.accelerate import subroutine
from cgp_mpi.crf.parameters import CONTENT_SCALE
from cgp_mpi.crf.strand import GC

WIDE = 2000  # bases either side for the surrounding GC content


@subroutine
def window_sum(sums: np.ndarray, column: int, start: int, end: int, low: int, high: int) -> float:
    at = np.uint64(column)
    return float(sums[np.uint64(max(low, min(end, high))), at] - sums[np.uint64(min(high, max(start, low))), at])


@subroutine
def squash(value: float) -> float:
    """Like a signed square root far from 0, and linear near it."""
    return value / np.sqrt(np.float32(1.0 + abs(value)))


@subroutine
def content_odds(content: np.ndarray, column: int, start: int, end: int, low: int, high: int) -> float:
    return squash(window_sum(content, column, start, end, low, high) / CONTENT_SCALE)


@subroutine
def best_frame_odds(content: np.ndarray, start: int, end: int, low: int, high: int) -> float:
    best = -np.inf
    for frame in range(3):
        best = max(best, window_sum(content, frame, start, end, low, high))
    return squash(best / CONTENT_SCALE)


@subroutine
def gc_excess(counts: np.ndarray, start: int, end: int, low: int, high: int) -> float:
    size = min(end, high) - max(start, low)
    return window_sum(counts, GC, start, end, low, high) / size - 0.5 if size > 0 else 0.0
