"""Matching a PROSITE pattern at all positions of many proteins at once, without backtracking.

A set of positions is the bits of one large integer. Going through the elements backwards gives the
positions from which the rest of the pattern matches; going forwards again, each element then takes
as much as still leaves a match. Time is linear in residues and in elements, and logarithmic in repeats.
"""

from collections.abc import Iterable
from functools import reduce
from operator import or_
from typing import NamedTuple

import numpy as np

from cgp_mpi.core.intervals import first_rows
from cgp_mpi.results.motif.prosite import ANY, Element, Prosite

_SEPARATOR = "\n"


class Matches(NamedTuple):
    """Sorted by protein and start; residues are 0-based and half-open."""

    protein: np.ndarray
    start: np.ndarray
    end: np.ndarray


class _Text:
    """Proteins in a row, each followed by a separator."""

    def __init__(self, proteins: list[bytes]) -> None:
        self.letters = np.frombuffer(_SEPARATOR.encode().join([*proteins, b""]), np.uint8)
        self.offsets = first_rows(np.array([len(protein) + 1 for protein in proteins], np.int64))
        self._positions: dict[str, int] = {}
        self.everywhere = (1 << len(self.letters)) - 1
        self.ends = self._positions_of(_SEPARATOR)
        self.starts = (self.ends << 1 | 1) & self.everywhere

    def holding(self, residues: frozenset[str]) -> int:
        if 2 * len(residues) > len(ANY):
            return self.everywhere ^ self.ends ^ self._any_of(ANY - residues)
        return self._any_of(residues)

    def listed(self, positions: int) -> np.ndarray:
        packed = np.frombuffer(positions.to_bytes(len(self.letters) // 8 + 1, "little"), np.uint8)
        return np.flatnonzero(np.unpackbits(packed, bitorder="little").view(bool))

    def protein_at(self, positions: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.offsets, positions, "right") - 1

    def _any_of(self, letters: Iterable[str]) -> int:
        return reduce(or_, map(self._positions_of, letters), 0)

    def _positions_of(self, letter: str) -> int:
        if letter not in self._positions:
            packed = np.packbits(self.letters == ord(letter), bitorder="little")
            self._positions[letter] = int.from_bytes(packed.tobytes(), "little")
        return self._positions[letter]


def scan(pattern: Prosite, proteins: list[bytes]) -> Matches:
    """The greedy match from every start, except those inside an earlier match, as ScanProsite reports them."""
    text = _Text(proteins)
    hits = np.unique(text.protein_at(text.listed(_match_backwards(pattern, text)[0])))
    text = _Text([proteins[hit] for hit in hits.tolist()])
    possible, rests = _match_backwards(pattern, text)
    starts = ends = text.listed(possible)
    for index, element in enumerate(pattern.elements):
        ends = _take_most(element, ends, rests[index], text) if index in rests else ends + element.most
    keep = ends > starts
    keep[1:] &= ends[1:] > np.maximum.accumulate(ends)[:-1]
    protein = text.protein_at(starts[keep])
    return Matches(hits[protein], starts[keep] - text.offsets[protein], ends[keep] - text.offsets[protein])


def _match_backwards(pattern: Prosite, text: _Text) -> tuple[int, dict[int, int]]:
    """Where matches start, and for each element of variable length, where the rest can match after it."""
    possible = text.ends if pattern.at_end else text.everywhere
    rests = {}
    for index, element in reversed(list(enumerate(pattern.elements))):
        if element.fewest < element.most or element.or_terminus:
            rests[index] = possible
        skipped = possible & {"<": text.starts, ">": text.ends, "": 0}[element.or_terminus]
        allowed = text.holding(element.residues)
        possible = _after_up_to(element.most - element.fewest, allowed, possible)
        possible = _after_exactly(element.fewest, allowed, possible) | skipped
    return possible & text.starts if pattern.at_start else possible, rests


def _after_exactly(count: int, allowed: int, targets: int) -> int:
    """The positions from which `count` allowed residues lead to a target."""
    width = 1  # `allowed` marks the starts of runs of this many
    while count:
        if count & 1:
            targets = allowed & targets >> width
        allowed &= allowed >> width
        count, width = count >> 1, 2 * width
    return targets


def _after_up_to(count: int, allowed: int, targets: int) -> int:
    """The positions from which 0 to `count` allowed residues lead to a target."""
    run, width = allowed, 1
    while width <= count and run:
        targets |= run & targets >> width
        run &= run >> width
        count, width = count - width, 2 * width
    return targets | _after_exactly(count, allowed, targets) if count < width else targets


def _take_most(element: Element, positions: np.ndarray, rest: int, text: _Text) -> np.ndarray:
    """From each position, the furthest that the element reaches where the rest of the pattern matches."""
    barriers = text.listed(text.everywhere ^ text.holding(element.residues))
    furthest = np.minimum(positions + element.most, barriers[np.searchsorted(barriers, positions)])
    targets = text.listed(rest)
    return targets[np.searchsorted(targets, furthest, "right") - 1]
