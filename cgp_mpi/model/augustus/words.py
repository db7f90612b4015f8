"""Tables of scores, whose last axis is indexed by a word."""

import numpy as np

LEAST_PROBABILITY = 1e-30  # stands in for 0, so that scores are finite


def log(probability: np.ndarray | float) -> np.ndarray:
    return np.log(np.maximum(probability, LEAST_PROBABILITY))


def word_length(table: np.ndarray) -> int:
    return table.shape[-1].bit_length() // 2


def widened(table: np.ndarray, length: int) -> np.ndarray:
    """The table for words of at least `length` bases, of which it ignores the first."""
    return np.tile(table, max(4**length // table.shape[-1], 1))


def added(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The sum of tables whose words end at the same base."""
    return widened(first, word_length(second)) + widened(second, word_length(first))
