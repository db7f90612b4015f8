"""Arithmetic on lists of intervals."""

from bisect import bisect_left
from collections.abc import Iterable

from cgp_mpi.core.genes import Span


def merge_spans(spans: Iterable[Span]) -> list[Span]:
    """The same bases as ascending spans that neither overlap nor touch."""
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return merged


def clip_spans(merged: list[Span], start: int, end: int) -> list[Span]:
    """The parts of merged spans that lie between `start` and `end`."""
    near = merged[max(0, bisect_left(merged, (start, start)) - 1) : bisect_left(merged, (end, end))]
    return [(max(low, start), min(high, end)) for low, high in near if high > start]
