"""Arithmetic on many half-open intervals at once, and on rows that come in runs."""

from collections.abc import Iterator, Mapping

import numpy as np


def expand_ranges(starts: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The concatenation of `range(start, start + count)` over both arrays."""
    counts = counts.astype(np.int64)
    return np.repeat(starts - first_rows(counts), counts) + np.arange(counts.sum())


def differs_from_previous(values: np.ndarray) -> np.ndarray:
    """True for the first of each run of equal values."""
    differs = np.ones(len(values), bool)
    differs[1:] = values[1:] != values[:-1]
    return differs


def owners(counts: np.ndarray) -> np.ndarray:
    """For runs of the given lengths, the run of each row."""
    return np.repeat(np.arange(len(counts)), counts)


def first_rows(counts: np.ndarray) -> np.ndarray:
    """For runs of the given lengths, the first row of each run."""
    return np.cumsum(counts, dtype=np.int64) - counts


def runs(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first row and the length of each run of equal values."""
    firsts = np.flatnonzero(differs_from_previous(values))
    return firsts, np.diff(firsts, append=len(values))


def rows_by_value(values: np.ndarray) -> list[np.ndarray]:
    """The rows that have each distinct value, from the lowest value up."""
    order = np.argsort(values, kind="stable")
    return np.split(order, runs(values[order])[0])[1:]


def split_rows(columns: Mapping[str, np.ndarray]) -> Iterator[tuple[int, dict[str, slice]]]:
    """Each number that is in any of some sorted columns, with its rows in every one."""
    for number in np.unique(np.concatenate([column[runs(column)[0]] for column in columns.values()])).tolist():
        yield number, {name: slice(*column.searchsorted([number, number + 1])) for name, column in columns.items()}


def merge_intervals(starts: np.ndarray, ends: np.ndarray, bridge: int = 0) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Join intervals at most `bridge` apart: the sorted starts and ends, and the joined interval of each input."""
    order = np.argsort(starts, kind="stable")
    starts, reach = starts[order], np.maximum.accumulate(ends[order])
    opens = np.ones(len(order), bool)
    opens[1:] = starts[1:] > reach[:-1] + bridge
    merged_of = np.empty_like(order)
    merged_of[order] = np.cumsum(opens) - 1
    return starts[opens], reach[np.roll(opens, -1)], merged_of


def overlapping_pairs(
    starts: np.ndarray, ends: np.ndarray, sorted_starts: np.ndarray, sorted_ends: np.ndarray, reach: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Indices of each query and each interval that overlap. `reach` is the running maximum of `sorted_ends`."""
    first = np.searchsorted(reach, starts, "right")
    counts = np.maximum(np.searchsorted(sorted_starts, ends) - first, 0)
    query, hit = owners(counts), expand_ranges(first, counts)
    overlaps = sorted_ends[hit] > starts[query]
    return query[overlaps], hit[overlaps]


def split_evenly(starts: np.ndarray, ends: np.ndarray, limit: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Cut intervals into equal parts of at most `limit`: their starts and ends, and the interval of each."""
    counts = -((starts - ends) // limit)
    source = owners(counts)
    part = expand_ranges(np.zeros_like(counts), counts)
    origin, size, count = starts[source], (ends - starts)[source], counts[source]
    return origin + size * part // count, origin + size * (part + 1) // count, source


def best_of_each(groups: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The index of the heaviest member of each group; the first among equals."""
    order = np.lexsort((-weights, groups))
    return order[differs_from_previous(groups[order])]
