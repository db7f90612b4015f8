"""Start and stop codons, donors and acceptors on one strand, scored by their motifs."""

from typing import NamedTuple

import numpy as np

from cgp_mpi.core.accelerate import kernel, subroutine
from cgp_mpi.core.dna import ATG, UNKNOWN, A, C, G, T
from cgp_mpi.crf.parameters import ACCEPTOR, DONOR, SITE_KINDS, START, STOP, Motifs
from cgp_mpi.crf.strand import KNOWN_SHIFT, Strand, stretch_around, word_at

IMPOSSIBLE = -1e30  # a score that no path takes; finite, so that sums of it stay numbers


class Sites(NamedTuple):
    """Sorted by position, then kind. Each stretch opens with an acceptor and closes with a donor.

    Those two let exons run off its ends. A codon that is mostly unknown closes its frame, as a stop
    whose score is IMPOSSIBLE.
    """

    key: np.ndarray  # int64: position * SITE_KINDS + kind
    score: np.ndarray  # float64


@subroutine
def has_consensus(words: np.ndarray, is_stop: np.ndarray, kind: int, position: int) -> bool:
    """Whether the site is at ATG, after a stop codon, at GT or GC, or after AG."""
    length = 2 if kind in (DONOR, ACCEPTOR) else 3
    last = position + length - 1 if kind in (DONOR, START) else position - 1
    word = word_at(words, last, length) if 0 <= last < len(words) else -1
    if kind == STOP:
        return word >= 0 and is_stop[word]
    if kind == DONOR:
        return word == 4 * G + T or word == 4 * G + C
    return word == (ATG if kind == START else 4 * A + G)


@subroutine
def motif_score(strand: Strand, motifs: Motifs, kind: int, position: int, low: int, high: int) -> float:
    """A site's log-odds within the stretch from `low` to `high`; words outside it count nothing."""
    if position == (high if kind == DONOR else low) and kind in (DONOR, ACCEPTOR):
        return motifs.floor[kind]
    rank = strand.gc_class[min(position, high - 1)]
    score = 0.0
    for term in range(np.uint64(motifs.first_term[kind]), np.uint64(motifs.first_term[kind + 1])):
        last = position + motifs.last_base[term]
        if low <= last < high:
            word = word_at(strand.words, last, motifs.word_length[term])
            if word >= 0:
                score += motifs.table[rank, np.uint64(motifs.table_start[term] + word)]
    return score


def _kinds_by_word(is_stop: np.ndarray) -> np.ndarray:
    """For each word of three bases either side of a position, a bit for each kind of site that may lie there."""
    before, after = np.divmod(np.arange(4096), 64)
    is_donor = (after >> 2 == 4 * G + T) | (after >> 2 == 4 * G + C)
    bits = (
        is_stop[before] << STOP | is_donor << DONOR | (after == ATG) << START | (before & 15 == 4 * A + G) << ACCEPTOR
    )
    return bits.astype(np.uint8)


def consensus_keys(strand: Strand, is_stop: np.ndarray) -> np.ndarray:
    """Keys of all sites that have their consensus, of unknown codons and of the stretches' ends."""
    keys = np.empty(2 * len(strand.words) + 8, np.int64)
    return keys[: _scan(strand, is_stop, _kinds_by_word(is_stop), keys)]


def find_sites(strand: Strand, motifs: Motifs, is_stop: np.ndarray, supported: Sites) -> Sites:
    """The sites that reach their floor, and the supported splice sites whatever their bases."""
    keys = consensus_keys(strand, is_stop)
    extra = supported.key[(supported.key % SITE_KINDS == DONOR) | (supported.key % SITE_KINDS == ACCEPTOR)]
    if len(extra):
        keys = np.union1d(keys, extra)
    scores = np.empty(len(keys))
    _score_sites(strand, motifs, keys, scores)
    floor = motifs.floor[keys % SITE_KINDS]
    keep = (scores >= floor) | (keys % SITE_KINDS == STOP)
    if len(supported.key):
        keep |= np.isin(keys, supported.key)
    kept = np.flatnonzero(keep)
    return Sites(keys[kept], np.where(scores > IMPOSSIBLE, np.maximum(scores, floor), scores)[kept])


@subroutine
def is_unknown_codon(sequence: np.ndarray, end: int) -> bool:
    return (sequence[end - 1] & UNKNOWN) + (sequence[end - 2] & UNKNOWN) + (sequence[end - 3] & UNKNOWN) > UNKNOWN


@kernel
def _scan(strand: Strand, is_stop: np.ndarray, kinds_by_word: np.ndarray, keys: np.ndarray) -> int:
    words, count = strand.words, np.uint64(0)
    for k in range(len(strand.stretches)):
        low, high = strand.stretches[k, 0], strand.stretches[k, 1]
        for position in range(low, high + 1):
            word = np.int64(words[np.uint64(position + 2)]) if position + 2 < high else np.int64(0)
            if word >> KNOWN_SHIFT >= 6:
                kinds = np.int64(kinds_by_word[np.uint64(word & 4095)])
            else:
                kinds = np.int64((position == low) << ACCEPTOR | (position == high) << DONOR)
                kinds |= (position >= low + 3 and is_unknown_codon(strand.sequence, position)) << STOP
                for kind in range(SITE_KINDS):
                    if position < high or kind == STOP:
                        kinds |= has_consensus(words, is_stop, kind, position) << kind
            for kind in range(SITE_KINDS):
                keys[count] = position * SITE_KINDS + kind
                count += np.uint64(kinds >> kind & 1)
    return np.int64(count)  # type: ignore[return-value]


@kernel
def _score_sites(strand: Strand, motifs: Motifs, keys: np.ndarray, scores: np.ndarray) -> None:
    low = high = -1
    for i in range(len(keys)):
        position, kind = keys[i] >> 2, keys[i] & 3
        if position > high:
            low, high = stretch_around(strand.stretches, position)
        scores[i] = motif_score(strand, motifs, kind, position, low, high)
        if kind == STOP and word_at(strand.words, position - 1, 3) < 0:
            scores[i] = IMPOSSIBLE
