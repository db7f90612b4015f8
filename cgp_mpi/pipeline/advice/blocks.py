"""Sampling a reference: blocks of neighbouring regions, each with the reference genes that lie wholly in it."""

import logging
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cgp_mpi.core.errors import InputError
from cgp_mpi.core.genes import Span, Transcript
from cgp_mpi.core.spans import clip_spans, merge_spans
from cgp_mpi.evaluation.accuracy import Reference
from cgp_mpi.formats.annotation import describe_skipped, read_annotation
from cgp_mpi.pipeline.examples import is_inside
from cgp_mpi.pipeline.inputs import Inputs
from cgp_mpi.synteny.plan import RegionPlan, plan_regions
from cgp_mpi.synteny.settings import SyntenySettings

logger = logging.getLogger(__name__)

ENOUGH_BLOCKS = 6  # regions are halved until there are so many blocks, but at most MOST_HALVINGS times
MOST_HALVINGS = 5
SMALLEST_REGION = 2000  # bases
BLOCK_GENES = 50  # a block ends once it has so many, or its share of a small reference, unless that cuts too many
MOST_CUT = 0.1  # genes that a block's end may cut, for each that it holds
MOST_REGIONS = 32  # in a block

Contig = tuple[int, int]  # the numbers of a genome and its contig


class KnownContig(NamedTuple):
    """What a reference tells of a contig: everything from its first gene to its last, but `unknown`."""

    name: str
    length: int
    transcripts: list[Transcript]
    loci: list[Span]  # the merged extents of the transcripts' CDSs; they count as genes here
    unknown: list[Span]


class Block(NamedTuple):
    plans: list[RegionPlan]
    spans: dict[Contig, list[Span]]  # what is judged; no other block has any of it
    genes: int


def read_references(files: Mapping[str, Path], inputs: Inputs) -> dict[Contig, KnownContig]:
    """The contigs that have a reference gene outside `training_exclude`."""
    known = {}
    for name, path in files.items():
        number = inputs.names.index(name)
        genome, excluded = inputs.genomes[number], inputs.training_exclude.get(number, {})
        annotation, by_contig = read_annotation(path, genome, inputs.code), defaultdict(list)
        for transcript in annotation.transcripts:
            if not is_inside(transcript, excluded.get(transcript.contig, [])):
                by_contig[transcript.contig].append(transcript)
        skipped = f"; {describe_skipped(annotation.skipped)}" if annotation.skipped else ""
        logger.info(f"Reference for {name}: {sum(map(len, by_contig.values())):,} transcripts{skipped}")
        for place, contig in enumerate(genome.names):
            if transcripts := by_contig.get(contig):
                loci = merge_spans((each.cds[0][0], each.cds[-1][1]) for each in transcripts)
                unknown = merge_spans(excluded.get(contig, []) + annotation.skipped_spans.get(contig, []))
                known[number, place] = KnownContig(contig, int(genome.lengths[place]), transcripts, loci, unknown)
    return known


def plan_blocks(known: dict[Contig, KnownContig], inputs: Inputs, settings: SyntenySettings) -> list[Block]:
    """Blocks of the run's own regions, or of smaller ones where those are too few."""
    blocks, size = _group(inputs.plans, known), max(plan.bases for plan in inputs.plans)
    for _ in range(MOST_HALVINGS):
        size //= 2
        if len(blocks) >= ENOUGH_BLOCKS or size < SMALLEST_REGION:
            break
        plans = plan_regions(
            inputs.genomes, inputs.index, replace(settings, region_size=size, region_size_per_genome=0)
        )
        blocks = max(blocks, _group(plans, known), key=len)
    if len(blocks) < 2:
        raise InputError(
            "the reference has too few genes to choose settings on some and check them on others; "
            "give one with more complete genes outside `training_exclude`"
        )
    return blocks


def sample_blocks(blocks: Sequence[Block], genes: float, seed: int) -> tuple[list[Block], list[Block]]:
    """Random blocks with about so many genes, if there are: two thirds to choose on, and one to check on."""
    choosing: list[Block] = []
    checking: list[Block] = []
    for place, number in enumerate(np.random.default_rng(seed).permutation(len(blocks))):
        (checking if place % 3 == 1 else choosing).append(blocks[number])
        genes -= blocks[number].genes
        if genes <= 0 and checking:
            break
    return choosing, checking


def block_references(block: Block, known: dict[Contig, KnownContig]) -> dict[int, Reference]:
    """By genome, what the block's predictions are held against. All that lies outside its spans is unknown."""
    transcripts: dict[int, list[Transcript]] = defaultdict(list)
    unknown: dict[int, dict[str, list[Span]]] = defaultdict(dict)
    for (genome, number), spans in block.spans.items():
        contig = known[genome, number]
        transcripts[genome] += [each for each in contig.transcripts if is_inside(each, spans)]
        bounds = [0, *(bound for span in spans for bound in span), contig.length]
        outside = [span for span in zip(bounds[::2], bounds[1::2], strict=True) if span[0] < span[1]]
        unknown[genome][contig.name] = outside + clip_spans(contig.unknown, spans[0][0], spans[-1][1])
    return {genome: Reference(transcripts[genome], unknown[genome]) for genome in transcripts}


def _group(plans: Sequence[RegionPlan], known: dict[Contig, KnownContig]) -> list[Block]:
    wanted = min(BLOCK_GENES, sum(len(contig.loci) for contig in known.values()) / (2 * ENOUGH_BLOCKS))
    groups: list[list[RegionPlan]] = [[]]
    covered: Counter[tuple[Contig, Span]] = Counter()  # bases of each locus in the open group
    for plan in plans:
        if stretches := list(_known_stretches(plan, known)):
            groups[-1].append(plan)
            for contig, (start, end) in stretches:
                for locus in _overlapping(known[contig].loci, start, end):
                    covered[contig, locus] += min(end, locus[1]) - max(start, locus[0])
            whole = sum(bases == end - start for (_, (start, end)), bases in covered.items())
            if (whole >= wanted and len(covered) - whole <= MOST_CUT * whole) or len(groups[-1]) == MOST_REGIONS:
                groups.append([])
                covered.clear()
    return [block for group in groups if (block := _make_block(group, known)).genes]


def _known_stretches(plan: RegionPlan, known: dict[Contig, KnownContig]) -> Iterator[tuple[Contig, Span]]:
    for genome, number, start, end in plan.owned.tolist():
        if contig := known.get((genome, number)):
            for span in clip_spans([(contig.loci[0][0], contig.loci[-1][1])], start, end):
                yield (genome, number), span


def _overlapping(loci: list[Span], start: int, end: int) -> list[Span]:
    return loci[bisect_right(loci, start, key=itemgetter(1)) : bisect_left(loci, end, key=itemgetter(0))]


def _make_block(plans: list[RegionPlan], known: dict[Contig, KnownContig]) -> Block:
    owned, spans, genes = defaultdict(list), defaultdict(list), 0
    for plan in plans:
        for contig, span in _known_stretches(plan, known):
            owned[contig].append(span)
    for contig, stretches in owned.items():
        for start, end in merge_spans(stretches):
            loci = _overlapping(known[contig].loci, start, end)
            genes += sum(start <= low and high <= end for low, high in loci)
            first = loci[0][1] if loci and loci[0][0] < start else start
            last = loci[-1][0] if loci and loci[-1][1] > end else end
            if first < last:
                spans[contig].append((first, last))
    return Block(plans, dict(spans), genes)
