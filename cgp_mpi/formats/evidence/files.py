"""Telling evidence files apart by their content, and reading any of them.

The readers of binary formats are imported when they are needed, because their libraries load slowly.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from enum import Enum
from pathlib import Path
from typing import Any, NamedTuple

from cgp_mpi.core.errors import InputError
from cgp_mpi.formats.evidence.claims import Claim, contig_numbers, write_claims
from cgp_mpi.formats.evidence.hints import is_hint, read_hints
from cgp_mpi.formats.evidence.runs import Runs
from cgp_mpi.formats.evidence.star import is_junction, read_junctions
from cgp_mpi.formats.evidence.transcripts import read_transcripts
from cgp_mpi.formats.fasta import Genome
from cgp_mpi.formats.gff import read_features
from cgp_mpi.formats.names import require_common_contig
from cgp_mpi.formats.text import open_binary, open_text
from cgp_mpi.synteny.axis import Axis


class Format(Enum):
    READS = "aligned reads"
    BIGWIG = "bigWig coverage"
    JUNCTIONS = "STAR junctions"
    HINTS = "AUGUSTUS hints"
    TRANSCRIPTS = "transcripts or aligned proteins"


_SIGNATURES = {
    Format.READS: (b"BAM\1", b"CRAM", b"@HD\t", b"@SQ\t"),
    Format.BIGWIG: (b"\x26\xfc\x8f\x88",),
}
_TEXT_READERS = {Format.JUNCTIONS: read_junctions, Format.HINTS: read_hints, Format.TRANSCRIPTS: read_transcripts}
_ACCEPTED = "evidence is BAM, CRAM, SAM, bigWig, STAR's SJ.out.tab, AUGUSTUS hints, transcript GTF or miniprot GFF"


class Part(NamedTuple):
    """A file, or a stretch of a large BAM: what one task reads."""

    path: Path
    format: Format
    genome_name: str
    genome: Genome
    stretch: Any  # bam.Stretch; None for other formats
    size: int  # bytes


def identify(path: Path) -> Format:
    with open_binary(path) as stream:
        signature = stream.read(4)
    for candidate, signatures in _SIGNATURES.items():
        if signature in signatures:
            return candidate
    try:
        with open_text(path) as text:
            if is_junction(next((line for line in text if not line.isspace() and line[0] != "#"), "")):
                return Format.JUNCTIONS
        first = next(read_features(path), None)
    except InputError as error:
        raise InputError(f"{error} ({_ACCEPTED})") from None
    if first is None:
        raise InputError(f"{path}: holds no evidence; write it again, or take it out of the config")
    return Format.HINTS if is_hint(first.attributes) else Format.TRANSCRIPTS


def check_contigs(path: Path, format: Format, genome_name: str, contigs: Collection[str]) -> None:
    """Refuse a file that shares no contig with its genome. Text is read only up to the first that it shares."""
    known = contigs if format in _SIGNATURES else contig_numbers(genome_name, list(contigs))
    seen: dict[str, None] = {}
    for name in _contig_names(path, format):
        if name not in seen and name in known:
            return
        seen[name] = None
    require_common_contig(path, seen, contigs, f"genome {genome_name}")


def _contig_names(path: Path, format: Format) -> Iterable[str]:
    if format is Format.READS:
        from cgp_mpi.formats.evidence.bam import read_reference_names

        return read_reference_names(path)
    if format is Format.BIGWIG:
        from cgp_mpi.formats.evidence.bigwig import read_contig_names

        return read_contig_names(path)
    lines = read_junctions(path, Counter()) if format is Format.JUNCTIONS else read_features(path)
    return (line.contig for line in lines)


def plan_parts(path: Path, genome_name: str, genome: Genome) -> list[Part]:
    format = identify(path)
    check_contigs(path, format, genome_name, dict.fromkeys(genome.names))
    stretches: list[Any] = [None]
    if format is Format.READS:
        from cgp_mpi.formats.evidence.bam import split_reads

        stretches = split_reads(path)
    size = path.stat().st_size // len(stretches)
    return [Part(path, format, genome_name, genome, stretch, size) for stretch in stretches]


def read_part(part: Part, stem: Path) -> Runs:
    """Reduce a part to sorted runs, in files named after `stem`."""
    axis = Axis([part.genome])
    runs = Runs(stem, int(axis.origins[-1]))
    if part.format is Format.READS:
        from cgp_mpi.formats.evidence.bam import read_reads

        read_reads(part.path, part.stretch, axis, runs)
    elif part.format is Format.BIGWIG:
        from cgp_mpi.formats.evidence.bigwig import read_bigwig

        read_bigwig(part.path, axis, runs)
    else:
        claims: Iterator[Claim] = _TEXT_READERS[part.format](part.path, runs.tally)
        write_claims(claims, part.genome_name, axis, runs)
    return runs
