"""A growing collection that is searched by interval."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Generic, TypeVar

from cgp_mpi.core.genes import Span

BIN_BASES = 10_000

Item = TypeVar("Item")


class Nearby(Generic[Item]):
    """Items on one contig, in the order in which they were first added."""

    def __init__(self) -> None:
        self._numbers: dict[int, int] = {}  # by the item's identity
        self._entries: dict[int, tuple[Span, Item]] = {}
        self._bins: dict[int, set[int]] = defaultdict(set)

    def add(self, span: Span, item: Item) -> None:
        """Add an item, or give one that is there a new span."""
        number = self._numbers.setdefault(id(item), len(self._numbers))
        self._entries[number] = span, item
        for each in _bins(span):
            self._bins[each].add(number)

    def overlapping(self, span: Span) -> list[Item]:
        entries = (self._entries[number] for number in sorted(set().union(*(self._bins[each] for each in _bins(span)))))
        return [item for (start, end), item in entries if start < span[1] and span[0] < end]

    def __iter__(self) -> Iterator[Item]:
        return (item for _, item in self._entries.values())


def _bins(span: Span) -> range:
    return range(span[0] // BIN_BASES, span[1] // BIN_BASES + 1)
