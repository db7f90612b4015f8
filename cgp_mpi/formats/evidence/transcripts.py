"""Assembled transcripts, and proteins aligned by miniprot, in GTF or GFF3."""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from cgp_mpi.core.errors import InputError
from cgp_mpi.core.spans import merge_spans
from cgp_mpi.evidence.features import Kind, Source
from cgp_mpi.formats.draft import Draft
from cgp_mpi.formats.evidence.claims import Claim, parse_count
from cgp_mpi.formats.gff import Feature, parse_attributes, read_features
from cgp_mpi.formats.gff_transcripts import read_gff_drafts

_END_SLACK = 20  # bases at an assembled transcript's end that may hold the true end


class _Summary(NamedTuple):
    """What a transcript's or alignment's own line says."""

    depth: float = 3.0  # reads; an assembler needs a few to build a transcript
    identity: float = 1.0
    is_protein: bool = False
    is_broken: bool = False
    from_first_residue: bool = False


def read_transcripts(path: Path, tally: Counter[str]) -> Iterator[Claim]:
    """Whatever has exons is RNA. miniprot's alignments, and whatever has only CDS lines, are protein."""
    summaries = dict(_summarise(path, feature) for feature in read_features(path, {"transcript", "mrna"}))
    for draft in read_gff_drafts(path):
        summary = summaries.get((draft.contig, draft.name), _Summary())
        if draft.exon_bounds and not summary.is_protein:
            tally["transcripts used"] += 1
            yield from _transcript_claims(draft, summary.depth)
        elif summary.is_broken:
            tally["proteins rejected: frameshift or stop codon inside"] += 1
        elif draft.cds and draft.strand:
            tally["proteins used"] += 1
            yield from _protein_claims(draft, summary)
        else:
            tally["transcripts rejected: no exon, and no CDS on one strand"] += 1


def _summarise(path: Path, feature: Feature) -> tuple[tuple[str, str], _Summary]:
    found = parse_attributes(feature.attributes)
    try:
        summary = _Summary(
            depth=parse_count(found.get("cov", "0"), "cov") or _Summary().depth,
            identity=parse_count(found.get("Identity", "1"), "Identity"),
            is_protein=feature.source == "miniprot",
            is_broken=any(found.get(key, "0") != "0" for key in ("Frameshift", "StopCodon")),
            from_first_residue=found.get("Target", "").split()[1:2] == ["1"],
        )
    except ValueError as error:
        raise InputError(f"{path}, line {feature.line}: {error}") from None
    return (feature.contig, found.get("ID") or found.get("transcript_id", "")), summary


def _transcript_claims(draft: Draft, depth: float) -> Iterator[Claim]:
    exons = merge_spans(draft.exons)
    (first, first_end), (last_start, last) = exons[0], exons[-1]
    parts = [(*exon, Kind.EXON_PART) for exon in exons]
    parts += [(left[1], right[0], Kind.INTRON) for left, right in pairwise(exons)]
    if draft.strand:
        low, high = (Kind.TRANSCRIPT_START, Kind.TRANSCRIPT_END)[:: draft.strand]
        parts += [(first, min(first + _END_SLACK, first_end), low), (max(last - _END_SLACK, last_start), last, high)]
    return (Claim(draft.contig, *part, draft.strand, depth, group=draft.name) for part in parts)


def _protein_claims(draft: Draft, summary: _Summary) -> Iterator[Claim]:
    cds = sorted({part[:3] for part in draft.cds})
    spans = merge_spans(part[:2] for part in cds)
    weight = min(summary.identity, 1.0)
    for start, end, phase in cds:
        yield Claim(draft.contig, start, end, Kind.CDS_PART, draft.strand, weight, Source.PROTEIN, phase)
    parts = [(left[1], right[0], Kind.INTRON) for left, right in pairwise(spans)]
    parts += [(*codon, Kind.STOP) for codon in draft.stop_codon]
    if summary.from_first_residue:
        start = spans[0][0] if draft.strand > 0 else max(spans[-1][1] - 3, 0)
        parts.append((start, start + 3, Kind.START))
    yield from (Claim(draft.contig, *part, draft.strand, weight, Source.PROTEIN) for part in parts)
