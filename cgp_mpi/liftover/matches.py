"""What the alignment pairs with the exons of source transcripts, in every row of every block.

Positions are on the clade's axis and oriented: base x of a reverse strand is base -x - 1.
"""

from typing import NamedTuple

import numpy as np

from cgp_mpi.core.intervals import best_of_each, differs_from_previous, merge_intervals, overlapping_pairs
from cgp_mpi.core.region import COPY, FLIPPED
from cgp_mpi.synteny.axis import Axis
from cgp_mpi.synteny.blocks import row_ends
from cgp_mpi.synteny.index import AlignmentIndex
from cgp_mpi.synteny.layout import Layout


class Matches(NamedTuple):
    """Stretches of source exons that are aligned without a gap; int64 arrays."""

    exon: np.ndarray
    source: np.ndarray  # the first base
    target: np.ndarray
    length: np.ndarray

    def take(self, rows: np.ndarray) -> "Matches":
        return Matches(*(values[rows] for values in self))


class _Runs(NamedTuple):
    """Ungapped runs of rows, read with the columns or against them. Columns are oriented as positions are."""

    position: np.ndarray
    column: np.ndarray  # in the whole alignment
    length: np.ndarray
    rank: np.ndarray  # the highest gives a base that is in several blocks its column


def match_exons(five: np.ndarray, three: np.ndarray, index: AlignmentIndex, axis: Axis) -> tuple[Matches, np.ndarray]:
    """The matches of oriented exons, and for their 5' and 3' bases the values of `Transcript.cds_columns`."""
    runs = _runs_near(np.minimum(abs(five), abs(three)), np.maximum(abs(five), abs(three)), index, axis)
    exon, run, source, length = _intersect(five, three, runs.position, runs.length)
    column = runs.column[run] + source - runs.position[run]

    end_columns = np.full((len(five), 2), -1)
    for side, (reaches, at) in enumerate(
        [(source == five[exon], column), (source + length == three[exon], column + length - 1)]
    ):
        rows = np.flatnonzero(reaches)
        rows = rows[best_of_each(exon[rows], runs.rank[run[rows]])]
        end_columns[exon[rows], side] = np.where(at[rows] >= 0, 2 * at[rows], 2 * ~at[rows] + 1)

    part, other, first, size = _intersect(column, column + length, runs.column, runs.length)
    matches = Matches(
        exon[part], source[part] + first - column[part], runs.position[other] + first - runs.column[other], size
    )
    return _joined(matches.take(np.flatnonzero(matches.source != matches.target))), end_columns


def _runs_near(starts: np.ndarray, ends: np.ndarray, index: AlignmentIndex, axis: Axis) -> _Runs:
    """The runs of the blocks that overlap some intervals, each in both directions."""
    starts, ends, _ = merge_intervals(starts, ends)
    blocks, first_columns = index.blocks_near(axis, starts, ends)
    rows, _ = overlapping_pairs(blocks.rows["start"], row_ends(blocks.rows), starts, ends, ends)
    chosen = np.unique(blocks.block_of_rows()[rows])
    blocks = blocks.take(chosen)
    strips = Layout.of(blocks, np.zeros(len(chosen), bool)).strips
    block = np.repeat(blocks.block_of_rows(), blocks.rows["runs"])
    length = strips["length"].astype(np.int64)
    column = strips["column"] + (first_columns[chosen] - blocks.first_columns()[:-1])[block]
    position = np.where(strips["placement"] & FLIPPED, -strips["start"] - length, strips["start"])
    leaves = np.bincount(blocks.block_of_rows(), ~blocks.rows["is_copy"])
    rank = 2 * leaves[block] + (strips["placement"] & COPY == 0)
    return _Runs(
        np.append(position, -position - length),
        np.append(column, -column - length),
        np.tile(length, 2),
        np.tile(rank, 2),
    )


def _intersect(starts: np.ndarray, ends: np.ndarray, others: np.ndarray, lengths: np.ndarray) -> tuple[np.ndarray, ...]:
    """For each overlap of an interval with one of the others: both indices, its start and its length."""
    order = np.argsort(others, kind="stable")
    other_ends = (others + lengths)[order]
    query, hit = overlapping_pairs(starts, ends, others[order], other_ends, np.maximum.accumulate(other_ends))
    first = np.maximum(starts[query], others[order[hit]])
    return query, order[hit], first, np.minimum(ends[query], other_ends[hit]) - first


def _joined(matches: Matches) -> Matches:
    """Join the matches of an exon that continue or repeat each other, as those of neighbouring blocks do."""
    matches = matches.take(np.lexsort((matches.source, matches.target - matches.source, matches.exon)))
    line = np.cumsum(differs_from_previous(matches.exon) | differs_from_previous(matches.target - matches.source))
    place = (line << 32) + matches.source - matches.source[np.searchsorted(line, line)]
    starts, ends, joined = merge_intervals(place, place + matches.length)
    return matches.take(np.flatnonzero(differs_from_previous(joined)))._replace(length=ends - starts)
