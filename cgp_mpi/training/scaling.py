"""Standardising the networks' inputs for training, and folding that back into their weights."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from cgp_mpi.core.tasks import RunTasks
from cgp_mpi.crf.network import Network
from cgp_mpi.training.shelf import Shelved, shelve

SAMPLED_ROWS = 100_000  # of each network's tables
WIDEST = 30  # standard deviations: a feature with rarer, larger values is scaled as if it varied more


class Scaling(NamedTuple):
    """A table's standardised features are (feature - centre) * scale."""

    centre: np.ndarray
    scale: np.ndarray  # 0 for a feature that never varies, such as masking in an unmasked genome


class _Moments(NamedTuple):
    """Of each feature, over some rows."""

    rows: int
    total: np.ndarray
    squares: np.ndarray
    lowest: np.ndarray
    highest: np.ndarray
    is_indicator: np.ndarray


def standardise(lessons: list[Shelved], run: RunTasks) -> tuple[list[Shelved], list[Scaling]]:
    """Replace the lessons by ones whose features are centred and, but for the indicators, of unit variance."""
    steps = 1 + np.sum([lesson.rows for lesson in lessons], axis=0) // SAMPLED_ROWS
    scalings = [_scaling(parts) for parts in zip(*run(partial(_sample_moments, steps), lessons), strict=True)]
    return run(partial(_rescale, scalings), lessons), scalings


def _sample_moments(steps: np.ndarray, lesson: Shelved) -> list[_Moments]:
    samples = (table[::step].astype(float) for table, step in zip(lesson.load().tables, steps, strict=True))
    return [
        _Moments(
            len(sample),
            sample.sum(axis=0),
            np.square(sample).sum(axis=0),
            sample.min(axis=0, initial=np.inf),
            sample.max(axis=0, initial=-np.inf),
            np.all((sample == 0) | (sample == 1), axis=0),
        )
        for sample in samples
    ]


def _scaling(parts: Sequence[_Moments]) -> Scaling:
    rows, total, squares, lowest, highest, is_indicator = map(np.array, zip(*parts, strict=True))
    mean, mean_square = (each.sum(axis=0) / max(rows.sum(), 1) for each in (total, squares))
    extent = highest.max(axis=0) - lowest.min(axis=0)
    spread = np.maximum(np.sqrt(np.maximum(mean_square - mean**2, 0)), extent / WIDEST) * (extent > 0)
    scale = np.where(is_indicator.all(axis=0), 1, 1 / np.maximum(spread, 1e-6)) * (spread > 1e-6)
    return Scaling(mean.astype(np.float32), scale.astype(np.float32))


def _rescale(scalings: list[Scaling], shelved: Shelved) -> Shelved:
    lesson = shelved.load()
    tables = [(table - centre) * scale for table, (centre, scale) in zip(lesson.tables, scalings, strict=True)]
    return shelve(lesson._replace(tables=tables), shelved.path)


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
