"""Checking the introns that a file claims against the genome."""

from collections import Counter

import numpy as np

from cgp_mpi.core.dna import BASE_BITS, A, C, G, T
from cgp_mpi.evidence.features import Kind
from cgp_mpi.synteny.axis import Axis

MIN_INTRON = 20  # bases
USED = "junctions used"
NO_MOTIF = "junctions rejected: not GT-AG, GC-AG or AT-AC"
_GATHERED = 1 << 13  # introns whose bases are read at a time
_MOTIFS = np.array([(G, T, A, G), (G, C, A, G), (A, T, A, C)])  # an intron's first two and last two bases


def orient_junctions(features: np.ndarray, axis: Axis, tally: Counter[str]) -> np.ndarray:
    """Give introns the strand of their motif, and return which features are fit to keep. The tally is of weight."""
    is_intron = features["kind"] == Kind.INTRON
    is_long = is_intron & (features["end"] - features["start"] >= MIN_INTRON)
    strand = np.zeros(len(features), np.int8)
    for rows in np.split(np.flatnonzero(is_long), range(_GATHERED, int(is_long.sum()), _GATHERED)):
        strand[rows] = _motif_strand(features[rows], axis)
    is_used = (strand != 0) & (features["strand"] != -strand)
    features["strand"][is_used] = strand[is_used]
    for outcome, chosen in (
        (USED, is_used),
        (NO_MOTIF, is_long & ~is_used),
        (f"junctions rejected: under {MIN_INTRON} bases", is_intron & ~is_long),
    ):
        tally[outcome] += round(features["weight"][chosen].sum(dtype=float))
    return is_used | ~is_intron


def _motif_strand(introns: np.ndarray, axis: Axis) -> np.ndarray:
    if not len(introns):
        return np.empty(0)
    pairs = np.concatenate([introns["start"], introns["end"] - 2])
    bases, places = axis.gather(pairs, pairs + 2)
    first, last = places.reshape(2, -1)
    motifs = bases[np.stack([first, first + 1, last, last + 1], axis=1), None].transpose(0, 2, 1) & BASE_BITS
    forward, reverse = ((motifs == known).all(axis=2).any(axis=1) for known in (_MOTIFS, T - _MOTIFS[:, ::-1]))
    return forward.astype(np.int8) - reverse
