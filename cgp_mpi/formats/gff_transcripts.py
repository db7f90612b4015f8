"""Gathering the lines of a GFF3 or GTF file into transcripts."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from cgp_mpi.core.errors import InputError
from cgp_mpi.formats.draft import Draft
from cgp_mpi.formats.gff import Feature, find_attribute, read_features

_UTR_KINDS = {"utr", "5utr", "3utr", "5'-utr", "3'-utr", "five_prime_utr", "three_prime_utr"}
_PART_KINDS = {"cds", "stop_codon", "exon"} | _UTR_KINDS
_TRANSCRIPT_KINDS = {"mrna", "transcript", "pseudogenic_transcript"} | {f"{part}_gene_segment" for part in "cdjv"}
_PROTEIN_KINDS = {"protein", "polypeptide"}
_SHARED_NAME = "unknown_transcript_"  # NCBI gives it to every gene that has no mRNA
# What names a line's transcript, best first: GFF3, GTF, JGI, then files that have only CDS lines.
_TRANSCRIPT_KEYS = ("Parent", "transcript_id", "name", "ID", "gene_id", "Name")


def read_gff_drafts(path: Path) -> list[Draft]:
    """A draft for each transcript, in order of first mention. Names need only be unique on their contig."""
    drafts: dict[tuple[str, str], Draft] = {}
    proteins = set()  # TAIR lists them among the parents of a CDS
    for feature in read_features(path, _PART_KINDS | _TRANSCRIPT_KINDS | _PROTEIN_KINDS):
        if feature.kind in _PART_KINDS:
            for name in _transcript_names(path, feature):
                _add_part(_draft_of(drafts, feature, name), feature)
        elif feature.kind in _PROTEIN_KINDS:
            proteins.add(_first_value(feature, "ID"))
        elif name := _first_value(feature, "ID"):
            draft = _draft_of(drafts, feature, name)
            draft.gene = _first_value(feature, "Parent") or _first_value(feature, "geneID") or draft.gene
    transcripts = (draft for draft in drafts.values() if draft.gene or draft.name not in proteins)
    return [each for draft in transcripts for each in _separate_proteins(draft)]


def _draft_of(drafts: dict[tuple[str, str], Draft], feature: Feature, name: str) -> Draft:
    key = feature.contig, name
    if key not in drafts:
        drafts[key] = Draft(feature.contig, feature.strand, name, _first_value(feature, "gene_id"))
    return drafts[key]


def _first_value(feature: Feature, key: str) -> str:
    return next(iter(find_attribute(feature.attributes, key)), "")


def _transcript_names(path: Path, feature: Feature) -> list[str]:
    for key in _TRANSCRIPT_KEYS:
        names = find_attribute(feature.attributes, key) if key in feature.attributes else []
        if names and not names[0].startswith(_SHARED_NAME):
            return names
    if len(feature.attributes.split()) == 1 and feature.attributes != "." and "=" not in feature.attributes:
        return [feature.attributes]  # GFF2's group
    if feature.kind == "cds":
        raise InputError(f"{path}, line {feature.line}: the CDS names no transcript; add Parent or transcript_id")
    return []


def _add_part(draft: Draft, feature: Feature) -> None:
    if feature.kind == "cds":
        draft.strand = feature.strand if not draft.cds or draft.strand == feature.strand else 0
        draft.is_pseudogene |= _first_value(feature, "pseudo") == "true"
        draft.cds.append((feature.start, feature.end, feature.phase, _first_value(feature, "ID")))
    elif feature.kind == "stop_codon":
        draft.stop_codon.append((feature.start, feature.end))
    else:
        draft.exon_bounds.extend((feature.start, feature.end))


def _separate_proteins(draft: Draft) -> Iterator[Draft]:
    """GFF3 lets one parent have several overlapping CDSs, each with an ID that its lines share."""
    draft.gene = draft.gene or draft.name
    parts = sorted(set(draft.cds))
    proteins = defaultdict(list)
    for part in draft.cds:
        proteins[part[3]].append(part)
    if len(proteins) < len(parts) and any(
        left[1] > right[0] and left[3] != right[3] for left, right in pairwise(parts)
    ):
        yield from (replace(draft, name=name or draft.name, cds=cds, stop_codon=[]) for name, cds in proteins.items())
    else:
        yield draft
