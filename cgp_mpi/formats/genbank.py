"""GenBank flat files, from NCBI or written as AUGUSTUS training genes."""

import io
import re
import warnings
from collections import defaultdict
from collections.abc import Container, Iterator
from pathlib import Path
from typing import Any, TextIO

from cgp_mpi.core.errors import InputError
from cgp_mpi.core.genes import Span
from cgp_mpi.formats.draft import Draft
from cgp_mpi.formats.gff import MAX_COORDINATE
from cgp_mpi.formats.text import open_text

_EXCERPT_NAME = re.compile(r"(.+)_(\d{1,10})-(\d{1,10})")  # CONTIG_FIRST-LAST, as in AUGUSTUS training files


def is_genbank(path: Path) -> bool:
    with open_text(path) as text:
        return text.read(1024).lstrip().startswith("LOCUS ")


def read_records(path: Path, text: TextIO) -> Iterator[tuple[int, Any]]:
    """Each Biopython record, with the number of its first line."""
    record, first = io.StringIO(), 0
    for number, line in enumerate(text, 1):
        if first or line.strip():
            first = first or number
            record.write(line)
        if line.startswith("//"):
            yield first, _parse_record(record, f"{path}, line {first}")
            record, first = io.StringIO(), 0
    if first:
        raise InputError(f"{path}, line {first}: the record does not end in '//'; the file is truncated, copy it again")


def _parse_record(record: io.StringIO, where: str) -> Any:
    from Bio import SeqIO

    record.seek(0)
    try:
        with warnings.catch_warnings(action="ignore"):  # training files bend the LOCUS line's columns
            return SeqIO.read(record, "genbank")
    except Exception as error:  # Biopython raises many kinds, failed assertions among them
        reason = str(error).partition("\n")[0]
        raise InputError(f"{where}: not a valid GenBank record ({reason}); export it again, or use GFF3") from None


def read_genbank_drafts(path: Path, contigs: Container[str]) -> list[Draft]:
    """A draft for each CDS feature, placed on one of `contigs` where the record's name allows it."""
    drafts: list[Draft] = []
    with open_text(path) as text:
        for line, record in read_records(path, text):
            features = [feature for feature in record.features if feature.type in ("CDS", "mRNA")]
            if not all(_is_inside(feature.location, record) for feature in features):
                raise InputError(
                    f"{path}, line {line}: a CDS or mRNA location is malformed or beyond the record; fix it"
                )
            drafts += _record_drafts(record.id, features, *_place(record, contigs))
    return drafts


def _is_inside(location: Any, record: Any) -> bool:
    if location is None or not all(isinstance(end, int) for part in location.parts for end in (part.start, part.end)):
        return False
    return all(0 <= part.start < part.end <= (MAX_COORDINATE if part.ref else len(record)) for part in location.parts)


def _place(record: Any, contigs: Container[str]) -> tuple[str, int]:
    """The contig that a record describes, and the position of its first base there."""
    for name in (record.id, record.name):
        if name in contigs:
            return name, 0
    match = _EXCERPT_NAME.fullmatch(record.name)
    if match and int(match[2]) > 0 and int(match[3]) - int(match[2]) + 1 == len(record):
        return match[1], int(match[2]) - 1
    return record.id, 0


def _record_drafts(record_name: str, features: list[Any], contig: str, offset: int) -> Iterator[Draft]:
    messengers = defaultdict(list)
    for feature in features:
        if feature.type == "mRNA":
            messengers[_qualifier(feature, "locus_tag", "gene")].append(_spans(feature, offset))
    for number, feature in enumerate((each for each in features if each.type == "CDS"), 1):
        gene = _qualifier(feature, "locus_tag", "gene")
        name = _qualifier(feature, "protein_id", "transcript_id") or f"{record_name}.t{number}"
        is_elsewhere = any(part.ref for part in feature.location.parts)
        draft = Draft(contig, 0 if is_elsewhere else feature.location.strand or 0, name, gene or name)
        phase = {"2": 1, "3": 2}.get(_qualifier(feature, "codon_start"), 0)
        cds = _spans(feature, offset)
        draft.cds = [(start, end, phase, "") for start, end in cds]
        draft.is_pseudogene = "pseudo" in feature.qualifiers or "pseudogene" in feature.qualifiers
        exons = next((each for each in messengers[gene] if _holds(each, cds)), None)
        if exons:
            messengers[gene].remove(exons)  # isoforms list their mRNAs and CDSs in the same order
            draft.exon_bounds.extend(bound for span in exons for bound in span)
        yield draft


def _qualifier(feature: Any, *keys: str) -> str:
    return next((feature.qualifiers[key][0] for key in keys if key in feature.qualifiers), "")


def _spans(feature: Any, offset: int) -> list[Span]:
    return sorted((offset + int(part.start), offset + int(part.end)) for part in feature.location.parts)


def _holds(exons: list[Span], cds: list[Span]) -> bool:
    low, high = cds[0][0], cds[-1][1]
    return [(max(start, low), min(end, high)) for start, end in exons if start < high and low < end] == cds
