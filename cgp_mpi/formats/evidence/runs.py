"""Sorted runs: how a reader gets what it has read out of memory, whatever the order of its file."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from cgp_mpi.evidence.features import FEATURE, STRANDS, pool_features, strand_lane
from cgp_mpi.evidence.steps import Steps

BATCH = 1 << 18  # lines or intervals that a reader holds before it writes a run
STEP = np.dtype([("position", np.int64), ("depth", np.float32)])
AGREEING, OPPOSED = "agreeing", "opposed"


@dataclass
class Runs:
    """Features and depth on a genome's axis, appended to two files. A depth's lanes lie end to end."""

    stem: Path
    axis_length: int
    tally: Counter[str] = field(default_factory=Counter)  # what was used and rejected, by reason
    orientation: Counter[str] = field(default_factory=Counter)  # reads AGREEING with their junction's strand, or not
    strands: tuple[int, ...] = STRANDS  # of each lane
    _features: list[slice] = field(default_factory=list)
    _depths: list[slice] = field(default_factory=list)

    def add_features(self, features: np.ndarray) -> None:
        _append(self.stem.with_suffix(".features"), self._features, pool_features(features))

    def add_intervals(self, start: np.ndarray, end: np.ndarray, strand: np.ndarray, depth: np.ndarray) -> None:
        shift = strand_lane(strand) * self.axis_length
        self.add_depth(Steps.from_intervals(start + shift, end + shift, depth))

    def add_depth(self, depth: Steps) -> None:
        _append(self.stem.with_suffix(".depth"), self._depths, pack_steps(depth, STEP))

    def features(self, start: int, end: int) -> Iterator[np.ndarray]:
        """From each run, the features that begin in the interval."""
        for run in _mapped(self.stem.with_suffix(".features"), self._features, FEATURE):
            yield run[bisect_left(run["start"], start) : bisect_left(run["start"], end)]

    def depths(self, strand: int, start: int, end: int) -> Iterator[Steps]:
        """From each run, the depth on the interval, which is moved to begin at 0."""
        shifts = [lane * self.axis_length for lane, lane_strand in enumerate(self.strands) if lane_strand == strand]
        for run in _mapped(self.stem.with_suffix(".depth"), self._depths, STEP):
            for shift in shifts:
                yield cut_steps(run, shift + start, shift + end)

    def delete(self) -> None:
        for suffix in (".features", ".depth"):
            self.stem.with_suffix(suffix).unlink(missing_ok=True)


def pack_steps(depth: Steps, dtype: np.dtype) -> np.ndarray:
    rows = np.empty(len(depth.positions), dtype)
    rows["position"], rows["depth"] = depth
    return rows


def cut_steps(rows: np.ndarray, start: int, end: int) -> Steps:
    """The part of packed steps that lies in an interval, moved to begin at 0."""
    rows = rows[max(bisect_right(rows["position"], start) - 1, 0) : bisect_left(rows["position"], end)]
    positions = np.append(np.maximum(rows["position"].astype(np.int64) - start, 0), end - start)
    return Steps(positions, np.append(rows["depth"], 0.0))


def _append(path: Path, runs: list[slice], rows: np.ndarray) -> None:
    if len(rows):
        with open(path, "ab" if runs else "wb") as file:
            file.write(rows.tobytes())
        first = runs[-1].stop if runs else 0
        runs.append(slice(first, first + len(rows)))


def _mapped(path: Path, runs: list[slice], dtype: np.dtype) -> Iterator[np.ndarray]:
    for run in runs:
        yield np.asarray(np.memmap(path, dtype, "r", run.start * dtype.itemsize, run.stop - run.start))
