"""Fitting the members of an ensemble side by side."""

from collections.abc import Sequence
from functools import partial

from cgp_mpi.core.tasks import RunTasks
from cgp_mpi.training.descent import Fit, Recipe, fit_crf
from cgp_mpi.training.shelf import Shelved


def fit_members(lessons: Sequence[list[Shelved]], recipe: Recipe, seed: int, run: RunTasks, label: str) -> list[Fit]:
    """A fit to each list of lessons."""
    return run(partial(_fit, recipe), [(each, seed + number) for number, each in enumerate(lessons)], label)


def _fit(recipe: Recipe, task: tuple[list[Shelved], int]) -> Fit:
    return fit_crf([lesson.load for lesson in task[0]], recipe, task[1])
