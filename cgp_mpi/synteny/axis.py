"""One coordinate for every base of a clade.

Contigs follow each other on the axis, genome by genome, with at least CONTIG_SPACING empty positions between them.
So an interval is two numbers, and positions that are near each other lie on the same contig.
"""

from collections.abc import Hashable, Sequence
from functools import lru_cache
from typing import Protocol

import numpy as np

from cgp_mpi.core.intervals import first_rows, merge_intervals

CONTIG_SPACING = 1 << 20  # positions; every contig also starts at a multiple of it
FETCH_BRIDGE = 1024  # bases; reading this many needlessly is cheaper than a second read


class Contigs(Hashable, Protocol):
    """What this package needs of a genome."""

    @property
    def names(self) -> list[str]: ...

    @property
    def lengths(self) -> np.ndarray: ...

    def fetch(self, contig: int, start: int, end: int) -> np.ndarray: ...


class Axis:
    """The positions of a clade's contigs. Arrays are indexed by a contig's number in the whole clade."""

    def __init__(self, genomes: Sequence[Contigs]) -> None:
        self.genomes = genomes
        self.first_contig = np.cumsum([0, *(len(genome.lengths) for genome in genomes)])
        self.lengths = np.concatenate([genome.lengths for genome in genomes]).astype(np.int64)
        self.origins = np.append(0, np.cumsum(self.lengths // CONTIG_SPACING + 2) * CONTIG_SPACING)
        self.genome_origins = self.origins[self.first_contig]

    def position(self, genome: np.ndarray, contig: np.ndarray, offset: np.ndarray) -> np.ndarray:
        return self.origins[self.first_contig[genome] + contig] + offset

    def contig_at(self, positions: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.origins, positions, "right") - 1

    def genome_at(self, positions: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.genome_origins, positions, "right") - 1

    def locate(self, positions: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The inverse of `position`."""
        genome, contig = self.genome_at(positions), self.contig_at(positions)
        return genome, contig - self.first_contig[genome], positions - self.origins[contig]

    def gather(self, starts: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The base codes of many intervals, with few reads: a buffer, and where each interval starts in it."""
        read_starts, read_ends, read_of = merge_intervals(starts, ends, FETCH_BRIDGE)
        sizes = read_ends - read_starts
        offsets = first_rows(sizes)
        buffer = np.empty(sizes.sum(), np.uint8)
        reads = np.column_stack([*self.locate(read_starts), sizes, offsets])
        for genome, contig, start, size, offset in reads.tolist():
            buffer[offset : offset + size] = self.genomes[genome].fetch(contig, start, start + size)
        return buffer, (offsets - read_starts)[read_of] + starts


@lru_cache(maxsize=1)
def clade_axis(*genomes: Contigs) -> Axis:
    """The axis, built once: a clade can have millions of contigs."""
    return Axis(genomes)
