"""Intron chains of the transcripts in a GTF or GFF3 file: what assemblies are compared by."""

import math
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from cgp_mpi.core.errors import InputError
from cgp_mpi.core.genes import Span
from cgp_mpi.core.spans import merge_spans
from cgp_mpi.formats.draft import Draft
from cgp_mpi.formats.gff import Feature, find_attribute, read_features
from cgp_mpi.formats.gff_transcripts import read_gff_drafts
from cgp_mpi.formats.text import excerpt

Chain = tuple[str, int, tuple[Span, ...]]  # contig, strand and introns
SCORE_COLUMN = "score"  # as the name of a confidence


def read_reference_chains(path: Path) -> frozenset[Chain]:
    if chains := frozenset(chain for _, chain in _spliced_transcripts(path)):
        return chains
    raise InputError(f"{path}: has no transcript with an intron; name a GTF or GFF3 file with exon lines")


def read_ranked_chains(path: Path, confidence: str) -> list[tuple[float, Chain]]:
    """Each spliced transcript's confidence and chain. The confidence is on its own line, or else on an exon's."""
    own: dict[tuple[str, str], float] = {}
    of_exons: dict[tuple[str, str], float] = {}
    for feature in read_features(path, {"transcript", "mrna", "exon"}):
        found, key = (of_exons, "Parent") if feature.kind == "exon" else (own, "ID")
        for name in find_attribute(feature.attributes, key) or find_attribute(feature.attributes, "transcript_id"):
            if (feature.contig, name) not in found and (value := _confidence(path, feature, confidence)) is not None:
                found[feature.contig, name] = value
    confidences, ranked = of_exons | own, []
    for draft, chain in _spliced_transcripts(path):
        if (draft.contig, draft.name) not in confidences:
            raise InputError(
                f"{path}: transcript {excerpt(draft.name)} has no `{confidence}`; "
                "name the attribute that ranks transcripts as the tool file's `confidence`"
            )
        ranked.append((confidences[draft.contig, draft.name], chain))
    return ranked


def _spliced_transcripts(path: Path) -> Iterator[tuple[Draft, Chain]]:
    for draft in read_gff_drafts(path):
        exons = merge_spans([*draft.exons, *(part[:2] for part in draft.cds), *draft.stop_codon])
        if len(exons) > 1:
            yield draft, (draft.contig, draft.strand, tuple((left[1], right[0]) for left, right in pairwise(exons)))


def _confidence(path: Path, feature: Feature, name: str) -> float | None:
    texts = [feature.score] if name == SCORE_COLUMN else find_attribute(feature.attributes, name)
    if texts in ([], ["."]):
        return None
    try:
        value = float(texts[0])
    except ValueError:
        value = math.nan
    if math.isnan(value):
        raise InputError(f"{path}, line {feature.line}: `{name}` is {excerpt(texts[0])}, which is not a number")
    return value
