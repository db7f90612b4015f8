"""A network with one hidden layer of rectified units and a linear path."""

from typing import NamedTuple

import numpy as np


class Network(NamedTuple):
    hidden: np.ndarray  # float32[features, units]
    hidden_bias: np.ndarray  # float32[units]
    output: np.ndarray  # float32[units]
    linear: np.ndarray  # float32[features]
    bias: np.ndarray  # float32[1]


def activations(network: Network, features: np.ndarray) -> np.ndarray:
    units = features @ network.hidden
    units += network.hidden_bias
    return np.maximum(units, 0, out=units)


def read_out(network: Network, features: np.ndarray, units: np.ndarray) -> np.ndarray:
    return units @ network.output + features @ network.linear + network.bias


def apply_network(network: Network, features: np.ndarray) -> np.ndarray:
    """One score for each row of `features`."""
    return read_out(network, features, activations(network, features))
