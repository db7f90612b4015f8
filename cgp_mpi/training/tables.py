"""Content, motif and zone tables from word counts."""

import numpy as np

from cgp_mpi.crf.parameters import (
    CONTENT_SCALE,
    CONTENT_WORD,
    REPEAT_SCALE,
    REPEAT_WORD,
    SITE_KINDS,
    START,
    STOP,
    ZONE_WORD,
    Content,
    Motifs,
)
from cgp_mpi.crf.site_features import ZONES
from cgp_mpi.crf.strand import INTRON
from cgp_mpi.training.counting import GC_WINDOW, SITE_REACH, UNLABELLED, Counts, tally_words

# By kind of site: stop, donor, start, acceptor.
MOTIF_SPANS = ((-3, 3), (-3, 9), (-9, 6), (-24, 3))  # offsets; each is a whole number of MOTIF_STEP
CONTENT_TRIM = np.array([3, 3, 6, 3])
MOTIF_ORDER = 2
MOTIF_STEP = 3  # positions that one lookup scores
LOST_SITES = 0.001  # share of true sites that score under the floor, before FLOOR_SLACK
FLOOR_SLACK = 0.5  # nats

# Pseudo-counts that pull a context's distribution towards that of the next simpler model.
CONTENT_PRIOR = 100.0
CLASS_PRIOR = 400.0
MOTIF_PRIOR = 40.0
ZONE_PRIOR = 60.0
REPEAT_PRIOR = 100.0


def estimate_content(counts: Counts, gc_bounds: np.ndarray) -> Content:
    words = counts.content.astype(float)
    both_strands = words[..., INTRON:UNLABELLED].sum(axis=2)
    background = _by_class(both_strands + both_strands[:, _reverse_words(CONTENT_WORD)])
    odds = [np.log(_by_class(words[..., label]) / background) for label in range(INTRON + 1)]
    table = np.clip(np.stack(odds, axis=2), -4, 4) * CONTENT_SCALE
    return Content(gc_bounds, GC_WINDOW, np.rint(table).astype(np.int16), np.log(background).astype(np.float32))


def estimate_motifs(counts: Counts) -> Motifs:
    """Markov chains that change with the position, against that of non-coding sequence."""
    background = _conditionals(
        _shorten(counts.content[..., INTRON:UNLABELLED].sum(axis=(0, 2)), MOTIF_ORDER + 1), MOTIF_PRIOR
    )
    length, classes = MOTIF_ORDER + MOTIF_STEP, len(counts.content)
    words = np.arange(4**length)
    first_term, last_base, tables, floor = [0], [], [], np.empty(SITE_KINDS)
    for kind, windows in enumerate(counts.sites):
        scores = np.zeros(len(windows))
        for last in range(MOTIF_SPANS[kind][0] + MOTIF_STEP - 1, MOTIF_SPANS[kind][1], MOTIF_STEP):
            table = np.zeros(len(words))
            for back in range(MOTIF_STEP):
                seen = tally_words(windows[:, SITE_REACH + last - back], MOTIF_ORDER + 1)
                table += np.log(_conditionals(seen, MOTIF_PRIOR) / background)[(words >> 2 * back) % len(seen)]
            last_base.append(last)
            tables.append(table)
            scores += table[windows[:, SITE_REACH + last] % len(words)]
        first_term.append(len(tables))
        lowest = np.quantile(scores, LOST_SITES) if len(scores) else 0.0
        floor[kind] = lowest - FLOOR_SLACK - 20 / np.sqrt(len(scores) + 25)  # few sites flatter their own motif
    return Motifs(
        np.array(first_term),
        np.array(last_base),
        np.full(len(tables), length),
        np.arange(len(tables)) * len(words),
        np.tile(np.concatenate(tables).astype(np.float32), (classes, 1)),
        floor,
        CONTENT_TRIM,
    )


def estimate_zones(counts: Counts) -> np.ndarray:
    """Log-odds of words on either side of true sites, against coding or non-coding sequence at large."""
    zones = np.zeros((SITE_KINDS, 2, 4**ZONE_WORD), np.float32)
    for kind, windows in enumerate(counts.sites):
        for side, (first, last) in enumerate(ZONES[kind]):
            labels = slice(INTRON) if side == (kind >= START) and kind != STOP else slice(INTRON, UNLABELLED)
            expected = _shorten(counts.content[..., labels].sum(axis=(0, 2)), ZONE_WORD) + 1.0
            seen = tally_words(windows[:, SITE_REACH + first : SITE_REACH + last], ZONE_WORD)
            expected *= max(seen.sum(), 1) / expected.sum()
            zones[kind, side] = np.log((seen + ZONE_PRIOR) / (expected + ZONE_PRIOR))
    return zones


def estimate_repeats(long_words: np.ndarray) -> np.ndarray:
    """Long words that are commoner than their parts explain mark repeats, also where nobody masked them."""
    counts = (long_words + long_words[_reverse_words(REPEAT_WORD)]).astype(float)
    short = np.resize(_conditionals(_shorten(counts, CONTENT_WORD), CONTENT_PRIOR), len(counts))
    return np.rint(np.clip(np.log(_smooth(counts, short, REPEAT_PRIOR) / short), -4, 4) * REPEAT_SCALE).astype(np.int8)


def _shorten(counts: np.ndarray, length: int) -> np.ndarray:
    """Counts of the last `length` bases of each word."""
    return counts.reshape(-1, 4**length).sum(axis=0)


def _reverse_words(length: int) -> np.ndarray:
    """For each word, the number of its reverse complement."""
    return np.arange(4**length)[::-1].reshape((4,) * length).T.ravel()


def _smooth(counts: np.ndarray, prior: np.ndarray, weight: float) -> np.ndarray:
    """P(last base | the others) by word, from counts and `weight` pseudo-counts in proportion to `prior`."""
    prior = prior.reshape(-1, 4)
    total = counts.reshape(-1, 4) + weight * prior / prior.sum(axis=1, keepdims=True)
    return (total / total.sum(axis=1, keepdims=True)).ravel()


def _conditionals(counts: np.ndarray, weight: float) -> np.ndarray:
    """An interpolated Markov chain: each order is the prior of the next."""
    if len(counts) == 4:
        return _smooth(counts, np.ones(4), 0.4)
    return _smooth(counts, np.tile(_conditionals(counts.reshape(4, -1).sum(axis=0), weight), 4), weight)


def _by_class(counts: np.ndarray) -> np.ndarray:
    """A chain for each GC class. Its prior is the chain of all classes, tilted as the class's lower order is."""
    lengths = range(1, CONTENT_WORD + 1)
    of_all = [_conditionals(_shorten(counts.sum(axis=0), length), CONTENT_PRIOR) for length in lengths]
    chains = []
    for own in counts:
        tilt = np.ones(1)
        for length, shared in zip(lengths, of_all, strict=True):
            chain = _smooth(_shorten(own, length), shared * np.resize(tilt, len(shared)), CLASS_PRIOR)
            tilt = chain / shared
        chains.append(chain)
    return np.array(chains)
