"""STAR's SJ.out.tab: contig, first and last base of the intron, strand, motif, annotated, unique reads..."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from cgp_mpi.core.errors import InputError
from cgp_mpi.evidence.features import Kind
from cgp_mpi.formats.evidence.claims import Claim, parse_count
from cgp_mpi.formats.gff import MAX_COORDINATE
from cgp_mpi.formats.text import excerpt, open_text

_COLUMNS = 9
_STRANDS = {"0": 0, "1": 1, "2": -1}


def is_junction(line: str) -> bool:
    """Whether most columns are numbers, as no GFF line's are; so a faulty first line gets the right message."""
    columns = line.split()
    return len(columns) <= _COLUMNS + 1 and sum(column[0].isdecimal() for column in columns) >= _COLUMNS - 2


def read_junctions(path: Path, tally: Counter[str]) -> Iterator[Claim]:
    """Only uniquely mapped reads count."""
    with open_text(path) as text:
        for number, line in enumerate(text, 1):
            if not line.isspace() and not line.startswith("#"):
                try:
                    yield _junction(line)
                except ValueError as error:
                    raise InputError(f"{path}, line {number}: {error}") from None


def _junction(line: str) -> Claim:
    columns = line.split()
    if len(columns) != _COLUMNS or not "".join(columns[1:]).isdecimal() or columns[3] not in _STRANDS:
        raise ValueError(f"{excerpt(line)} is not a contig and eight whole numbers, as in STAR's SJ.out.tab; fix it")
    contig, first, last, strand, _, _, unique, _, _ = columns
    if not 1 <= int(first) <= int(last) <= MAX_COORDINATE:
        raise ValueError(f"{excerpt(line)} gives no interval; positions count from 1, and the lower comes first")
    return Claim(
        contig, int(first) - 1, int(last), Kind.INTRON, _STRANDS[strand], parse_count(unique, "the read count")
    )
