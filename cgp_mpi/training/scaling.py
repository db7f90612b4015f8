"""Standardising the networks' inputs for training, and folding that back into their weights."""

from typing import NamedTuple

import numpy as np

from cgp_mpi.crf.network import Network
from cgp_mpi.training.descent import Lesson

SAMPLED_ROWS = 100_000  # of each network's tables
WIDEST = 30  # standard deviations: a feature with rarer, larger values is scaled as if it varied more


class Scaling(NamedTuple):
    """A table's standardised features are (feature - centre) * scale."""

    centre: np.ndarray
    scale: np.ndarray  # 0 for a feature that never varies, such as masking in an unmasked genome


def standardise(lessons: list[Lesson]) -> list[Scaling]:
    """Centre the lessons' tables in place, and give each feature but the indicators unit variance."""
    scalings = []
    for tables in zip(*(lesson.tables for lesson in lessons), strict=True):
        step = 1 + sum(map(len, tables)) // SAMPLED_ROWS
        sample = np.concatenate([table[::step] for table in tables], dtype=float)
        if not len(sample):
            sample = np.zeros((1, sample.shape[1]))
        spread = np.maximum(sample.std(axis=0), np.ptp(sample, axis=0) / WIDEST)
        is_indicator = np.all((sample == 0) | (sample == 1), axis=0)
        scale = np.where(is_indicator, 1, 1 / np.maximum(spread, 1e-6)) * (spread > 1e-6)
        scalings.append(Scaling(sample.mean(axis=0).astype(np.float32), scale.astype(np.float32)))
        for table in tables:
            table -= scalings[-1].centre
            table *= scalings[-1].scale
    return scalings


def average_networks(members: list[Network], scaling: Scaling) -> Network:
    """One network of raw features that puts out the mean of members that took standardised ones."""
    hidden = np.hstack([member.hidden for member in members]) * scaling.scale[:, None]
    linear = np.mean([member.linear for member in members], axis=0) * scaling.scale
    return Network(
        hidden,
        np.concatenate([member.hidden_bias for member in members]) - scaling.centre @ hidden,
        np.concatenate([member.output for member in members]) / len(members),
        linear,
        np.mean([member.bias for member in members], axis=0) - scaling.centre @ linear,
    )
