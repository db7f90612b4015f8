"""Read depth in bigWig. Negative values, as browser tracks have them, are depth on the reverse strand."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pyBigWig

from cgp_mpi.core.errors import InputError
from cgp_mpi.formats.evidence.runs import BATCH, Runs
from cgp_mpi.synteny.axis import Axis

_WINDOW = 1 << 20  # bases read at a time
_ONE_READ_QUANTILE = 0.1  # of the values of the first intervals: taken for one read where depth is normalised


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    try:
        with pyBigWig.open(str(path.absolute())) as file:
            yield file
    except RuntimeError as error:
        raise InputError(f"{path}: the bigWig is truncated or damaged ({error}); write it again") from error


def read_contig_names(path: Path) -> Sequence[str]:
    with _opened(path) as file:
        return list(file.chroms())


def read_bigwig(path: Path, axis: Axis, runs: Runs) -> None:
    one_read = 0.0
    for start, end, value in _batches(path, axis, runs):
        one_read = one_read or _value_of_one_read(np.abs(value))
        runs.add_intervals(start, end, np.where(value < 0, -1, 0), np.abs(value) / one_read)
        runs.tally["intervals used"] += len(value)


def _value_of_one_read(values: np.ndarray) -> float:
    return 1.0 if np.all(values % 1 == 0) else float(np.quantile(values, _ONE_READ_QUANTILE, method="lower"))


def _batches(path: Path, axis: Axis, runs: Runs) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Start and end on the axis, and value, of the intervals that have depth."""
    held: list[np.ndarray] = []
    count = 0
    for rows in _windows(path, axis, runs):
        held.append(rows[np.isfinite(rows[:, 2]) & (rows[:, 2] != 0)])
        count += len(held[-1])
        if count >= BATCH:
            yield _columns(held)
            held, count = [], 0
    if count:
        yield _columns(held)


def _columns(held: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    start, end, value = np.concatenate(held).T
    return start.astype(np.int64), end.astype(np.int64), value


def _windows(path: Path, axis: Axis, runs: Runs) -> Iterator[np.ndarray]:
    with _opened(path) as file:
        lengths = file.chroms()
        for contig, name in enumerate(axis.genomes[0].names):
            length = min(lengths.pop(name, 0), int(axis.lengths[contig]))
            for start in range(0, length, _WINDOW):
                end = min(start + _WINDOW, length)
                rows = np.array(file.intervals(name, start, end) or (), float).reshape(-1, 3)
                rows[:, :2] = rows[:, :2].clip(start, end) + axis.origins[contig]
                yield rows
        runs.tally["contigs rejected: not in the genome"] += len(lengths)
