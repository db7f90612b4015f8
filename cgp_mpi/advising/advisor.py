"""The advisor, which runs a set of vectors and keeps the best, and the building of such sets."""

from collections.abc import Sequence

import numpy as np

from cgp_mpi.advising.ascent import ascend
from cgp_mpi.advising.scoreboard import Scoreboard, Trial
from cgp_mpi.advising.space import DEFAULTS, Vector

ASCENT_TRIALS = 300  # on one sample, unless the user says otherwise; a climb usually ends well before


def advise(board: Scoreboard, advisor_set: Sequence[Vector], most_trials: int, start: Vector = DEFAULTS) -> Vector:
    """The best vector for the board's one sample; `start` wins ties.

    It and the defaults are always tried. Then comes the set, in order, and trials left over go to coordinate ascent.
    """
    always = {board.trial(0, start), Trial(0, DEFAULTS)}
    trials = list(dict.fromkeys(board.trial(0, vector) for vector in [start, DEFAULTS, *advisor_set]))
    board.score(trials[: max(most_trials, len(always))])
    ascend(board, most_trials)
    return board.best(0)


def build_advisor_set(board: Scoreboard, most_trials: int = ASCENT_TRIALS) -> list[Vector]:
    """The vector that coordinate ascent from the defaults finds for each sample, in greedy order."""
    samples = range(len(board.spaces))
    board.score([Trial(sample, DEFAULTS) for sample in samples])
    ascend(board, most_trials)
    vectors = list(dict.fromkeys([DEFAULTS, *map(board.best, samples)]))
    scores = board.score([board.trial(sample, vector) for vector in vectors for sample in samples])
    return [vectors[row] for row in greedy_order(np.reshape(scores, (len(vectors), -1)))]


def greedy_order(scores: np.ndarray) -> list[int]:
    """Order the rows after the first of scores[vectors, samples], so that every prefix is a good small set.

    Each next row adds most to what the advisor reaches with row 0 and those before it, as a share of each sample's
    best score. Of equals, the best on its own comes first.
    """
    shares = np.maximum(scores, 0) / np.maximum(scores.max(axis=0), np.finfo(float).tiny)
    order, waiting, reached = [], list(range(1, len(scores))), shares[0]
    while waiting:
        *_, place = max((np.maximum(reached, shares[row]).sum(), shares[row].sum(), -row) for row in waiting)
        waiting.remove(-place)
        order.append(-place)
        reached = np.maximum(reached, shares[-place])
    return order
