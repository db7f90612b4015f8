"""Sorted runs: how a reader gets what it has read out of memory, whatever the order of its file."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cgp_mpi.evidence.features import FEATURE, STRANDS, pool_features, strand_lane
from cgp_mpi.evidence.steps import Steps

BATCH = 1 << 18  # lines or intervals that a reader holds before it writes a run
STEP = np.dtype([("position", np.int64), ("depth", np.float32)])
AGREEING, OPPOSED = "agreeing", "opposed"


class _Run(NamedTuple):
    first_row: int
    rows: int
    low: int  # its extent on the axis, which in a sorted file is small
    high: int


@dataclass
class Runs:
    """Features and depth on a genome's axis, appended to two files. A depth's lanes lie end to end."""

    stem: Path
    axis_length: int
    tally: Counter[str] = field(default_factory=Counter)  # what was used and rejected, by reason
    orientation: Counter[str] = field(default_factory=Counter)  # reads AGREEING with their junction's strand, or not
    strands: tuple[int, ...] = STRANDS  # of each lane
    _features: list[_Run] = field(default_factory=list)
    _depths: list[_Run] = field(default_factory=list)

    def add_features(self, features: np.ndarray) -> None:
        _append(self.stem.with_suffix(".features"), self._features, pool_features(features), features["start"])

    def add_intervals(self, start: np.ndarray, end: np.ndarray, strand: np.ndarray, depth: np.ndarray) -> None:
        shift = strand_lane(strand) * self.axis_length
        self.add_depth(Steps.from_intervals(start + shift, end + shift, depth))

    def add_depth(self, depth: Steps) -> None:
        _append(
            self.stem.with_suffix(".depth"), self._depths, pack_steps(depth, STEP), depth.positions % self.axis_length
        )

    def features(self, start: int, end: int) -> Iterator[np.ndarray]:
        """From each run, the features that begin in the interval."""
        for run in _mapped(self.stem.with_suffix(".features"), self._features, FEATURE, start, end):
            yield run[bisect_left(run["start"], start) : bisect_left(run["start"], end)]

    def depths(self, strand: int, start: int, end: int) -> Iterator[Steps]:
        """From each run, the depth on the interval, which is moved to begin at 0."""
        shifts = [lane * self.axis_length for lane, lane_strand in enumerate(self.strands) if lane_strand == strand]
        for run in _mapped(self.stem.with_suffix(".depth"), self._depths if shifts else [], STEP, start, end):
            for shift in shifts:
                yield cut_steps(run, shift + start, shift + end)

    def files(self) -> list[Path]:
        written = {".features": self._features, ".depth": self._depths}
        return [self.stem.with_suffix(suffix) for suffix, runs in written.items() if runs]


def pack_steps(depth: Steps, dtype: np.dtype) -> np.ndarray:
    rows = np.empty(len(depth.positions), dtype)
    rows["position"], rows["depth"] = depth
    return rows


def cut_steps(rows: np.ndarray, start: int, end: int) -> Steps:
    """The part of packed steps that lies in an interval, moved to begin at 0."""
    return Steps(rows["position"], rows["depth"]).cut(start, end).shifted(-start)


def _append(path: Path, runs: list[_Run], rows: np.ndarray, places: np.ndarray) -> None:
    if len(rows):
        with open(path, "ab" if runs else "wb") as file:
            runs.append(_Run(file.tell() // rows.itemsize, len(rows), int(places.min()), int(places.max())))
            file.write(rows.tobytes())


def _mapped(path: Path, runs: list[_Run], dtype: np.dtype, start: int, end: int) -> Iterator[np.ndarray]:
    """The runs that touch an interval."""
    for run in runs:
        if run.low < end and run.high >= start:
            yield np.asarray(np.memmap(path, dtype, "r", run.first_row * dtype.itemsize, run.rows))
