"""Reading training examples from the genomes: windows of annotated contigs, in random order."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from cgp_mpi.core.genes import Transcript
from cgp_mpi.core.spans import clip_spans
from cgp_mpi.crf.strand import make_piece
from cgp_mpi.pipeline.evidence import fetch_within
from cgp_mpi.pipeline.inputs import Inputs
from cgp_mpi.training.examples import ContigGenes, Example, label_piece, organise_genes

GENES_PER_WINDOW = 12
WINDOW_RANGE = (5_000, 400_000)  # bases
MOST_BASES = 120_000_000  # training reads a sample of windows with no more bases and no more genes than this
MOST_GENES = 6_000
LEAST_KNOWN = 0.2  # share of a window without genes that must be known to be intergenic


def trusted_transcripts(inputs: Inputs, genome: int) -> list[Transcript]:
    """Those that do not lie within an excluded stretch."""
    return [each for contig in inputs.annotations[genome].contigs for each in _on_contig(inputs, genome, contig)]


def known_genes(inputs: Inputs, genome: int) -> dict[str, ContigGenes]:
    """By contig, for those contigs that have a trusted gene."""
    skipped, excluded = inputs.annotations[genome].skipped_spans(), inputs.training_exclude.get(genome, {})
    unknown = {contig: skipped.get(contig, []) + excluded.get(contig, []) for contig in skipped | excluded}
    return organise_genes(trusted_transcripts(inputs, genome), unknown, partial(fetch_within, inputs.genomes[genome]))


def annotated_examples(inputs: Inputs, seed: int) -> list[Example]:
    known = {genome: known_genes(inputs, genome) for genome in inputs.annotations}
    contigs = [
        (inputs.genomes[genome], number, each[name])
        for genome, each in known.items()
        for number, name in enumerate(inputs.genomes[genome].names)
        if name in each
    ]
    bases = sum(int(genome.lengths[number]) - genes.unknown.bases for genome, number, genes in contigs)
    size = window_size(bases, sum(len(genes.genes) for _, _, genes in contigs))
    windows = [(*contig, *span) for contig in contigs for span in cut_windows(int(contig[0].lengths[contig[1]]), size)]
    examples, bases, gene_count = [], 0, 0
    for index in np.random.default_rng(seed).permutation(len(windows)):
        genome, number, genes, start, end = windows[index]
        example = label_piece(make_piece(genome.fetch(number, start, end), 0), genes, -start)
        if example.genes or np.diff(example.piece.stretches).sum() - example.unknown.bases > LEAST_KNOWN * (
            end - start
        ):
            examples.append(example)
            bases, gene_count = bases + end - start, gene_count + len(example.genes)
        if bases >= MOST_BASES or gene_count >= MOST_GENES:
            break
    return examples


def window_size(bases: int, genes: int) -> int:
    return int(np.clip(GENES_PER_WINDOW * bases / max(genes, 1), *WINDOW_RANGE))


def cut_windows(length: int, size: int) -> Iterator[tuple[int, int]]:
    count = max(1, round(length / size))
    return ((length * i // count, length * (i + 1) // count) for i in range(count))


def _on_contig(inputs: Inputs, genome: int, contig: str) -> list[Transcript]:
    excluded = inputs.training_exclude.get(genome, {}).get(contig, [])
    return [each for each in inputs.annotations[genome].transcripts(contig) if not is_inside(each, excluded)]


def is_inside(transcript: Transcript, spans: list[tuple[int, int]]) -> bool:
    start, end = transcript.cds[0][0], transcript.cds[-1][1]
    return clip_spans(spans, start, end) == [(start, end)]
