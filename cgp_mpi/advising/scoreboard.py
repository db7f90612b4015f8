"""The scores of all trials so far, so that none is run twice."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from cgp_mpi.advising.space import Space, Vector, make_vector

REJECTED = -math.inf  # the score of a trial that failed, or must not be chosen


class Trial(NamedTuple):
    sample: int
    vector: Vector


Estimator = Callable[[list[Trial]], list[float]]  # gets independent trials, which it may run at once; higher is better


class Scoreboard:
    """`spaces` has, for each sample, the parameters that can matter for it."""

    def __init__(self, spaces: Sequence[Space], estimator: Estimator) -> None:
        self.spaces, self._estimator = spaces, estimator
        self.scores: list[dict[Vector, float]] = [{} for _ in spaces]  # by sample, in the order tried

    def trial(self, sample: int, vector: Vector) -> Trial:
        """Vectors that differ only in what cannot matter for the sample are one trial."""
        return Trial(sample, make_vector(self.spaces[sample], dict(vector)))

    def score(self, trials: Sequence[Trial]) -> list[float]:
        if new := [trial for trial in dict.fromkeys(trials) if trial.vector not in self.scores[trial.sample]]:
            for trial, score in zip(new, self._estimator(new), strict=True):
                self.scores[trial.sample][trial.vector] = score
        return [self.scores[sample][vector] for sample, vector in trials]

    def best(self, sample: int) -> Vector:
        """Of equals, the first tried."""
        return max(self.scores[sample], key=self.scores[sample].__getitem__)


def describe_score(score: float) -> str:
    return "failed" if score == REJECTED else f"{100 * score:.4g}%"
