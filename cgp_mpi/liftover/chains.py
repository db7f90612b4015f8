"""Chaining a transcript's matches into its copies: one chain for each place where it lies in order."""

import math

import numpy as np

from cgp_mpi.core.accelerate import kernel, subroutine
from cgp_mpi.core.intervals import differs_from_previous
from cgp_mpi.liftover.matches import Matches
from cgp_mpi.synteny.axis import Axis

LOOKBACK = 32  # stray matches that a chain can pass over
MOST_COPIES = 100  # chains of one transcript on one strand of one contig
GROWTH, GROWTH_SLACK = 10, 50_000  # a step in the target is at most this many times the source's, plus these bases
STEP_SOFTENING = 50  # bases added to both steps before their ratio is taken
STEP_COST, MOST_STEP_COST = 2.0, 30.0  # bases per squared doubling of a step, and in all


def chain_matches(matches: Matches, transcript_of_exon: np.ndarray, axis: Axis) -> tuple[Matches, np.ndarray]:
    """The matches of all chains, chain after chain from 5' to 3', and where each chain begins. Some may overlap."""
    matches = matches.take(np.lexsort((matches.source, matches.target, transcript_of_exon[matches.exon])))
    reverse = matches.target < 0
    place = 2 * axis.contig_at(np.where(reverse, ~matches.target, matches.target)) + reverse
    opens = differs_from_previous(transcript_of_exon[matches.exon]) | differs_from_previous(place)
    chain, previous, score = np.full(len(place), -1), np.empty(len(place), np.int64), np.empty(len(place))
    _chain(matches, np.append(np.flatnonzero(opens), len(place)), score, previous, chain)
    order = np.argsort(chain, kind="stable")[np.count_nonzero(chain < 0) :]
    return matches.take(order), np.flatnonzero(differs_from_previous(chain[order]))


@subroutine
def _gain(matches: Matches, before: int, match: int) -> float:
    """The bases that a match adds after another, less the cost of the step between them."""
    source_step = matches.source[match] - matches.source[before] - matches.length[before]
    target_step = matches.target[match] - matches.target[before] - matches.length[before]
    repeated = max(0, -source_step, -target_step)
    if repeated >= matches.length[match] or target_step > GROWTH * source_step + GROWTH_SLACK:
        return -math.inf
    doublings = math.log2((target_step + repeated + STEP_SOFTENING) / (source_step + repeated + STEP_SOFTENING))
    return matches.length[match] - repeated - min(STEP_COST * doublings * doublings, MOST_STEP_COST)


@kernel
def _chain(matches: Matches, borders: np.ndarray, score: np.ndarray, previous: np.ndarray, chain: np.ndarray) -> None:
    """Number the chains of each group of matches, best first, each from the matches that the others left.

    score[i] = max(length[i], max over earlier j of score[j] + gain(j, i))
    """
    count = 0
    for group in range(len(borders) - 1):
        for _ in range(MOST_COPIES):
            best = -1
            for match in range(borders[group], borders[group + 1]):
                if chain[match] >= 0:
                    continue
                score[match], previous[match] = matches.length[match], -1
                for before in range(max(borders[group], match - LOOKBACK - 1), match):
                    if chain[before] < 0:
                        total = score[before] + _gain(matches, before, match)
                        if total >= score[match]:
                            score[match], previous[match] = total, before
                if best < 0 or score[match] > score[best]:
                    best = match
            if best < 0:
                break
            while best >= 0:
                chain[best] = count
                best = previous[best]
            count += 1
