"""Alignment blocks without their bases, which the genomes already hold, in memory and in files.

A block is a list of rows, and a row a list of ungapped runs. The first row is the block's anchor: in most alignments,
the reference. Blocks have at least two rows, no empty row and no empty column, and are at most MAX_WIDTH wide.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cgp_mpi.core.files import replacing
from cgp_mpi.core.intervals import expand_ranges, owners

MAX_WIDTH = 4096  # columns
ANCHOR_STEP = 1024  # bases; longer blocks are cut where their anchor crosses a multiple of it

BLOCK = np.dtype([("digest", np.int64), ("rows", np.int32), ("width", np.int32)])  # the digest orders equal anchors
ROW = np.dtype(
    [
        ("start", np.int64),  # the lowest base, on the clade's axis
        ("size", np.int16),
        ("runs", np.int16),
        ("support", np.int16),  # bases in the chain of collinear rows that this one is part of, clipped
        ("minus", np.bool_),
        ("is_copy", np.bool_),  # another row of the block is its genome's leaf
    ]
)
RUN = np.dtype([("column", np.int16), ("length", np.int16)])
_OFFSETS = np.dtype([("row", np.int64), ("run", np.int64), ("column", np.int64)])  # totals before each block


def _totals_before(counts: np.ndarray) -> np.ndarray:
    return np.append(0, np.cumsum(counts, dtype=np.int64))


class Blocks(NamedTuple):
    """The rows of each block, and the runs of each row, follow those of the one before."""

    headers: np.ndarray  # BLOCK
    rows: np.ndarray  # ROW
    runs: np.ndarray  # RUN

    def first_rows(self) -> np.ndarray:
        """Where each block's rows begin, and last their total."""
        return _totals_before(self.headers["rows"])

    def first_runs(self) -> np.ndarray:
        """Where each row's runs begin, and last their total."""
        return _totals_before(self.rows["runs"])

    def first_columns(self) -> np.ndarray:
        """Where each block begins when all lie side by side, and last the total width."""
        return _totals_before(self.headers["width"])

    def block_of_rows(self) -> np.ndarray:
        return owners(self.headers["rows"])

    def anchors(self) -> np.ndarray:
        return self.rows.take(self.first_rows()[:-1])

    def take(self, chosen: np.ndarray) -> "Blocks":
        first_rows = self.first_rows()
        first_runs = self.first_runs()[first_rows]
        rows = expand_ranges(first_rows[chosen], np.diff(first_rows)[chosen])
        runs = expand_ranges(first_runs[chosen], np.diff(first_runs)[chosen])
        return Blocks(self.headers.take(chosen), self.rows.take(rows), self.runs.take(runs))


def row_ends(rows: np.ndarray) -> np.ndarray:
    return rows["start"] + rows["size"]


def join_blocks(parts: Sequence[Blocks]) -> Blocks:
    """Concatenate as bytes, since numpy copies structured arrays field by field."""
    tables = ([part[field].data for part in parts] for field in range(len(Blocks._fields)))
    return Blocks(
        *(np.frombuffer(bytearray().join(table), dtype) for table, dtype in zip(tables, (BLOCK, ROW, RUN), strict=True))
    )


def write_arrays(path: Path, *arrays: np.ndarray) -> None:
    """Write raw arrays one after another. The file appears whole or not at all."""
    with replacing(path) as temporary, temporary.open("wb") as file:
        for array in arrays:
            file.write(np.ascontiguousarray(array).data)


class BlockFile(NamedTuple):
    """Blocks on disk, readable by range: the _OFFSETS, headers, rows and runs."""

    path: Path
    block_count: int
    row_count: int
    column_count: int

    @classmethod
    def write(cls, path: Path, blocks: Blocks) -> "BlockFile":
        offsets = np.empty(len(blocks.headers) + 1, _OFFSETS)
        offsets["row"] = blocks.first_rows()
        offsets["run"] = blocks.first_runs()[offsets["row"]]
        offsets["column"] = blocks.first_columns()
        write_arrays(path, offsets, *blocks)
        return cls(path, len(blocks.headers), len(blocks.rows), int(offsets["column"][-1]))

    def first_columns(self) -> np.ndarray:
        return np.fromfile(self.path, _OFFSETS, self.block_count)["column"]

    def read(self, first: int, end: int) -> tuple[Blocks, int]:
        """The blocks from `first` up to `end`, and the number of columns before them."""
        headers_at = (self.block_count + 1) * _OFFSETS.itemsize
        rows_at = headers_at + self.block_count * BLOCK.itemsize
        runs_at = rows_at + self.row_count * ROW.itemsize
        with self.path.open("rb") as file:

            def records(dtype: np.dtype, table_at: int, low: int, high: int) -> np.ndarray:
                file.seek(table_at + low * dtype.itemsize)
                return np.frombuffer(file.read((high - low) * dtype.itemsize), dtype)

            first_row, first_run, first_column = records(_OFFSETS, 0, first, first + 1).item()
            end_row, end_run, _ = records(_OFFSETS, 0, end, end + 1).item()
            headers, rows = records(BLOCK, headers_at, first, end), records(ROW, rows_at, first_row, end_row)
            return Blocks(headers, rows, records(RUN, runs_at, first_run, end_run)), first_column
