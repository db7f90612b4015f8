"""Blocks side by side: the matrix of their bases, and the column of each base of a sequence."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from cgp_mpi.core.accelerate import kernel
from cgp_mpi.core.dna import BASE_BITS, GAP, UNKNOWN
from cgp_mpi.core.region import COPY, FLIPPED
from cgp_mpi.synteny.axis import Axis
from cgp_mpi.synteny.blocks import Blocks, row_ends
from cgp_mpi.synteny.intervals import expand_ranges, overlapping_pairs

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
        table = np.column_stack([*ranges, offsets - rows["start"]])
        bounds = np.searchsorted(genome, np.arange(len(bases) + 1))
        for number, (first, end) in enumerate(pairwise(bounds)):
            _fill_leaf(table[first:end], self.strips, codes, bases[number], coordinate[number])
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
        _paint_columns(np.column_stack(table), self.strips, column, placement)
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


@kernel
def _fill_leaf(
    rows: np.ndarray, strips: np.ndarray, codes: np.ndarray, bases: np.ndarray, coordinate: np.ndarray
) -> None:
    """Write one genome's rows, from left to right. A row's `shift` leads from the axis into `codes`."""
    done = value = 0
    for number in range(len(rows)):
        first_column, end_column, first_strip = rows[number, 0], rows[number, 1], rows[number, 2]
        end_strip, shift = rows[number, 3], rows[number, 4]
        for column in range(first_column, end_column):
            bases[column] = GAP
        for index in range(first_strip, end_strip):
            strip = strips[index]
            for column in range(done, strip["column"]):
                coordinate[column] = value
            sign, complement = (-1, 3) if strip["placement"] & FLIPPED else (1, 0)
            position = strip["start"] if sign > 0 else strip["start"] + strip["length"] - 1
            done = strip["column"] + strip["length"]
            for column in range(strip["column"], done):
                base = codes[position + shift] & BASE_BITS
                bases[column] = base ^ complement if base < UNKNOWN else UNKNOWN
                value = sign * position
                coordinate[column] = value
                position += sign
    for column in range(done, len(coordinate)):
        coordinate[column] = value


@kernel
def _paint_columns(overlaps: np.ndarray, strips: np.ndarray, column: np.ndarray, placement: np.ndarray) -> None:
    """For each overlap of a row with an interval of the sequence, note its columns over those of earlier ones."""
    for number in range(len(overlaps)):
        first_strip, end_strip = overlaps[number, 0], overlaps[number, 1]
        start, end, offset = overlaps[number, 2], overlaps[number, 3], overlaps[number, 4]
        for index in range(first_strip, end_strip):
            strip = strips[index]
            for step in range(max(start - strip["start"], 0), min(end - strip["start"], strip["length"])):
                base = offset + strip["start"] - start + step
                column[base] = strip["column"] + (strip["length"] - 1 - step if strip["placement"] & FLIPPED else step)
                placement[base] = strip["placement"]
