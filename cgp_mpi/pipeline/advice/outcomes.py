"""How well one vector's genes agree with the reference, and whether that is better than another's."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from cgp_mpi.advising.auc import Call, area_under_curve
from cgp_mpi.core.genes import Span, Transcript
from cgp_mpi.evaluation.accuracy import Accuracy, Reference, total_accuracy

CLEAR_GAIN = 2.0  # standard errors

Exon = tuple[int, str, int, Span]  # genome, contig, strand and place


class Outcome(NamedTuple):
    """On one block, or on several."""

    calls: list[Call]
    exons: dict[Exon, bool]  # whether each is right
    accuracy: Accuracy

    @property
    def auc(self) -> float:
        return area_under_curve(self.calls, self.accuracy.transcript.expected)


def judge_prediction(predicted: Sequence[Transcript], reference: Reference, genome: int) -> Outcome:
    judged = list(filter(reference.can_judge, predicted))
    exons = {
        (genome, each.contig, each.strand, exon): reference.has_exon(each, exon) for each in judged for exon in each.cds
    }
    return Outcome([(each.posterior, reference.has(each)) for each in judged], exons, reference.score(judged))


def total_outcome(outcomes: Sequence[Outcome]) -> Outcome:
    return Outcome(
        [call for outcome in outcomes for call in outcome.calls],
        {exon: is_right for outcome in outcomes for exon, is_right in outcome.exons.items()},
        total_accuracy(outcome.accuracy for outcome in outcomes),
    )


def is_clearly_better(after: Outcome, before: Outcome) -> bool:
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
    return sum(changes) > CLEAR_GAIN * math.hypot(*changes)
