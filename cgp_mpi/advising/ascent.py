"""Coordinate ascent."""

import logging
from collections.abc import Iterator, Mapping
from itertools import count, islice

from cgp_mpi.advising.scoreboard import Scoreboard, Trial
from cgp_mpi.advising.space import Space, Vector, all_values, make_vector

logger = logging.getLogger(__name__)

LOGGED_ROUNDS = 20  # between lines of progress


def ascend(board: Scoreboard, most_trials: int) -> None:
    """On each sample, climb from the best vector so far to the top, or until the sample has had `most_trials`.

    The samples climb side by side, so that the estimator gets as many trials at once as there can be.
    """
    climbs = [_climb(space, board.best(sample), board.scores[sample]) for sample, space in enumerate(board.spaces)]
    for rounds in count(1):
        trials = [
            Trial(sample, vector)
            for sample, (climb, scores) in enumerate(zip(climbs, board.scores, strict=True))
            if len(scores) < most_trials
            for vector in islice(next(climb, []), most_trials - len(scores))
        ]
        if not trials:
            return
        board.score(trials)
        if rounds % LOGGED_ROUNDS == 0:
            logger.info(f"Coordinate ascent: {sum(map(len, board.scores)):,} trials so far")


def _climb(space: Space, best: Vector, scores: Mapping[Vector, float]) -> Iterator[list[Vector]]:
    """Step one parameter at a time while the score rises, and halve the steps when none raises it.

    Yields the vectors that must be in `scores` before it goes on. Parameters that no trial has moved yet come first.
    """
    moved = {name for vector in scores for name, _ in vector}
    order, shrinkage = sorted(space, key=lambda parameter: parameter.name in moved), 1
    while True:
        before = best
        for parameter in order:
            while True:
                values = all_values(space, best)
                steps = parameter.neighbours(values[parameter.name], shrinkage)
                neighbours = [make_vector(space, values | {parameter.name: value}) for value in steps]
                if untried := [vector for vector in neighbours if vector not in scores]:
                    yield untried
                winner = max([best, *neighbours], key=scores.__getitem__)
                if winner == best:
                    break
                best = winner
        if best == before:
            if all(parameter.step / shrinkage <= parameter.smallest_step for parameter in space):
                return
            shrinkage *= 2
