"""Step functions of position, such as read depth: their cost follows the steps, not the bases."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

_DECIMALS = 4  # sums are rounded, so that what was added and taken away again leaves exactly 0


class Steps(NamedTuple):
    """`values[i]` holds from `positions[i]` up to the next position. It is 0 before the first and from the last."""

    positions: np.ndarray  # int64, ascending
    values: np.ndarray  # float64

    @staticmethod
    def from_changes(positions: np.ndarray, changes: np.ndarray) -> "Steps":
        order = np.argsort(positions, kind="stable")
        positions, values = positions[order], np.cumsum(changes[order], dtype=np.float64).round(_DECIMALS)
        is_last = np.diff(positions, append=-1 << 62) != 0
        positions, values = positions[is_last], values[is_last]
        values[-1:] = 0
        differs = np.diff(values, prepend=0) != 0
        return Steps(positions[differs].astype(np.int64), values[differs])

    @staticmethod
    def from_intervals(start: np.ndarray, end: np.ndarray, weight: np.ndarray | float = 1.0) -> "Steps":
        """The summed weight of the intervals that hold each base."""
        weights = np.broadcast_to(weight, start.shape)
        return Steps.from_changes(np.concatenate([start, end]), np.concatenate([weights, -weights]))

    @staticmethod
    def total(parts: Sequence["Steps"]) -> "Steps":
        parts = [part for part in parts if len(part.positions)] or [NO_STEPS]
        if len(parts) == 1:
            return parts[0]
        changes = [np.diff(part.values, prepend=0) for part in parts]
        return Steps.from_changes(np.concatenate([part.positions for part in parts]), np.concatenate(changes))

    def at(self, positions: np.ndarray) -> np.ndarray:
        return np.concatenate([[0.0], self.values])[np.searchsorted(self.positions, positions, side="right")]

    def sum(self, start: np.ndarray, end: np.ndarray) -> np.ndarray:
        """The sum over the bases of each interval."""
        if not len(self.positions):
            return np.zeros(len(start))
        before = np.concatenate([[0.0], (self.values[:-1] * (self.positions[1:] - self.positions[:-1])).cumsum()])
        return np.interp(end, self.positions, before) - np.interp(start, self.positions, before)

    def mean(self, start: np.ndarray, end: np.ndarray) -> np.ndarray:
        return np.maximum(self.sum(start, end), 0) / np.maximum(end - start, 1)

    def cut(self, start: int, end: int) -> "Steps":
        """The function on an interval, and 0 outside it."""
        first = max(bisect_right(self.positions, start) - 1, 0)
        rows = slice(first, bisect_left(self.positions, end, first))
        positions = np.maximum(self.positions[rows].astype(np.int64), start)
        return Steps(np.concatenate([positions, [end]]), np.concatenate([self.values[rows], [0.0]]))

    def shifted(self, distance: int) -> "Steps":
        return Steps(self.positions + distance, self.values)

    def mirrored(self) -> "Steps":
        """The same function with coordinates negated: base x becomes base -x - 1."""
        return Steps(-self.positions[::-1], np.roll(self.values[::-1], -1))


NO_STEPS = Steps(np.empty(0, np.int64), np.empty(0))
