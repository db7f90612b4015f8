"""Annotations that list only some of a contig's genes. The others must not be learned as intergenic sequence."""

from functools import partial

import numpy as np

from cgp_mpi.core.dna import GeneticCode
from cgp_mpi.core.tasks import RunTasks
from cgp_mpi.crf.candidates import likely_exons
from cgp_mpi.crf.exons import exon_lengths
from cgp_mpi.crf.parameters import GeneModel
from cgp_mpi.crf.strand import read_strands
from cgp_mpi.training.counting import add_counts
from cgp_mpi.training.examples import Example
from cgp_mpi.training.genes import count_folds, generative_model
from cgp_mpi.training.spans import Spans

SURE, POSSIBLE = 0.8, 0.05  # posteriors of exons
PARTIAL_FROM = 0.3  # sure coding bases outside the known genes, for each inside; chance and repeats give fewer
SURVEYED = 40  # examples that decide
MARGIN = 300  # bases either side of a possible exon that become unknown too


def mask_omitted_genes(
    examples: list[Example], code: GeneticCode, shortest: int, run: RunTasks
) -> list[Example] | None:
    """The examples with likely unlisted genes as unknown sequence, or None if the annotation looks complete."""
    bounds, counts = count_folds(examples, run)
    model = generative_model(examples, bounds, add_counts(counts), run)
    survey = partial(_survey, model, code, shortest)
    surveys = run(survey, examples[:SURVEYED], "")
    inside, outside = np.sum([bases for bases, _ in surveys], axis=0)
    if outside <= PARTIAL_FROM * inside:
        return None
    surveys += run(survey, examples[SURVEYED:], "Looking for genes that the annotation lacks")
    return [example._replace(unknown=unknown) for example, (_, unknown) in zip(examples, surveys, strict=True)]


def _survey(model: GeneModel, code: GeneticCode, shortest: int, example: Example) -> tuple[list[int], Spans]:
    exons, posterior = likely_exons(example.piece, read_strands(example.piece, model.content), model, code, shortest)
    is_listed = example.extents.overlap(exons["start"], exons["end"])
    is_new = ~is_listed & ~example.unknown.overlap(exons["start"], exons["end"])
    bases = [int(exon_lengths(exons)[where & (posterior >= SURE)].sum()) for where in (is_listed, is_new)]
    new = exons[is_new & (posterior >= POSSIBLE)]
    spans = [*zip(*example.unknown, strict=True), *zip(new["start"] - MARGIN, new["end"] + MARGIN, strict=True)]
    return bases, Spans.merge(spans)
