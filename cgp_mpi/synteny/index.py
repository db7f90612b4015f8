"""The stored alignment, and how to find its blocks.

Blocks are sorted by anchor and numbered in that order, as are their columns; shards are files of consecutive blocks.
A bundle is the blocks whose anchors start in one short tile of the axis. A span is a stretch of a contig that the rows
of one bundle cover with only short breaks. Each genome has a file of its spans: workers find blocks through it, and it
is all that the planner sees of the alignment.
"""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cgp_mpi.core.intervals import expand_ranges, first_rows, merge_intervals, overlapping_pairs, owners, rows_by_value
from cgp_mpi.synteny.axis import Axis
from cgp_mpi.synteny.blocks import MAX_WIDTH, BlockFile, Blocks, join_blocks

LOOKUP_CELLS = 1 << 21  # columns times genomes that `genomes_at` works on at once
READ_BRIDGE = 32  # blocks; reading this many needlessly is cheaper than a second read


class Spans(NamedTuple):
    """int64 arrays, sorted by start."""

    start: np.ndarray  # on the axis
    end: np.ndarray
    reach: np.ndarray  # the highest end so far
    aligned: np.ndarray  # bases in the span's rows
    first_block: np.ndarray
    end_block: np.ndarray
    bundle: np.ndarray
    bundle_width: np.ndarray  # columns


def spans_path(folder: Path, genome: int) -> Path:
    return folder / f"genome{genome}.spans"


@dataclass(frozen=True)
class AlignmentIndex:
    """A small, picklable handle on a stored alignment."""

    folder: Path
    shards: list[BlockFile]
    bundle_count: int
    genome_origins: np.ndarray  # of the axis
    aligned_bases: np.ndarray  # int64[genomes]: bases that are in at least one block
    anchored_bases: np.ndarray  # int64[genomes]: bases in anchor rows

    @property
    def column_count(self) -> int:
        return sum(shard.column_count for shard in self.shards)

    def spans(self, genome: int) -> Spans:
        path = spans_path(self.folder, genome)
        values = np.asarray(np.memmap(str(path), np.int64, "r")) if path.stat().st_size else np.empty(0, np.int64)
        return Spans(*values.reshape(len(Spans._fields), -1))

    def read(self, firsts: np.ndarray, ends: np.ndarray) -> tuple[Blocks, np.ndarray]:
        """The blocks in some ranges, each within a shard, once and in order, and the number of their first columns."""
        shard_blocks, shard_columns = self._shard_origins
        shard_of = np.searchsorted(shard_blocks, firsts, "right") - 1
        parts, first_columns = [], [np.empty(0, np.int64)]
        for shard in sorted(set(shard_of.tolist())):
            inside, before = shard_of == shard, shard_blocks[shard]
            lows, highs, _ = merge_intervals(firsts[inside] - before, ends[inside] - before)
            for low, high in zip(lows.tolist(), highs.tolist(), strict=True):
                part, column = self.shards[shard].read(low, high)
                parts.append(part)
                first_columns.append(shard_columns[shard] + column + part.first_columns()[:-1])
        return join_blocks(parts), np.concatenate(first_columns)

    def blocks_near(self, axis: Axis, starts: np.ndarray, ends: np.ndarray) -> tuple[Blocks, np.ndarray]:
        """Like `read`: every block that overlaps one of the intervals, and some of their neighbours."""
        genome_of = axis.genome_at(starts)
        ranges = []
        for genome in sorted(set(genome_of.tolist())):
            spans, inside = self.spans(genome), genome_of == genome
            _, hits = overlapping_pairs(starts[inside], ends[inside], spans.start, spans.end, spans.reach)
            ranges.append((spans.first_block[hits], spans.end_block[hits]))
        return self.read(*np.concatenate(ranges, axis=1))

    def genomes_at(self, columns: np.ndarray) -> np.ndarray:
        """bool[columns, genomes]: which genomes have a base, not a gap, in these columns of the whole alignment."""
        order, origins = np.argsort(columns), self._shard_origins[1]
        shard_of = origins.searchsorted(columns[order], "right") - 1
        present = np.zeros((len(columns), len(self.aligned_bases)), bool)
        for rows in rows_by_value(shard_of):
            shard, chosen = shard_of[rows[0]], order[rows]
            inside = columns[chosen] - origins[shard]
            present[chosen] = _genomes_in_shard(self.genome_origins, self.shards[shard], inside)
        return present

    @cached_property
    def _shard_origins(self) -> tuple[np.ndarray, np.ndarray]:
        """The numbers of each shard's first block and first column, and last their totals."""
        totals = np.cumsum([(0, 0), *((shard.block_count, shard.column_count) for shard in self.shards)], axis=0)
        return totals[:, 0], totals[:, 1]


def _genomes_in_shard(genome_origins: np.ndarray, shard: BlockFile, columns: np.ndarray) -> np.ndarray:
    """`genomes_at` for ascending columns of one shard, counted from its first."""
    present, first_columns = np.zeros((len(columns), len(genome_origins) - 1), bool), shard.first_columns()
    for batch in np.array_split(np.arange(len(columns)), present.size // LOOKUP_CELLS + 1):
        wanted = np.searchsorted(first_columns, columns[batch], "right") - 1
        firsts, ends, read_of = merge_intervals(wanted, wanted + 1, READ_BRIDGE)
        blocks = join_blocks(
            [shard.read(first, end)[0] for first, end in zip(firsts.tolist(), ends.tolist(), strict=True)]
        )
        block = (first_rows(ends - firsts) - firsts)[read_of] + wanted
        query, rows = _rows_with_base(blocks, block, columns[batch] - first_columns[wanted])
        present[batch[query], np.searchsorted(genome_origins, blocks.rows["start"][rows], "right") - 1] = True
    return present


def _rows_with_base(blocks: Blocks, block: np.ndarray, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For some columns, each of one block: pairs of an index into them and a row that has a base there."""
    counts = blocks.headers["rows"][block]
    query, rows = owners(counts), expand_ranges(blocks.first_rows()[block], counts)
    cells = rows * MAX_WIDTH + columns[query]
    run_cells = owners(blocks.rows["runs"]) * MAX_WIDTH + blocks.runs["column"]
    run = np.searchsorted(run_cells, cells, "right") - 1
    covered = (run >= 0) & (cells < run_cells[run] + blocks.runs["length"][run])
    return query[covered], rows[covered]
