"""Turn MAF rows into blocks, checking every row of a configured genome against its FASTA."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from cgp_mpi.core.intervals import differs_from_previous
from cgp_mpi.formats.fasta import Genome
from cgp_mpi.formats.maf_kernels import count_mismatches, cut_blocks
from cgp_mpi.formats.maf_names import RowNames, find_contig
from cgp_mpi.formats.maf_rows import Rows
from cgp_mpi.formats.names import some_names
from cgp_mpi.formats.text import excerpt
from cgp_mpi.synteny.axis import clade_axis
from cgp_mpi.synteny.blocks import ANCHOR_STEP, BLOCK, ROW, RUN, Blocks

FOREIGN = -1  # in place of a contig, for a genome that is not configured
MAX_FOREIGN_NAMES = 1000  # that are remembered
SAME_ASSEMBLY = "give the FASTA that the alignment was made from"


@dataclass
class Tally:
    """What some MAF text held."""

    genomes: set[int] = field(default_factory=set)  # configured ones that have a row
    foreign_names: set[str] = field(default_factory=set)
    rows: int = 0  # of configured genomes
    wrong_sizes: int = 0  # rows that were dropped because their size field disagrees with their bases
    first_wrong_size: int = 0  # the offset of the first such row in its part of a file


class BlockMaker:
    """Converts consecutive pieces of one file."""

    def __init__(self, names: Sequence[str], genomes: Sequence[Genome]) -> None:
        self.names, self.genomes, self.axis = names, genomes, clade_axis(*genomes)
        self.tally = Tally()
        self._row_names = RowNames(names)
        self._contig_of_hash: dict[int, int] = {}

    def convert(self, rows: Rows) -> Blocks:
        contig = self._contigs(rows)
        used = self._drop_wrong_sizes(rows, contig != FOREIGN)
        rows = rows.take(used)
        self._move_to_axis(rows, contig[used])
        self._compare_bases(rows)
        return _cut(rows)

    def _contigs(self, rows: Rows) -> np.ndarray:
        """The number in the clade of each row's contig, or FOREIGN."""
        hashes, firsts, which = np.unique(rows.lines["name_hash"], return_index=True, return_inverse=True)
        for row, name_hash in sorted(zip(firsts.tolist(), hashes.tolist(), strict=True)):
            if name_hash not in self._contig_of_hash:
                self._contig_of_hash[name_hash] = self._contig_of(rows, row)
        return np.array([self._contig_of_hash[name_hash] for name_hash in hashes.tolist()], np.int64)[which]

    def _contig_of(self, rows: Rows, row: int) -> int:
        name = rows.name(row)
        readings = self._row_names.readings(name)
        for genome, rest in sorted(readings, key=lambda reading: not reading[1]):  # a bare genome name last
            if (contig := find_contig(self.genomes[genome], rest, name)) is not None:
                self.tally.genomes.add(genome)
                return int(self.axis.first_contig[genome]) + contig
        for genome, rest in readings:
            if not self._row_names.means_longer_genome(self.genomes[genome], rest):
                raise rows.error(
                    row,
                    f"is on contig {excerpt(rest)}, but genome {self.names[genome]} has only "
                    f"{some_names(self.genomes[genome].names)}; name rows GENOME.CONTIG, and {SAME_ASSEMBLY}",
                )
        if len(self.tally.foreign_names) < MAX_FOREIGN_NAMES:
            self.tally.foreign_names.add(name)
        return FOREIGN

    def _drop_wrong_sizes(self, rows: Rows, configured: np.ndarray) -> np.ndarray:
        """The indices of the rows that are used."""
        wrong = configured & (rows.lines["size"] != rows.lines["bases"])
        if wrong.any() and not self.tally.wrong_sizes:
            self.tally.first_wrong_size = rows.offset + int(rows.lines["name_at"][wrong.argmax()])
        self.tally.rows += int(configured.sum())
        self.tally.wrong_sizes += int(wrong.sum())
        return np.flatnonzero(configured & ~wrong & (rows.lines["size"] > 0))

    def _move_to_axis(self, rows: Rows, contig: np.ndarray) -> None:
        lines, lengths = rows.lines, self.axis.lengths[contig]
        rows.refuse_any(
            lines["contig_length"] != lengths,
            lambda row: (
                f"gives its contig {lines['contig_length'][row]:,} bases, but the FASTA has {lengths[row]:,}; "
                + SAME_ASSEMBLY
            ),
        )
        after = lengths - lines["start"] - lines["size"]
        rows.refuse_any(after < 0, lambda row: f"runs past its contig's {lengths[row]:,} bases; export the file again")
        lines["start"] = self.axis.origins[contig] + np.where(lines["minus"], after, lines["start"])

    def _compare_bases(self, rows: Rows) -> None:
        starts, sizes = rows.lines["start"], rows.lines["size"]
        mismatches = np.empty(len(starts), np.int64)
        count_mismatches(rows.letters, rows.lines, *self.axis.gather(starts, starts + sizes), mismatches)
        rows.refuse_any(
            mismatches > 0,
            lambda row: f"differs from the FASTA in {mismatches[row]:,} of {sizes[row]:,} bases; {SAME_ASSEMBLY}",
        )


def _cut(rows: Rows) -> Blocks:
    """The rows after each block's first are put in the order of the axis, since exports of one block differ in it."""
    is_anchor = differs_from_previous(rows.block)
    lines = rows.lines.take(np.lexsort((np.where(is_anchor, -1, rows.lines["start"]), rows.block)))
    first_lines = np.append(np.flatnonzero(is_anchor), len(lines))
    most_pieces = 2 * (lines["width"] // ANCHOR_STEP) + 3
    space = Blocks(
        np.empty(most_pieces[is_anchor].sum(), BLOCK),
        np.zeros(most_pieces.sum(), ROW),
        np.empty((lines["width"] // 2 + most_pieces).sum(), RUN),
    )
    columns = np.empty(lines["width"].max(initial=0), np.int16)
    counts = cut_blocks(rows.letters, lines, first_lines, columns, *space)
    return Blocks(*(table[:count].copy() for table, count in zip(space, counts, strict=True)))
