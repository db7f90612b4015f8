"""AUGUSTUS hints: GFF lines with the attributes src, mult, grp and pri."""

from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from cgp_mpi.core.errors import InputError
from cgp_mpi.evidence.features import NO_PHASE, NO_PRIORITY, Kind, Source
from cgp_mpi.formats.evidence.claims import Claim, parse_count
from cgp_mpi.formats.gff import parse_attributes, read_features

_KINDS = {
    name: kind
    for kind, names in {
        Kind.INTRON: "intron",
        Kind.DONOR: "dss",
        Kind.ACCEPTOR: "ass",
        Kind.START: "start",
        Kind.STOP: "stop",
        Kind.TRANSCRIPT_START: "tss",
        Kind.TRANSCRIPT_END: "tts",
        Kind.EXON: "exon",
        Kind.CDS: "cds",
        Kind.EXON_PART: "exonpart ep",
        Kind.CDS_PART: "cdspart cp",
        Kind.UTR_PART: "utr utrpart up",
        Kind.INTRON_PART: "intronpart ip",
        Kind.INTERGENIC_PART: "irpart",
        Kind.NONEXON_PART: "nonexonpart nep",
        Kind.GENIC_PART: "genicpart nonirpart",
    }.items()
    for name in names.split()
}
# The letters that AUGUSTUS's and BRAKER's own files use. Any other source (E, W, PB...) is RNA.
_SOURCES = {"M": Source.MANUAL, "P": Source.PROTEIN, "C": Source.PROTEIN, "RM": Source.REPEAT}
_MAX_PRIORITY = 32767


def is_hint(attributes: str) -> bool:
    """Whether a GFF line's attributes are a hint's, not a transcript's."""
    keys = parse_attributes(attributes).keys()
    return bool(keys & {"src", "source", "mult", "grp", "pri"}) and not keys & {"ID", "Parent", "gene_id"}


def read_hints(path: Path, tally: Counter[str]) -> Iterator[Claim]:
    for hint in read_features(path):
        kind = _KINDS.get(hint.kind)
        if kind is None:
            tally["features rejected: not a type of hint"] += 1
            continue
        try:
            weight, source, priority, group = _read_attributes(hint.attributes)
        except ValueError as error:
            raise InputError(f"{path}, line {hint.line}: {error}") from None
        phase = hint.phase if hint.has_phase and kind in (Kind.CDS, Kind.CDS_PART) else NO_PHASE
        yield Claim(hint.contig, hint.start, hint.end, kind, hint.strand, weight, source, phase, priority, group)


@lru_cache(maxsize=1 << 12)  # most lines repeat an earlier line's attributes
def _read_attributes(text: str) -> tuple[float, Source, int, str]:
    found = parse_attributes(text)
    priority = found.get("pri") or found.get("priority") or "-1"
    return (
        parse_count(found.get("mult", "1"), "mult"),
        _SOURCES.get((found.get("src") or found.get("source", "")).upper(), Source.RNA),
        NO_PRIORITY if priority == "-1" else min(int(parse_count(priority, "pri")), _MAX_PRIORITY),
        found.get("grp") or found.get("group", ""),
    )
