"""A set of intervals that answers many queries at once."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from cgp_mpi.core.spans import merge_spans


class Spans(NamedTuple):
    """Sorted, disjoint, half-open intervals."""

    start: np.ndarray
    end: np.ndarray

    @staticmethod
    def merge(spans: Iterable[tuple[int, int]]) -> "Spans":
        return Spans(*np.array(merge_spans(spans), np.int64).reshape(-1, 2).T)

    @property
    def bases(self) -> int:
        return int((self.end - self.start).sum())

    def overlap(self, start: np.ndarray, end: np.ndarray) -> np.ndarray:
        """Whether each given interval shares a base with the set."""
        return (np.searchsorted(self.start, end) > np.searchsorted(self.end, start, side="right")) & (end > start)

    def within(self, low: int, high: int) -> "Spans":
        part = slice(np.searchsorted(self.end, low, side="right"), np.searchsorted(self.start, high))
        return Spans(np.maximum(self.start[part], low), np.minimum(self.end[part], high))

    def shifted(self, shift: int) -> "Spans":
        return Spans(self.start + shift, self.end + shift)
