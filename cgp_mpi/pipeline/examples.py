"""Reading training examples from the genomes: windows of annotated contigs, in random order."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from cgp_mpi.core.genes import Transcript
from cgp_mpi.core.spans import clip_spans
from cgp_mpi.core.tasks import RunTasks
from cgp_mpi.crf.strand import make_piece
from cgp_mpi.pipeline.evidence import fetch_within
from cgp_mpi.pipeline.inputs import Inputs
from cgp_mpi.training.examples import ContigGenes, Example, label_piece, organise_genes
from cgp_mpi.training.genes import FOLDS

GENES_PER_WINDOW = 12  # but fewer, if the genes would not fill a window for each fold
WINDOW_RANGE = (5_000, 400_000)  # bases
MOST_BASES = 120_000_000  # training reads a sample of windows with no more bases and no more genes than this
MOST_GENES = 6_000
CONTIG_SHARES = 32  # tasks that check the genes of one annotation
LEAST_KNOWN = 0.2  # share of a window without genes that must be known to be intergenic


class Window(NamedTuple):
    genome: int
    contig: int
    start: int
    end: int
    example: Example  # whose coordinates count from `start`


def trusted_transcripts(inputs: Inputs, genome: int, contigs: Iterable[str] | None = None) -> list[Transcript]:
    """Those that do not lie within an excluded stretch, on some contigs or on all."""
    store, excluded = inputs.annotations[genome], inputs.training_exclude.get(genome, {})
    transcripts = (each for contig in contigs or store.contigs for each in store.transcripts(contig))
    return [each for each in transcripts if not is_inside(each, excluded.get(each.contig, []))]


def known_genes(inputs: Inputs, genome: int, run: RunTasks) -> dict[str, ContigGenes]:
    """By contig, for those contigs that have a trusted gene."""
    contigs = list(inputs.annotations[genome].contigs)
    shares = [contigs[first::CONTIG_SHARES] for first in range(min(CONTIG_SHARES, len(contigs)))]
    known = run(partial(_known_genes_on, replace(inputs, plans=[]), genome), shares, "Checking trusted genes")
    return {name: genes for share in known for name, genes in share.items()}


def _known_genes_on(inputs: Inputs, genome: int, contigs: list[str]) -> dict[str, ContigGenes]:
    skipped, excluded = inputs.annotations[genome].skipped_spans(), inputs.training_exclude.get(genome, {})
    unknown = {contig: skipped.get(contig, []) + excluded.get(contig, []) for contig in contigs}
    fetch = partial(fetch_within, inputs.genomes[genome])
    return organise_genes(trusted_transcripts(inputs, genome, contigs), unknown, fetch)


def annotated_windows(inputs: Inputs, seed: int, run: RunTasks, most_genes: int = MOST_GENES) -> list[Window]:
    known = {genome: known_genes(inputs, genome, run) for genome in inputs.annotations}
    contigs = [
        (genome, number, each[name], int(inputs.genomes[genome].lengths[number]))
        for genome, each in known.items()
        for number, name in enumerate(inputs.genomes[genome].names)
        if name in each
    ]
    bases = sum(length - genes.unknown.within(0, length).bases for *_, genes, length in contigs)
    gene_count = sum(len(genes.genes) for *_, genes, _ in contigs)
    size = int(np.clip(GENES_PER_WINDOW * bases / max(gene_count, GENES_PER_WINDOW * FOLDS), *WINDOW_RANGE))
    places = [
        (genome, number, genes, span) for genome, number, genes, length in contigs for span in cut_windows(length, size)
    ]

    windows, bases, gene_count = [], 0, 0
    for index in np.random.default_rng(seed).permutation(len(places)):
        genome, number, genes, (start, end) = places[index]
        example = label_piece(make_piece(inputs.genomes[genome].fetch(number, start, end), 0), genes, -start)
        known_bases = np.diff(example.piece.stretches).sum() - example.unknown.bases
        if example.genes or known_bases > LEAST_KNOWN * (end - start):
            windows.append(Window(genome, number, start, end, example))
            bases, gene_count = bases + end - start, gene_count + len(example.genes)
        if bases >= MOST_BASES or gene_count >= most_genes:
            break
    return windows


def cut_windows(length: int, size: int) -> Iterator[tuple[int, int]]:
    count = max(1, round(length / size))
    return ((length * i // count, length * (i + 1) // count) for i in range(count))


def is_inside(transcript: Transcript, spans: list[tuple[int, int]]) -> bool:
    start, end = transcript.cds[0][0], transcript.cds[-1][1]
    return clip_spans(spans, start, end) == [(start, end)]
