"""Projecting source genes to every place that the alignment gives them. Regions play no part in it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from cgp_mpi.core.dna import GeneticCode
from cgp_mpi.core.genes import Span, Transcript
from cgp_mpi.core.spans import merge_spans, oriented
from cgp_mpi.liftover.chains import chain_matches
from cgp_mpi.liftover.inspection import Match, Strand, ascending_columns, inspect_chain, read_source
from cgp_mpi.liftover.lifts import Lift, Locus, Role, coding_exons, extent, overlap, reading_frames
from cgp_mpi.liftover.matches import match_exons
from cgp_mpi.liftover.sources import SourceGene
from cgp_mpi.synteny.axis import Axis
from cgp_mpi.synteny.index import AlignmentIndex

LEAST_ALIGNED = 30  # bases in a chain, unless that is more than half of the CDS
COPY_SHARE = 0.5  # of the CDS that a chain must hold if it mostly repeats better ones in its genome


class LocatedGene(NamedTuple):
    """A source gene and where it lies."""

    gene: SourceGene
    label: str  # GENOME:ID
    genome: int
    contig: int


class _Chain(NamedTuple):
    genome: int
    contig: int
    strand: int
    matches: list[Match]


class _Aligned(NamedTuple):
    """What the alignment has for one transcript."""

    columns: list[tuple[int, int]]  # of each exon's 5' and 3' base
    chains: list[_Chain]


def project_genes(
    genes: Sequence[LocatedGene], index: AlignmentIndex | None, axis: Axis, code: GeneticCode
) -> list[Locus]:
    """The loci of some genes: one in their own genome, and one for each copy that the alignment has."""
    origins = [int(axis.origins[axis.first_contig[each.genome] + each.contig]) for each in genes]
    sources = [(origin, each) for origin, located in zip(origins, genes, strict=True) for each in located.gene.liftable]
    found = iter(_align(sources, index, axis) if index and sources else [])
    loci: list[Locus] = []
    for origin, located in zip(origins, genes, strict=True):
        aligned = list(zip(located.gene.liftable, found, strict=False))
        own = _own_locus(located, origin, aligned)
        loci += own, *_lifted_loci(own, aligned, axis, code)
    return loci


def _align(sources: list[tuple[int, Transcript]], index: AlignmentIndex, axis: Axis) -> list[_Aligned]:
    """`sources` are transcripts with their contig's origin on the axis."""
    counts = [len(transcript.cds) for _, transcript in sources]
    first_exon, transcript_of_exon = np.cumsum([0, *counts]), np.repeat(np.arange(len(sources)), counts)
    five, three = np.concatenate([np.add(oriented(each.cds, each.strand), each.strand * at) for at, each in sources]).T
    matches, end_columns = match_exons(five, three, index, axis)
    columns = list(map(tuple, end_columns.tolist()))
    aligned = [_Aligned(columns[first:end], []) for first, end in pairwise(first_exon.tolist())]

    matches, firsts = chain_matches(matches, transcript_of_exon, axis)
    strand, transcript = np.where(matches.target < 0, -1, 1), transcript_of_exon[matches.exon]
    position = np.where(strand < 0, ~matches.target, matches.target)
    genome, contig, offset = axis.locate(position)
    table = [matches.exon - first_exon[transcript], matches.source - five[matches.exon]]
    rows = np.column_stack([*table, matches.target - strand * (position - offset), matches.length]).tolist()
    heads = np.column_stack([transcript, genome, contig, strand])[firsts].tolist()
    for (number, *place), (first, end) in zip(heads, pairwise([*firsts.tolist(), len(rows)]), strict=True):
        aligned[number].chains.append(_Chain._make([*place, _without_overlaps(rows[first:end])]))
    return aligned


def _without_overlaps(rows: list[list[int]]) -> list[Match]:
    matches = [Match(*rows[0])]
    for exon, offset, target, length in rows[1:]:
        last = matches[-1]
        cut = max(0, last.target + last.length - target, last.offset + last.length - offset if exon == last.exon else 0)
        matches.append(Match(exon, offset + cut, target + cut, length - cut))
    return matches


def _own_locus(located: LocatedGene, origin: int, aligned: list[tuple[Transcript, _Aligned]]) -> Locus:
    gene, lifts = located.gene, []
    columns = {tuple(each.cds): ascending_columns(found.columns, each.strand) for each, found in aligned}
    for transcript in gene.transcripts:
        kept = replace(transcript, cds_columns=columns.get(tuple(transcript.cds), []))
        introns, faults = oriented(kept.introns, kept.strand), [gene.fault] if gene.fault else []
        lifts.append(Lift(kept, coding_exons(kept), introns, [], reading_frames(kept), kept.cds_length, 1.0, faults))
    (start, end), role = extent(gene.transcripts), Role.SKIPPED if gene.fault else Role.TRUSTED
    return Locus(
        located.label, (origin + start, origin + end), role, lifts, located.genome, located.contig, (start, end)
    )


def _lifted_loci(
    own: Locus, aligned: list[tuple[Transcript, _Aligned]], axis: Axis, code: GeneticCode
) -> Iterator[Locus]:
    """Lifts of a gene's isoforms that overlap on one strand form a locus."""
    by_strand = defaultdict(list)
    for transcript, (columns, chains) in aligned:
        source = read_source(transcript, Strand(axis.genomes[own.genome], own.contig, own.strand), columns)
        for genome, contig, strand, matches in _credible(chains, transcript.cds_length):
            lift = inspect_chain(source, matches, Strand(axis.genomes[genome], contig, strand), code)
            by_strand[genome, contig, strand].append(lift)
    for (genome, contig, _), lifts in by_strand.items():
        spans = [extent([lift.transcript]) for lift in lifts]
        for start, end in merge_spans(spans):
            members = [lift for lift, span in zip(lifts, spans, strict=True) if start <= span[0] < end]
            members.sort(key=lambda lift: -lift.aligned)
            yield Locus(own.source, own.origin, Role.LIFTED, members, genome, contig, (start, end))


def _credible(chains: list[_Chain], cds_length: int) -> Iterator[_Chain]:
    """Each genome's best chain, the chains of the gene's other parts, and copies of much of it."""
    covered: dict[int, list[Span]] = defaultdict(list)
    sizes = [sum(match.length for match in chain.matches) for chain in chains]
    for size, chain in sorted(zip(sizes, chains, strict=True), key=lambda pair: -pair[0]):
        spans = [(exon * cds_length + at, exon * cds_length + at + length) for exon, at, _, length in chain.matches]
        taken = covered[chain.genome]
        if size >= COPY_SHARE * cds_length or (size >= LEAST_ALIGNED and 2 * overlap(spans, taken) < size):
            covered[chain.genome] = merge_spans(taken + spans)
            yield chain
