"""One strand of a piece of sequence, read 5' to 3', with prefix sums of its content.

The reverse strand is the same structure built from the reverse complement, so no scoring code
knows about strands.
"""

from typing import NamedTuple

import numpy as np

from cgp_mpi.core.accelerate import kernel, subroutine
from cgp_mpi.core.dna import BASE_BITS, UNKNOWN, A, C, G, T, reverse_complement
from cgp_mpi.crf.parameters import CONTENT_SCALE, CONTENT_WORD, Content

MIN_GAP = 10  # a run of this many unknown bases is an assembly gap, which no gene crosses
GC_STEP = 64  # bases that share one GC class
KNOWN_SHIFT = 24  # in `Strand.words`, the count of known bases lies above the word

INTRON = 3  # column of `Strand.content`, after the three frames
GC, CPG, T_MINUS_A, MASKED_BASES = range(4)  # columns of `Strand.counts`


class Piece(NamedTuple):
    """A part of a region's sequence that is scored at once."""

    sequence: np.ndarray  # uint8 base codes
    offset: int  # of the first base, in the region's coordinates, which everything outside a Strand uses
    stretches: np.ndarray  # int64[n, 2]: the intervals between gaps


class Strand(NamedTuple):
    """Positions count from the strand's own 5' end. Frame f has its codons at f, f + 3, and so on."""

    sequence: np.ndarray
    reverse: bool
    origin: int  # region coordinate of position 0
    stretches: np.ndarray
    words: np.ndarray  # uint32[n]: the 12 bases that end here, and how many of the last are known
    gc_class: np.ndarray  # uint8[n]
    content: np.ndarray  # int32[n + 1, 4]: prefix sums for each frame and for INTRON, times CONTENT_SCALE
    counts: np.ndarray  # int32[n + 1, 4]: prefix sums


def make_piece(sequence: np.ndarray, offset: int) -> Piece:
    unknown = np.concatenate([[False], sequence & BASE_BITS >= UNKNOWN, [False]])
    runs = np.flatnonzero(unknown[1:] != unknown[:-1]).reshape(-1, 2)
    gaps = runs[(runs[:, 1] - runs[:, 0] >= MIN_GAP) | (runs[:, 0] == 0) | (runs[:, 1] == len(sequence))]
    stretches = np.concatenate([[0], gaps.ravel(), [len(sequence)]]).reshape(-1, 2)
    return Piece(sequence, offset, stretches[stretches[:, 1] > stretches[:, 0]] + offset)


def read_strand(piece: Piece, reverse: bool, content: Content) -> Strand:
    size = len(piece.sequence)
    origin = int(piece.offset + size * reverse)
    strand = Strand(
        reverse_complement(piece.sequence) if reverse else piece.sequence.copy(),
        reverse,
        origin,
        np.ascontiguousarray(origin - piece.stretches[::-1, ::-1] if reverse else piece.stretches - origin),
        np.empty(size, np.uint32),
        np.zeros(size, np.uint8),
        np.empty((size + 1, 4), np.int32),
        np.empty((size + 1, 4), np.int32),
    )
    _count_bases(strand.sequence, strand.words, strand.counts)
    _classify(strand.stretches, strand.counts, content.gc_bounds, int(content.gc_window), strand.gc_class)
    _sum_content(strand.words, strand.gc_class, content.table, strand.content)
    return strand


def read_strands(piece: Piece, content: Content) -> tuple[Strand, Strand]:
    return read_strand(piece, False, content), read_strand(piece, True, content)


def on_strand(strand: Strand, coordinates: np.ndarray) -> np.ndarray:
    """Strand positions of boundaries between bases given in region coordinates."""
    return strand.origin - coordinates if strand.reverse else coordinates - strand.origin


def intron_features(strand: Strand, coordinates: np.ndarray) -> np.ndarray:
    """Running sums, rising with the region's coordinates, of what `IntronWeights.per_base` weighs."""
    at = on_strand(strand, coordinates)
    counts = strand.counts.take(at, axis=0)
    odds = strand.content[at, INTRON] / CONTENT_SCALE
    sums = np.stack([at, odds, counts[:, GC] - at / 2, counts[:, CPG], counts[:, T_MINUS_A]], axis=1)
    return -sums if strand.reverse else sums


@subroutine
def stretch_around(stretches: np.ndarray, position: int) -> tuple[int, int]:
    """The last stretch that starts at or before `position`."""
    low, high = 0, len(stretches)
    while high - low > 1:
        middle = (low + high) // 2
        if stretches[middle, 0] <= position:
            low = middle
        else:
            high = middle
    return stretches[low, 0], stretches[low, 1]


@subroutine
def word_at(words: np.ndarray, last: int, length: int) -> int:
    """The `length` bases that end at `last`, the first most significant; -1 if any is unknown."""
    word = np.int64(words[np.uint64(last)])
    return word & ((1 << 2 * length) - 1) if word >> KNOWN_SHIFT >= length else -1  # type: ignore[return-value]


@kernel
def _count_bases(sequence: np.ndarray, words: np.ndarray, counts: np.ndarray) -> None:
    word = known = gc = cpg = skew = masked = 0
    previous = UNKNOWN
    for column in range(4):
        counts[0, column] = 0
    after = counts[1:]
    for i in range(len(sequence)):
        base = sequence[i] & BASE_BITS
        word = (word << 2 | base & 3) & ((1 << KNOWN_SHIFT) - 1)
        known = min(known + 1, 127) * (base < UNKNOWN)
        words[i] = word | known << KNOWN_SHIFT
        gc += (base == C) | (base == G)
        cpg += (previous == C) & (base == G)
        skew += int(base == T) - int(base == A)
        masked += sequence[i] > BASE_BITS
        after[i, GC], after[i, CPG], after[i, T_MINUS_A], after[i, MASKED_BASES] = gc, cpg, skew, masked
        previous = base


@kernel
def _classify(stretches: np.ndarray, counts: np.ndarray, bounds: np.ndarray, window: int, gc_class: np.ndarray) -> None:
    for k in range(len(stretches)):
        low, high = stretches[k, 0], stretches[k, 1]
        for block in range(low, high, GC_STEP):
            start = max(low, min(block + (GC_STEP - window) // 2, high - window))
            end = min(high, start + window)
            fraction = (counts[end, GC] - counts[start, GC]) / (end - start)
            rank = 0
            for bound in bounds:
                rank += fraction >= bound
            for i in range(block, min(block + GC_STEP, high)):
                gc_class[np.uint64(i)] = rank


@kernel
def _sum_content(words: np.ndarray, gc_class: np.ndarray, table: np.ndarray, content: np.ndarray) -> None:
    """`first` is the sum of the frame in which the current base is first in its codon, and so on."""
    first = second = third = intron = 0
    first_frame, second_frame, third_frame = np.uint64(0), np.uint64(2), np.uint64(1)
    for column in range(4):
        content[0, column] = 0
    after = content[1:]
    for i in range(len(words)):
        word = word_at(words, i, CONTENT_WORD)
        if word >= 0:
            rank, row = gc_class[i], np.uint64(word)
            first += table[rank, row, 0]
            second += table[rank, row, 1]
            third += table[rank, row, 2]
            intron += table[rank, row, INTRON]
        after[i, first_frame], after[i, second_frame], after[i, third_frame] = first, second, third
        after[i, INTRON] = intron
        first, second, third = third, first, second
        first_frame, second_frame, third_frame = third_frame, first_frame, second_frame
