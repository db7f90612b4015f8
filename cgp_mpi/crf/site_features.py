"""What a site's network sees: its bases, the sequence around it at several scales, and rival sites."""

import numpy as np

from cgp_mpi.core.accelerate import kernel, subroutine
from cgp_mpi.core.dna import ATG, BASE_BITS, UNKNOWN, A, G, T
from cgp_mpi.crf.parameters import ACCEPTOR, DONOR, ZONE_WORD, Motifs
from cgp_mpi.crf.sites import motif_score
from cgp_mpi.crf.strand import CPG, INTRON, T_MINUS_A, Strand, stretch_around, word_at
from cgp_mpi.crf.windows import WIDE, best_frame_odds, content_odds, gc_excess, window_sum

# Offsets from the site, in bases, by kind: stop, donor, start, acceptor.
WINDOW = 28  # bases that the network sees one by one
WINDOW_START = np.array([-12, -10, -15, -24])
ZONES = np.array([[[-50, -4], [5, 90]], [[-45, -3], [10, 60]], [[-60, -4], [8, 75]], [[-42, -4], [6, 48]]])
CONTEXT_BORDERS = np.array([-4000, -1200, -400, -120, -30, 0, 30, 120, 400, 1200, 4000])
RIVAL_REACH = 110  # bases either side

# Where each group of features starts.
CONTEXT = 4 * WINDOW
ZONE = CONTEXT + 5 * (len(CONTEXT_BORDERS) - 1)
RIVALS = ZONE + 6
OWN = RIVALS + 7
SITE_FEATURES = OWN + 3


def describe_sites(
    strand: Strand, motifs: Motifs, zones: np.ndarray, kind: int, positions: np.ndarray, out: np.ndarray
) -> None:
    """Fill a row of zeros for each site."""
    _describe(strand, motifs, zones[kind], kind, positions, np.empty((2, 2 * RIVAL_REACH + 1), np.int64), out)


@subroutine
def _add_context(strand: Strand, position: int, low: int, high: int, row: np.ndarray) -> None:
    for k in range(len(CONTEXT_BORDERS) - 1):
        start, end, n = position + CONTEXT_BORDERS[k], position + CONTEXT_BORDERS[k + 1], CONTEXT + 5 * k
        row[n] = gc_excess(strand.counts, start, end, low, high)
        row[n + 1] = np.sqrt(np.float32(window_sum(strand.counts, CPG, start, end, low, high)))
        row[n + 2] = window_sum(strand.counts, T_MINUS_A, start, end, low, high)
        row[n + 3] = content_odds(strand.content, INTRON, start, end, low, high)
        row[n + 4] = best_frame_odds(strand.content, start, end, low, high)


@subroutine
def _zone_odds(words: np.ndarray, table: np.ndarray, start: int, end: int) -> tuple[float, float, int]:
    """The sum of the words' log-odds, and the best word's with its place: a branch point, say."""
    total, best, best_at = np.float32(0), np.float32(0), start
    for at in range(start, end):
        word = word_at(words, at, ZONE_WORD)
        odds = table[np.uint64(word)] if word >= 0 else np.float32(0)
        total, best, best_at = total + odds, max(best, odds), at if odds > best else best_at
    return float(total), float(best), best_at


@subroutine
def _add_rivals(
    strand: Strand, motifs: Motifs, position: int, low: int, high: int, found: np.ndarray, row: np.ndarray
) -> None:
    """Before and after the site: the best acceptor, the best donor and the ATGs. Then the way back to an AG."""
    acceptors = donors = starts = starts_after = 0
    for at in range(max(position - RIVAL_REACH, low + 3), min(position + RIVAL_REACH, high - 3)):
        word = word_at(strand.words, at + 1, 4) if at != position else -1
        found[0, np.uint64(acceptors)] = found[1, np.uint64(donors)] = at
        acceptors, donors = acceptors + (word >> 4 == 4 * A + G), donors + (word & 15 == 4 * G + T)
        starts, starts_after = starts + (word & 63 == ATG), starts_after + ((word & 63 == ATG) & (at > position))
    clear = RIVAL_REACH
    for which in range(2):
        for at in found[which, : donors if which else acceptors]:
            n = RIVALS + 2 * which + (at > position)
            row[n] = max(row[n], motif_score(strand, motifs, DONOR if which else ACCEPTOR, at, low, high))
            clear = position - at if at < position and not which else clear
    row[RIVALS + 4], row[RIVALS + 5], row[RIVALS + 6] = starts - starts_after, starts_after, np.sqrt(min(clear, 50))


@kernel
def _describe(
    strand: Strand,
    motifs: Motifs,
    zones: np.ndarray,
    kind: int,
    positions: np.ndarray,
    found: np.ndarray,
    out: np.ndarray,
) -> None:
    for i in range(len(positions)):
        position, row = positions[i], out[i]
        low, high = stretch_around(strand.stretches, position)
        first = position + WINDOW_START[kind]
        for at in range(max(first, low), min(first + WINDOW, high)):
            base = strand.sequence[np.uint64(at)] & BASE_BITS
            row[np.uint64(4 * (at - first) + (base & 3))] = base < UNKNOWN
        _add_context(strand, position, low, high, row)
        for side in range(2):
            start, end = position + ZONES[kind, side, 0], position + ZONES[kind, side, 1]
            total, best, at = _zone_odds(strand.words, zones[side], max(start, low), min(end, high))
            row[ZONE + 3 * side], row[ZONE + 3 * side + 1], row[ZONE + 3 * side + 2] = total, best, at - position
        _add_rivals(strand, motifs, position, low, high, found, row)
        row[OWN] = max(motif_score(strand, motifs, kind, position, low, high), motifs.floor[kind])
        row[OWN + 1] = gc_excess(strand.counts, position - WIDE, position + WIDE, low, high)
        row[OWN + 2] = position in (low, high)
