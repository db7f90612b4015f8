"""What every prediction task needs."""

from typing import NamedTuple

from cgp_mpi.core.dna import GeneticCode
from cgp_mpi.core.tree import Tree
from cgp_mpi.model.parameters import Model
from cgp_mpi.prediction.settings import PredictionSettings


class Predictor(NamedTuple):
    model: Model
    tree: Tree
    code: GeneticCode
    settings: PredictionSettings
    seed: int
