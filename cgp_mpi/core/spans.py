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


def oriented(spans: list[Span], strand: int) -> list[Span]:
    """Ascending spans with their coordinates times the strand, so that they rise from 5' to 3'; and back."""
    return spans if strand > 0 else [(-end, -start) for start, end in reversed(spans)]


def clip_spans(merged: list[Span], start: int, end: int) -> list[Span]:
    """The parts of merged spans that lie between `start` and `end`."""
    near = merged[max(0, bisect_left(merged, (start, start)) - 1) : bisect_left(merged, (end, end))]
    return [(max(low, start), min(high, end)) for low, high in near if high > start]
