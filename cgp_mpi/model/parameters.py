"""A model: all that is learned."""

from typing import Any, NamedTuple

import numpy as np

from cgp_mpi.comparative.parameters import Comparative
from cgp_mpi.crf.decoding import Biases
from cgp_mpi.crf.parameters import GeneModel


class Model(NamedTuple):
    genes: GeneModel
    biases: Biases
    comparative: Comparative
    utr: dict[str, np.ndarray]  # empty where the training genes had no UTRs
    provenance: dict[str, Any]  # what it was trained on, and how; must be JSON
