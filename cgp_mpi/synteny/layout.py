"""Blocks side by side: the matrix of their bases, and the column of each base of a sequence."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from cgp_mpi.core.accelerate import kernel, subroutine
from cgp_mpi.core.dna import BASE_BITS, GAP, UNKNOWN
from cgp_mpi.core.intervals import expand_ranges, overlapping_pairs
from cgp_mpi.core.region import COPY, FLIPPED
from cgp_mpi.synteny.axis import Axis
from cgp_mpi.synteny.blocks import Blocks, row_ends

_STRIP = np.dtype(  # an ungapped run in its final columns
    [
        ("start", np.int64),  # its lowest base, on the axis
        ("column", np.int32),  # its leftmost column
        ("length", np.int32),
        ("placement", np.uint8),
    ],
    align=True,
)


class Layout(NamedTuple):
    """Blocks in their final order. The strips of each row follow those of the row before, from left to right."""

    blocks: Blocks
    turned: np.ndarray
    strips: np.ndarray  # _STRIP

    @classmethod
    def of(cls, blocks: Blocks, turned: np.ndarray) -> "Layout":
        strips = np.empty(len(blocks.runs), _STRIP)
        _place_runs(blocks.headers, blocks.rows, blocks.runs, turned, strips)
        return cls(blocks, turned, strips)

    def leaf_rows(self, axis: Axis) -> tuple[np.ndarray, np.ndarray]:
        """`Alignment.bases` and `Alignment.coordinate`."""
        blocks = self.blocks
        leaves = np.flatnonzero(~blocks.rows["is_copy"])
        genome = axis.genome_at(blocks.rows["start"][leaves])
        order = np.argsort(genome, kind="stable")  # so that each row of the matrices is written in one sweep
        leaves, genome = leaves[order], genome[order]
        rows, block = blocks.rows.take(leaves), blocks.block_of_rows()[leaves]
        codes, offsets = axis.gather(rows["start"], row_ends(rows))
        first_columns, first_runs = blocks.first_columns(), blocks.first_runs()
        shape = len(axis.genomes), int(first_columns[-1])
        bases, coordinate = np.full(shape, UNKNOWN, np.uint8), np.empty(shape, np.int32)
        ranges = [first_columns[block], first_columns[block + 1], first_runs[leaves], first_runs[leaves + 1]]
        table = np.array([*ranges, offsets - rows["start"]])
        bounds = np.searchsorted(genome, np.arange(len(bases) + 1))
        for number, (first, end) in enumerate(pairwise(bounds)):
            _fill_leaf(table[:, first:end].copy(), self.strips, codes, bases[number], coordinate[number])
        return bases, coordinate

    def base_columns(
        self, starts: np.ndarray, ends: np.ndarray, offsets: np.ndarray, length: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """`Alignment.column` and `Alignment.placement` of a sequence that holds these intervals at these offsets.

        A base in several blocks takes the one with most genomes, then one where it is a leaf, then the most collinear.
        """
        rows, block = self.blocks.rows, self.blocks.block_of_rows()
        order = np.argsort(starts, kind="stable")
        row, hit = overlapping_pairs(
            rows["start"], row_ends(rows), starts[order], ends[order], np.maximum.accumulate(ends[order])
        )
        genomes = np.bincount(block, ~rows["is_copy"])[block]
        worst_first = np.lexsort((rows["size"][row], rows["support"][row], ~rows["is_copy"][row], genomes[row]))
        row, interval = row[worst_first], order[hit[worst_first]]
        first_runs = self.blocks.first_runs()
        table = [first_runs[row], first_runs[row + 1], starts[interval], ends[interval], offsets[interval]]
        column, placement = np.full(length, -1, np.int32), np.zeros(length, np.uint8)
        _paint_columns(np.array(table), self.strips, column, placement)
        return column, placement

    def clade_columns(self, first_columns: np.ndarray) -> np.ndarray:
        """`Alignment.clade_column`, given the number of each block's first column in the whole alignment."""
        widths = self.blocks.headers["width"]
        signed = expand_ranges(np.where(self.turned, -(first_columns + widths - 1), first_columns), widths)
        return 2 * abs(signed) + np.repeat(self.turned, widths)


@kernel
def _place_runs(headers: np.ndarray, rows: np.ndarray, runs: np.ndarray, turned: np.ndarray, out: np.ndarray) -> None:
    first_row = first_run = first_column = 0
    for block in range(len(headers)):
        width = headers[block]["width"]
        for number in range(first_row, first_row + headers[block]["rows"]):
            row, bases_before = rows[number], 0
            for step in range(row["runs"]):
                column, length = runs[first_run + step]["column"], runs[first_run + step]["length"]
                strip = out[first_run + (row["runs"] - 1 - step if turned[block] else step)]
                strip["start"] = row["start"] + (row["size"] - bases_before - length if row["minus"] else bases_before)
                strip["column"] = first_column + (width - column - length if turned[block] else column)
                strip["length"] = length
                strip["placement"] = FLIPPED * (row["minus"] != turned[block]) + COPY * row["is_copy"]
                bases_before += length
            first_run += row["runs"]
        first_row += headers[block]["rows"]
        first_column += width


@subroutine
def _fill(values: np.ndarray, first: int, step: int) -> None:
    for at in range(len(values)):
        values[at] = first + step * at


@kernel
def _fill_leaf(
    rows: np.ndarray, strips: np.ndarray, codes: np.ndarray, bases: np.ndarray, coordinate: np.ndarray
) -> None:
    """Write one genome's rows, from left to right. A row's `shift` leads from the axis into `codes`."""
    done = value = 0
    for number in range(rows.shape[1]):
        first_column, end_column, first_strip = rows[0, number], rows[1, number], rows[2, number]
        end_strip, shift = rows[3, number], rows[4, number]
        _fill(bases[first_column:end_column], GAP, 0)
        for index in range(first_strip, end_strip):
            start, column, length = strips[index]["start"], strips[index]["column"], strips[index]["length"]
            _fill(coordinate[done:column], value, 0)
            done = column + length
            source, target = codes[start + shift : start + shift + length], bases[column:done]
            if strips[index]["placement"] & FLIPPED:
                for at in range(length):
                    target[at] = min((source[length - 1 - at] & BASE_BITS) ^ 3, UNKNOWN)
                value = -start
            else:
                for at in range(length):
                    target[at] = source[at] & BASE_BITS
                value = start + length - 1
            _fill(coordinate[column:done], value - length + 1, 1)
    _fill(coordinate[done:], value, 0)


@kernel
def _paint_columns(overlaps: np.ndarray, strips: np.ndarray, column: np.ndarray, placement: np.ndarray) -> None:
    """For each overlap of a row with an interval of the sequence, note its columns over those of earlier ones."""
    for number in range(overlaps.shape[1]):
        first_strip, end_strip = overlaps[0, number], overlaps[1, number]
        start, end, offset = overlaps[2, number], overlaps[3, number], overlaps[4, number]
        for index in range(first_strip, end_strip):
            strip = strips[index]
            low, high = max(start, strip["start"]), min(end, strip["start"] + strip["length"])
            if low < high:
                inside, skipped = slice(offset + low - start, offset + high - start), low - strip["start"]
                if strip["placement"] & FLIPPED:
                    _fill(column[inside], strip["column"] + strip["length"] - 1 - skipped, -1)
                else:
                    _fill(column[inside], strip["column"] + skipped, 1)
                _fill(placement[inside], strip["placement"], 0)
