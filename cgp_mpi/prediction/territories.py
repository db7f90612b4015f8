"""Giving isoforms to genes, so that no two genes of a strand share a coding base."""

from bisect import bisect_right, insort
from collections.abc import Iterable

import numpy as np

from cgp_mpi.core.genes import Span

NO_GENE = -1


class Territories:
    """Which gene of one strand each coding base belongs to, and how deep each gene's transcripts lie."""

    def __init__(self, exons: np.ndarray, max_overlapping: int) -> None:
        """Transcripts must be made of these exons, whose ends cut the strand into cells."""
        positions = np.unique([exons["start"], exons["end"]]).tolist()
        self._cell = {position: cell for cell, position in enumerate(positions)}
        self._owner = [NO_GENE] * len(positions)
        self._starts: list[list[int]] = []  # of each gene's transcripts, sorted
        self._ends: list[list[int]] = []
        self._max_overlapping = max_overlapping

    def found_genes(self, representatives: Iterable[list[Span]]) -> range:
        """Start a gene with each transcript; return their numbers."""
        first = len(self._starts)
        for gene, cds in enumerate(representatives, first):
            self._starts.append([])
            self._ends.append([])
            self._claim(cds, gene)
        return range(first, len(self._starts))

    def admit(self, cds: list[Span], genes: range) -> int:
        """Add an isoform to the one of `genes` whose bases it shares, and return that gene's number.

        It is NO_GENE for one that touches no gene, would fuse two, or finds no room.
        """
        touched = {gene for start, end in cds for gene in self._owner[self._cell[start] : self._cell[end]]} - {NO_GENE}
        if len(touched) != 1 or (gene := touched.pop()) not in genes or self._is_full(gene, cds[0][0], cds[-1][1]):
            return NO_GENE
        self._claim(cds, gene)
        return gene

    def _is_full(self, gene: int, start: int, end: int) -> bool:
        starts, ends = self._starts[gene], self._ends[gene]
        rises = (max(start, each) for each in reversed(starts) if each < end)
        return any(bisect_right(starts, at) - bisect_right(ends, at) >= self._max_overlapping for at in rises)

    def _claim(self, cds: list[Span], gene: int) -> None:
        for start, end in cds:
            first, last = self._cell[start], self._cell[end]
            self._owner[first:last] = [gene] * (last - first)
        insort(self._starts[gene], cds[0][0])
        insort(self._ends[gene], cds[-1][1])
