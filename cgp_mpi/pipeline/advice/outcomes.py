"""How well one vector's genes agree with the reference, and whether that is better than another's."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from cgp_mpi.advising.auc import Call, area_under_curve
from cgp_mpi.advising.space import Vector
from cgp_mpi.core.genes import Span, Transcript
from cgp_mpi.evaluation.accuracy import Accuracy, Reference, total_accuracy

CLEAR_GAIN = 2.0  # standard errors, at least
LARGE_GAIN = 0.03  # of exon F1; missing such a gain costs more than a lucky choice does, so it needs only
LIKELY_GAIN = 1.5  # standard errors

Exon = tuple[int, str, int, Span]  # genome, contig, strand and place


class Outcome(NamedTuple):
    """On one block, or on several."""

    calls: list[Call]
    found: set[tuple[Exon, ...]]  # the transcripts that are right
    exons: dict[Exon, bool]  # whether each is right
    accuracy: Accuracy

    @property
    def auc(self) -> float:
        return area_under_curve(self.calls, self.accuracy.transcript.expected)


def judge_prediction(predicted: Sequence[Transcript], reference: Reference, genome: int) -> Outcome:
    judged = list(filter(reference.can_judge, predicted))
    calls, found, exons = [], set(), {}
    for transcript in judged:
        place = genome, transcript.contig, transcript.strand
        own = {(*place, span): reference.has_exon(transcript, span) for span in transcript.cds}
        exons.update(own)
        calls.append((transcript.posterior, reference.has(transcript)))
        if reference.has(transcript):
            found.add(tuple(own))
    return Outcome(calls, found, exons, reference.score(judged))


def total_outcome(outcomes: Sequence[Outcome]) -> Outcome:
    return Outcome(
        [call for outcome in outcomes for call in outcome.calls],
        {transcript for outcome in outcomes for transcript in outcome.found},
        {exon: is_right for outcome in outcomes for exon, is_right in outcome.exons.items()},
        total_accuracy(outcome.accuracy for outcome in outcomes),
    )


def choose_beyond_chance(outcomes: Mapping[Vector, Outcome], start: Vector) -> Vector:
    """The highest AUC among `start` and the vectors that are clearly better; exon F1 settles a near tie."""
    before = outcomes[start]
    luck = max(CLEAR_GAIN, math.sqrt(2 * math.log(len(outcomes))))  # what the luckiest of so many may reach
    large = before.accuracy.exon.f1 + LARGE_GAIN
    clear = {
        vector: each
        for vector, each in outcomes.items()
        if is_clearly_better(each, before, LIKELY_GAIN if each.accuracy.exon.f1 >= large else luck)
    }
    candidates = {start: before} | clear
    top = max(candidates.values(), key=lambda each: each.auc)
    tied = [vector for vector, each in candidates.items() if _ties(each, top) and each.auc >= before.auc]
    return max(tied, key=lambda vector: outcomes[vector].accuracy.exon.f1)


def _ties(outcome: Outcome, top: Outcome) -> bool:
    """Whether the AUC is within a standard error of the top's, going by the right transcripts that only one has."""
    return top.auc - outcome.auc <= top.auc / max(len(top.found), 1) * math.sqrt(len(top.found ^ outcome.found))


def is_clearly_better(after: Outcome, before: Outcome, margin: float) -> bool:
    """A sign test on the exons that only one of the two has, each weighted by what it does to exon F1.

    F1 = 2 right / (predicted + expected), so a right exon raises it in proportion to 2 - F1, and a wrong one by -F1.
    """
    f1 = before.accuracy.exon.f1
    changes = [
        sign * (2 * is_right - f1)
        for sign, own, other in ((1, after.exons, before.exons), (-1, before.exons, after.exons))
        for exon, is_right in own.items()
        if exon not in other
    ]
    return sum(changes) > margin * math.hypot(*changes)
