"""What the solver reports about one region."""

from typing import NamedTuple

import numpy as np


class Convergence(NamedTuple):
    """Scores are in nats, summed over the region's independent components; primal <= optimum <= dual."""

    iterations: int  # of the component that needed most
    primal: float
    dual: float
    exact: bool
    primal_trace: np.ndarray  # float64[iterations]: the best primal so far
    dual_trace: np.ndarray  # float64[iterations]: the best bound so far


UNCOUPLED = Convergence(0, 0.0, 0.0, True, np.empty(0), np.empty(0))
