"""The sequence beyond one end of a CDS, read outwards, so that the same code serves both ends and strands."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from cgp_mpi.core.dna import BASE_BITS, UNKNOWN, reverse_complement
from cgp_mpi.core.genes import Span, Transcript

Fetch = Callable[[str, int, int], np.ndarray]  # contig, start, end; like a slice, it stops at the contig's end
FIVE, THREE = "five", "three"
MARGIN = 256  # bases of context on either side of `Flank.bases`


class Flank(NamedTuple):
    """Distances count from the CDS's end. A 5' flank is thus read on the gene's opposite strand."""

    contig: str
    boundary: int
    direction: int  # +1 where coordinates rise away from the CDS

    @staticmethod
    def of(transcript: Transcript, side: str) -> "Flank":
        direction = transcript.strand if side == THREE else -transcript.strand
        return Flank(transcript.contig, transcript.cds[-1][1] if direction > 0 else transcript.cds[0][0], direction)

    def to_contig(self, near: int, far: int) -> Span:
        low, high = sorted(self.boundary + self.direction * distance for distance in (near, far))
        return low, high

    def from_contig(self, spans: list[Span]) -> list[Span]:
        """Outwards; spans within the CDS get negative distances."""
        distances = [sorted(self.direction * (place - self.boundary) for place in span) for span in spans]
        return sorted((near, far) for near, far in distances)

    def bases(self, fetch: Fetch, near: int, far: int) -> np.ndarray:
        """From `near - MARGIN` to `far + MARGIN`, unmasked; UNKNOWN outside the contig."""
        start, end = self.to_contig(near - MARGIN, far + MARGIN)
        found = fetch(self.contig, max(start, 0), end) & BASE_BITS
        bases = np.full(end - start, UNKNOWN, np.uint8)
        bases[max(-start, 0) :][: len(found)] = found
        return bases if self.direction > 0 else reverse_complement(bases)


def words(bases: np.ndarray, length: int) -> np.ndarray:
    """The word that starts at each base, in base 4; 4**length for one that is unknown or incomplete."""
    count = len(bases) - length + 1
    result = np.full(len(bases), 4**length)
    value, is_unknown = np.zeros(count, np.int32), np.zeros(count, bool)
    for offset in range(length):
        value = 4 * value + bases[offset : offset + count]
        is_unknown |= bases[offset : offset + count] >= UNKNOWN
    np.copyto(result[:count], value, where=~is_unknown)
    return result
