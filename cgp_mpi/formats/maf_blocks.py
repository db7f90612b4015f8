"""Turn MAF text into blocks, checking every row of a configured genome against its FASTA."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from cgp_mpi.formats.fasta import Genome
from cgp_mpi.formats.maf_kernels import (
    BLOCK_START,
    LINE,
    MALFORMED,
    SEQUENCE,
    count_mismatches,
    cut_blocks,
    split_lines,
)
from cgp_mpi.formats.text import excerpt
from cgp_mpi.synteny.axis import Axis
from cgp_mpi.synteny.blocks import ANCHOR_STEP, BLOCK, ROW, RUN, Blocks
from cgp_mpi.synteny.intervals import differs_from_previous

FOREIGN = -1  # in place of a contig, for a genome that is not configured
MAX_FOREIGN_NAMES = 1000  # that are remembered
BROWSER_LINES = (b"track", b"browser")
SAME_ASSEMBLY = "give the FASTA that the alignment was made from"


class MafError(Exception):
    """A fault in MAF text. The reader of the file turns its offset into a line number."""

    def __init__(self, offset: int, message: str) -> None:
        super().__init__(message)
        self.offset = int(offset)


@dataclass
class Tally:
    """What some MAF text held."""

    genomes: set[int] = field(default_factory=set)  # configured ones that have a row
    foreign_names: set[str] = field(default_factory=set)
    rows: int = 0  # of configured genomes
    wrong_sizes: int = 0  # rows that were dropped because their size field disagrees with their bases
    first_wrong_size: int = 0  # the offset of the first such row in its file


class MafParser:
    """Parses consecutive pieces of one file, each made of whole blocks."""

    def __init__(self, names: Sequence[str], genomes: Sequence[Genome]) -> None:
        self.names, self.genomes, self.axis = names, genomes, Axis(genomes)
        self.tally = Tally()
        self._genome_of_name = {name: number for number, name in enumerate(names)}
        self._longest_name = max(map(len, names))
        self._contig_of_hash: dict[int, int] = {}
        self._most_dots: dict[int, int] = {}
        self._text, self._offset = b"", 0

    def parse(self, text: bytes, offset: int) -> Blocks:
        """The blocks of `text`, which begins at `offset` in the file. Only the file's last line may lack a newline."""
        self._text, self._offset = text, offset
        letters = np.frombuffer(text, np.uint8)
        lines, block = self._sequence_lines(letters)
        contig = self._contigs(lines)
        kept = self._drop_wrong_sizes(lines, contig != FOREIGN)
        lines, block, contig = lines.take(kept), block[kept], contig[kept]
        self._move_to_axis(lines, contig)
        self._compare_bases(letters, lines)
        return _cut(letters, lines, block)

    def _error(self, at: int, message: str) -> MafError:
        return MafError(self._offset + at, message)

    def _refuse_any(self, lines: np.ndarray, faulty: np.ndarray, message: str) -> None:
        """Raise for the first faulty line. The message may use its fields, and its `name`."""
        if faulty.any():
            line = lines[faulty.argmax()]
            fields = dict(zip(lines.dtype.names or (), line.item(), strict=True))
            raise self._error(line["name_at"], message.format(name=excerpt(self._name(line)), **fields))

    def _name(self, line: np.void) -> str:
        return self._text[line["name_at"] : line["name_end"]].decode(errors="replace")

    def _sequence_lines(self, letters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The well-formed `s` lines, and the block of each."""
        ends = np.append(np.flatnonzero(letters == ord("\n")), len(letters))
        starts = np.append(0, ends[:-1] + 1)
        lines = np.zeros(len(ends), LINE)
        split_lines(letters, ends, lines)
        for number in np.flatnonzero(lines["kind"] == MALFORMED):
            text = self._text[starts[number] : ends[number]]
            if not text.startswith(BROWSER_LINES):
                raise self._error(
                    starts[number],
                    f"{excerpt(text.decode(errors='replace'))} is not a MAF line such as 's GENOME.CONTIG START SIZE "
                    "STRAND CONTIG_LENGTH BASES'; if the file is truncated or not MAF, export it again",
                )
        last = lines[-1]
        if last["kind"] == BLOCK_START or last["bases"] < last["size"]:
            raise self._error(starts[-1], f"the file is truncated in {excerpt(self._last_line())}; copy it again")
        rows = np.flatnonzero(lines["kind"] == SEQUENCE)
        lines, block = lines.take(rows), np.cumsum(lines["kind"] == BLOCK_START)[rows]
        self._refuse_any(lines, block == 0, "row {name} is in no block; put a line 'a' before each block")
        self._refuse_any(
            lines,
            differs_from_previous(lines["width"]) & ~differs_from_previous(block),
            "row {name} has {width} columns, unlike the row above; the file is truncated or damaged: export it again",
        )
        return lines, block

    def _last_line(self) -> str:
        return self._text[self._text.rfind(b"\n") + 1 :].decode(errors="replace")

    def _contigs(self, lines: np.ndarray) -> np.ndarray:
        """The number in the clade of each line's contig, or FOREIGN."""
        hashes, firsts, which = np.unique(lines["name_hash"], return_index=True, return_inverse=True)
        for first, name_hash in sorted(zip(firsts.tolist(), hashes.tolist(), strict=True)):
            if name_hash not in self._contig_of_hash:
                self._contig_of_hash[name_hash] = self._contig_of(lines[first])
        return np.array([self._contig_of_hash[name_hash] for name_hash in hashes.tolist()], np.int64)[which]

    def _contig_of(self, line: np.void) -> int:
        """Try each configured name that the row's name starts with, the longest first."""
        name = self._name(line)
        cuts = [len(name), *(at for at in range(min(len(name), self._longest_name + 1))[::-1] if name[at] == ".")]
        readings = [
            (self._genome_of_name[name[:cut]], name[cut + 1 :]) for cut in cuts if name[:cut] in self._genome_of_name
        ]
        for genome, contig_name in readings:
            contig = self._find_contig(genome, contig_name, name)
            if contig is not None:
                self.tally.genomes.add(genome)
                return int(self.axis.first_contig[genome]) + contig
        if readings and not self._is_longer_genome(*readings[0]):
            genome, contig_name = readings[0]
            raise self._error(
                line["name_at"],
                f"genome {self.names[genome]} has no contig {excerpt(contig_name or name)} (its first is "
                f"{excerpt(self.genomes[genome].names[0])}); name rows GENOME.CONTIG, and {SAME_ASSEMBLY}",
            )
        if len(self.tally.foreign_names) < MAX_FOREIGN_NAMES:
            self.tally.foreign_names.add(name)
        return FOREIGN

    def _is_longer_genome(self, genome: int, rest: str) -> bool:
        """Whether the rest of a name has more dots than any contig, as in `Sc.2.chr1` where only `Sc` is configured."""
        if genome not in self._most_dots:
            self._most_dots[genome] = max(name.count(".") for name in self.genomes[genome].names)
        return rest.count(".") > self._most_dots[genome]

    def _find_contig(self, genome: int, contig_name: str, row_name: str) -> int | None:
        """A FASTA may repeat the genome's name in its headers, and a row may leave out the only contig."""
        contigs = self.genomes[genome]
        for spelling in (contig_name, row_name):
            if (contig := contigs.number_of(spelling)) is not None:
                return contig
        return 0 if not contig_name and len(contigs.lengths) == 1 else None

    def _drop_wrong_sizes(self, lines: np.ndarray, configured: np.ndarray) -> np.ndarray:
        """The indices of the rows that are used."""
        wrong = configured & (lines["size"] != lines["bases"])
        if wrong.any() and not self.tally.wrong_sizes:
            self.tally.first_wrong_size = self._offset + int(lines["name_at"][wrong.argmax()])
        self.tally.rows += int(configured.sum())
        self.tally.wrong_sizes += int(wrong.sum())
        return np.flatnonzero(configured & ~wrong & (lines["size"] > 0))

    def _move_to_axis(self, lines: np.ndarray, contig: np.ndarray) -> None:
        lengths = self.axis.lengths[contig]
        wrong = lines["contig_length"] != lengths
        if wrong.any():
            self._refuse_any(
                lines,
                wrong,
                f"{{name}} has {{contig_length:,}} bases here but {lengths[wrong.argmax()]:,} in its FASTA; "
                + SAME_ASSEMBLY,
            )
        after = lengths - lines["start"] - lines["size"]
        self._refuse_any(lines, after < 0, "row {name} runs past the contig's {contig_length:,} bases; export it again")
        lines["start"] = self.axis.origins[contig] + np.where(lines["minus"], after, lines["start"])

    def _compare_bases(self, letters: np.ndarray, lines: np.ndarray) -> None:
        mismatches = np.empty(len(lines), np.int64)
        count_mismatches(letters, lines, *self.axis.gather(lines["start"], lines["start"] + lines["size"]), mismatches)
        if mismatches.any():
            count = mismatches[mismatches > 0][0]
            message = f"row {{name}} differs from its FASTA in {count:,} of {{size:,}} bases; {SAME_ASSEMBLY}"
            self._refuse_any(lines, mismatches > 0, message)


def _cut(letters: np.ndarray, lines: np.ndarray, block: np.ndarray) -> Blocks:
    first_lines = np.append(np.flatnonzero(differs_from_previous(block)), len(lines))
    pieces = 2 * (lines["width"] // ANCHOR_STEP) + 3  # at most
    headers, rows = np.empty(pieces.sum(), BLOCK), np.zeros(pieces.sum() + 1, ROW)
    runs = np.empty((lines["width"] // 2 + pieces).sum(), RUN)
    columns = np.empty(lines["width"].max(initial=0), np.int16)
    header_count, row_count, run_count = cut_blocks(letters, lines, first_lines, columns, headers, rows, runs)
    return Blocks(headers[:header_count].copy(), rows[:row_count].copy(), runs[:run_count].copy())
