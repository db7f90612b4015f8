"""Accuracy on lessons that a fit has not seen, and the decoding biases that make it highest."""

from typing import NamedTuple

import numpy as np

from cgp_mpi.crf.candidates import Scored
from cgp_mpi.crf.decoding import Biases, make_transcript, path_transcripts
from cgp_mpi.crf.network import apply_network
from cgp_mpi.crf.parameters import IntronWeights
from cgp_mpi.crf.paths import best_exons, exon_posteriors
from cgp_mpi.evaluation.accuracy import Accuracy, Reference, total_accuracy
from cgp_mpi.training.descent import Fit, Lesson, weigh
from cgp_mpi.training.examples import Example

BIAS_STEPS = (0.0, 0.25, 0.5, 0.75, 1.0), (0.0, 0.6, 1.2, 1.8)  # nats: for exons, for genes
SCALES = (1.0, 0.9, 0.8, 0.7, 0.6)
OFFSETS = (-0.3, 0.0, 0.3, 0.6, 0.9)  # nats for each exon


class HeldOut(NamedTuple):
    lesson: Lesson
    scored: Scored
    introns: IntronWeights
    reference: Reference

    def calibrated(self, scale: float, offset: float) -> "HeldOut":
        """With `offset` added to each exon, and all scores then multiplied by `scale`."""
        _, score, potential, _, closings = self.scored
        scored = self.scored._replace(
            score=scale * (score + offset), potential=scale * potential, closings=scale * closings
        )
        return self._replace(scored=scored, introns=self.introns.scaled(scale))


def hold_out(lesson: Lesson, fit: Fit) -> HeldOut:
    outputs = [apply_network(network, table) for network, table in zip(fit.networks, lesson.tables, strict=True)]
    return HeldOut(lesson, weigh(lesson, fit.introns, outputs), fit.introns, reference_of(lesson.example))


def reference_of(example: Example) -> Reference:
    transcripts = []
    for number, gene in enumerate(example.genes):
        for isoform in gene:
            transcripts.append(make_transcript(isoform.tolist(), ""))
            transcripts[-1].gene = str(number)
    unknown = list(zip(*example.unknown, strict=True))
    return Reference(transcripts, {"": unknown})


def held_out_accuracy(cases: list[HeldOut], biases: Biases, min_cds_length: int) -> Accuracy:
    parts = []
    for lesson, scored, introns, reference in cases:
        items = scored._replace(score=scored.score + biases.of(scored.exons)).items(lesson.graph, introns)
        path = scored.exons.take(best_exons(lesson.graph, items))
        parts.append(reference.score(path_transcripts(path, scored.stretches, min_cds_length, "")))
    return total_accuracy(parts)


def calibrate(cases: list[HeldOut]) -> tuple[float, float]:
    """The scale and offset whose exon posteriors have the least squared error. A margin leaves scores too sure."""

    def error(scale: float, offset: float) -> float:
        total = 0.0
        for lesson, scored, introns, _ in (case.calibrated(scale, offset) for case in cases):
            posterior = exon_posteriors(lesson.graph, scored.items(lesson.graph, introns))
            total += np.sum((posterior - (lesson.agreement > 0))[np.abs(lesson.agreement) == 1] ** 2)
        return total

    offset = min(OFFSETS, key=lambda offset: error(SCALES[len(SCALES) // 2], offset))
    return min(SCALES, key=lambda scale: error(scale, offset)), offset


def choose_biases(cases: list[HeldOut], min_cds_length: int) -> tuple[Biases, Accuracy]:
    """The biases with the highest sum of gene and exon F1."""
    grid = [Biases(exon, gene) for exon in BIAS_STEPS[0] for gene in BIAS_STEPS[1]]
    trials = [(biases, held_out_accuracy(cases, biases, min_cds_length)) for biases in grid]
    return max(trials, key=lambda trial: trial[1].gene.f1 + trial[1].exon.f1)
