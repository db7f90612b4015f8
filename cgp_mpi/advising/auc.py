"""The estimator: the area under the curve of precision against sensitivity."""

from collections.abc import Container, Hashable, Iterable
from itertools import groupby
from operator import itemgetter

Call = tuple[float, bool]  # a predicted transcript's confidence, and whether it is right


def judge(predicted: Iterable[tuple[float, Hashable]], reference: Container[Hashable]) -> list[Call]:
    """Judge structures, each with its confidence. Of several copies of one, only the most confident can be right."""
    seen, calls = set(), []
    for confidence, structure in sorted(predicted, key=itemgetter(0), reverse=True):
        calls.append((confidence, structure in reference and structure not in seen))
        seen.add(structure)
    return calls


def area_under_curve(calls: Iterable[Call], expected: int) -> float:
    """From 0 to 1: the sum, over falling thresholds of confidence, of precision times the rise in sensitivity.

    `expected` counts the reference's transcripts. Equal confidences pass a threshold together, so order never matters.
    """
    area, right, predicted = 0.0, 0, 0
    for _, tied in groupby(sorted(calls, reverse=True), key=itemgetter(0)):
        verdicts = [is_right for _, is_right in tied]
        right, predicted = right + sum(verdicts), predicted + len(verdicts)
        area += sum(verdicts) * right / predicted
    return area / max(expected, 1)
