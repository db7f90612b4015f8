"""Accuracy on lessons that a fit has not seen, and the decoding biases that make it highest."""

from functools import partial
from typing import NamedTuple

import numpy as np

from cgp_mpi.core.tasks import RunTasks
from cgp_mpi.crf.candidates import Scored
from cgp_mpi.crf.decoding import Biases, make_transcript, path_transcripts
from cgp_mpi.crf.network import apply_network
from cgp_mpi.crf.parameters import IntronWeights
from cgp_mpi.crf.paths import best_exons, exon_posteriors
from cgp_mpi.evaluation.accuracy import Accuracy, Reference, total_accuracy
from cgp_mpi.training.descent import Fit, Lesson, weigh
from cgp_mpi.training.examples import Example
from cgp_mpi.training.shelf import Shelved

BIAS_STEPS = (0.0, 0.25, 0.5, 0.75, 1.0), (0.0, 0.6, 1.2, 1.8)  # nats: for exons, for genes
SCALES = (1.0, 0.9, 0.8, 0.7, 0.6)
OFFSETS = (-0.3, 0.0, 0.3, 0.6, 0.9)  # nats for each exon


class HeldOut(NamedTuple):
    """Lessons, each with the number of the fit that has not seen it."""

    cases: list[tuple[Shelved, int]]
    fits: list[Fit]


class Tempering(NamedTuple):
    """`offset` is added to each exon, and all scores are then multiplied by `scale`."""

    scale: float
    offset: float

    def apply(self, scored: Scored, introns: IntronWeights) -> tuple[Scored, IntronWeights]:
        scale, (_, score, potential, _, closings) = self.scale, scored
        scored = scored._replace(
            score=scale * (score + self.offset), potential=scale * potential, closings=scale * closings
        )
        return scored, introns.scaled(scale)


def reference_of(example: Example) -> Reference:
    transcripts = []
    for number, gene in enumerate(example.genes):
        for isoform in gene:
            transcripts.append(make_transcript(isoform.tolist(), ""))
            transcripts[-1].gene = str(number)
    unknown = list(zip(*example.unknown, strict=True))
    return Reference(transcripts, {"": unknown})


def calibrate(held_out: HeldOut, run: RunTasks) -> Tempering:
    """The tempering whose exon posteriors have the least squared error. A margin leaves scores too sure."""

    def best(trials: list[Tempering]) -> Tempering:
        errors = run(partial(_squared_errors, held_out.fits, trials), held_out.cases)
        return trials[np.argmin(np.sum(errors, axis=0))]

    offset = best([Tempering(SCALES[len(SCALES) // 2], offset) for offset in OFFSETS]).offset
    return best([Tempering(scale, offset) for scale in SCALES])


def choose_biases(
    held_out: HeldOut, tempering: Tempering, min_cds_length: int, run: RunTasks
) -> tuple[Biases, Accuracy]:
    """The biases with the highest sum of gene and exon F1."""
    grid = [Biases(exon, gene) for exon in BIAS_STEPS[0] for gene in BIAS_STEPS[1]]
    parts = run(partial(_accuracies, held_out.fits, tempering, grid, min_cds_length), held_out.cases, "Choosing biases")
    trials = [(biases, total_accuracy([part[number] for part in parts])) for number, biases in enumerate(grid)]
    return max(trials, key=lambda trial: trial[1].gene.f1 + trial[1].exon.f1)


def _score(fits: list[Fit], case: tuple[Shelved, int]) -> tuple[Lesson, Scored, IntronWeights]:
    lesson, fit = case[0].load(), fits[case[1]]
    outputs = [apply_network(network, table) for network, table in zip(fit.networks, lesson.tables, strict=True)]
    return lesson, weigh(lesson, fit.introns, outputs), fit.introns


def _squared_errors(fits: list[Fit], trials: list[Tempering], case: tuple[Shelved, int]) -> list[float]:
    lesson, raw_scores, raw_introns = _score(fits, case)
    errors = []
    for scored, introns in (trial.apply(raw_scores, raw_introns) for trial in trials):
        posterior = exon_posteriors(lesson.graph, scored.items(lesson.graph, introns))
        errors.append(np.sum((posterior - (lesson.agreement > 0))[np.abs(lesson.agreement) == 1] ** 2))
    return errors


def _accuracies(
    fits: list[Fit], tempering: Tempering, grid: list[Biases], min_cds_length: int, case: tuple[Shelved, int]
) -> list[Accuracy]:
    lesson, scored, introns = _score(fits, case)
    (scored, introns), reference = tempering.apply(scored, introns), reference_of(lesson.example)
    accuracies = []
    for biases in grid:
        items = scored._replace(score=scored.score + biases.of(scored.exons)).items(lesson.graph, introns)
        path = scored.exons.take(best_exons(lesson.graph, items))
        accuracies.append(reference.score(path_transcripts(path, scored.stretches, min_cds_length, "")))
    return accuracies
