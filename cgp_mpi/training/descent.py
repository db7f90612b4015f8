"""Maximum conditional likelihood of the CRF, by stochastic gradient ascent.

Annotations have errors, so the known genes are not forced. A lesson's likelihood is the weight of all
paths with a reward for agreeing with them, over their weight with a penalty for it, the margin. Its
gradient for an item is the difference between the item's expected counts in the two, so no wrong gene
can pull without limit.
"""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from cgp_mpi.crf.candidates import Scored
from cgp_mpi.crf.graph import GeneGraph, Graph, potential_terms
from cgp_mpi.crf.network import Network, activations, read_out
from cgp_mpi.crf.parameters import IntronWeights
from cgp_mpi.crf.paths import edge_posteriors, forward
from cgp_mpi.training.examples import Example
from cgp_mpi.training.lengths import length_basis

INTRON_KNOTS = 10
SIGNIFICANT = 1e-3  # rows with a smaller gradient are not sent back through the networks
AVERAGED_SHARE = 0.15  # the result is a running average over about this share of all steps


class Lesson(NamedTuple):
    """One example's candidates. Each network scores the rows of its own table; an exon adds up some of them."""

    scored: Scored  # the fixed part of the scores; `potential` and `closings` still have their axis of features
    graph: GeneGraph
    agreement: np.ndarray  # of each exon with the example, from -1 to 1
    tables: list[np.ndarray]  # float32[rows, features] for each network
    rows: np.ndarray  # int64[exons, parts], counting through all tables; -1 for none
    example: Example
    introns: IntronWeights  # where training starts from


class Recipe(NamedTuple):
    units: tuple[int, ...]  # hidden units of each network
    epochs: int
    rate: float
    decay: tuple[float, ...]  # of each network's weights, per unit of `rate`
    dropout: float  # share of hidden units
    batch: int  # true exons for each step
    reward: float  # nats for each exon that agrees
    margin: float  # nats by which such an exon must beat the others
    intron_features: int  # how many of `IntronWeights.per_base` are learned; with 0, introns stay as they are


class Fit(NamedTuple):
    networks: list[Network]
    introns: IntronWeights


def weigh(lesson: Lesson, introns: IntronWeights, outputs: list[np.ndarray]) -> Scored:
    """The lesson's exons given what the networks put out."""
    scored, per_base = lesson.scored, introns.per_base
    score = scored.score + np.concatenate([*outputs, [0.0]])[lesson.rows].sum(axis=1)
    potential = (scored.potential.reshape(-1, len(per_base)) @ per_base).reshape(-1, 2)
    return scored._replace(score=score, potential=potential, closings=scored.closings @ per_base)


def fit_crf(lessons: Sequence[Callable[[], Lesson]], recipe: Recipe, seed: int) -> Fit:
    """Learn the networks, and corrections to the introns, with Adam.

    Each lesson is fetched when it is needed. Its tables should be standardised.
    """
    random = np.random.default_rng(seed)
    space = _Space(lessons, recipe)
    values = space.initial(random)
    gradient, mean, square, average = np.zeros((4, len(values)), np.float32)
    masks = (random.random((4096, max(recipe.units))) >= recipe.dropout) / np.float32(1 - recipe.dropout)
    exons = sum(len(gene[0]) for lesson in lessons for gene in lesson().example.genes)
    count = min(len(lessons), max(1, exons // recipe.batch))
    batches = [batch for _ in range(recipe.epochs) for batch in np.array_split(random.permutation(len(lessons)), count)]
    for step, batch in enumerate(batches, 1):
        fit = space.unpack(values)
        gradient[:] = 0
        for number in batch:
            _add_gradient(lessons[number](), fit, space, recipe, masks, random, gradient)
        if step > 10:  # a lesson with a wrong label must not throw the fit far
            gradient *= min(1.0, 3 * np.sqrt(square.sum() / (1 - 0.99**step) / (gradient @ gradient + 1e-9)))
        mean += 0.1 * (gradient - mean)
        square += 0.01 * (gradient**2 - square)
        rate = recipe.rate * min(1, step / 20, 0.1 + 2 * (1 - step / len(batches)))
        values += rate * (mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.99**step)) + 1e-3) - space.decay * values)
        average += max(1 / step, min(1, 1 / (AVERAGED_SHARE * len(batches)))) * (values - average)
    return space.unpack(average)


class _Space:
    """All that is learned as one vector, in units in which equal steps have like effects."""

    def __init__(self, lessons: Sequence[Callable[[], Lesson]], recipe: Recipe) -> None:
        first = lessons[0]()
        introns, widths = first.introns, [table.shape[1] for table in first.tables]
        self.shapes = [[(f, u), (u,), (u,), (f,), (1,)] for f, u in zip(widths, recipe.units, strict=True)]
        sizes = [int(np.prod(shape)) for shapes in self.shapes for shape in shapes]
        self.borders = np.cumsum([0, *sizes, INTRON_KNOTS, recipe.intron_features, 2])
        decays = [decay * weighted for decay in recipe.decay for weighted in (1, 0, 1, 1, 0)]
        self.decay = np.repeat([*decays, 0, 0, 0], np.diff(self.borders)).astype(np.float32)

        self.introns, self.learns_introns = introns, recipe.intron_features > 0
        self.knots = 3 * length_basis(np.arange(len(introns.length)), len(introns.length) - 1, INTRON_KNOTS)
        units = _per_base_units(lessons, abs(introns.per_base[0])) if self.learns_introns else np.eye(1)
        self.per_base = units[:, : recipe.intron_features]

    def parts(self, vector: np.ndarray) -> tuple[list[Network], list[np.ndarray]]:
        """Views of the vector: the networks, then the introns' knots, per-base weights and open ends."""
        views = (vector[start:end] for start, end in pairwise(self.borders.tolist()))
        return [Network(*(next(views).reshape(shape) for shape in shapes)) for shapes in self.shapes], list(views)

    def initial(self, random: np.random.Generator) -> np.ndarray:
        values = np.zeros(self.borders[-1], np.float32)
        for network in self.parts(values)[0]:
            network.hidden[:] = random.normal(0, 0.5 / np.sqrt(len(network.hidden)), network.hidden.shape)
            network.output[:] = random.normal(0, 0.1, network.output.shape)
        return values

    def unpack(self, values: np.ndarray) -> Fit:
        networks, (knots, per_base, open_end) = self.parts(values)
        length, start = self.introns.length + self.knots @ knots, self.introns
        return Fit(
            networks, IntronWeights(length, start.per_base + self.per_base @ per_base, start.open_end + 3 * open_end)
        )


def _per_base_units(lessons: Sequence[Callable[[], Lesson]], rate: float) -> np.ndarray:
    """Columns: steps of `IntronWeights.per_base` that, but for the first, leave average sequence unchanged."""
    totals = np.sum([lesson().scored.closings.sum(axis=(0, 1)) for lesson in lessons], axis=0)
    units = np.diag([rate, 0.5, *np.sqrt(rate) * np.array([1, 3, 1])])
    units[0, 1:] = -units.diagonal()[1:] * totals[1:] / totals[0]
    return units


def _expected_counts(graph: Graph, items: np.ndarray) -> np.ndarray:
    return np.bincount(graph.item, edge_posteriors(graph, forward(graph, items)), len(items))


def _add_gradient(
    lesson: Lesson,
    fit: Fit,
    space: _Space,
    recipe: Recipe,
    masks: np.ndarray,
    random: np.random.Generator,
    gradient: np.ndarray,
) -> None:
    units, kept, outputs = [], [], []
    for network, table in zip(fit.networks, lesson.tables, strict=True):
        units.append(activations(network, table))
        kept.append(masks[:, : len(network.output)].take(random.integers(len(masks), size=len(table)), axis=0))
        units[-1] *= kept[-1]
        outputs.append(read_out(network, table, units[-1]))
    introns = fit.introns if space.learns_introns else lesson.introns
    items = weigh(lesson, introns, outputs).items(lesson.graph, introns)
    agreement = np.pad(lesson.agreement, (0, len(items) - len(lesson.agreement)))
    pull = _expected_counts(lesson.graph.graph, items + recipe.reward * agreement)
    pull -= _expected_counts(lesson.graph.graph, items - recipe.margin * agreement)

    layout, (networks, (knots, per_base, open_end)) = lesson.graph.layout, space.parts(gradient)
    sizes = np.cumsum([len(table) for table in lesson.tables])
    on_rows = np.bincount(lesson.rows.ravel() + 1, pull[: layout.lengths].repeat(lesson.rows.shape[1]), sizes[-1] + 1)[
        1:
    ]
    for number, on_table in enumerate(np.split(on_rows.astype(np.float32), sizes[:-1])):
        rows = np.flatnonzero(np.abs(on_table) > SIGNIFICANT)
        out, features, active, total = (
            on_table[rows],
            lesson.tables[number][rows],
            units[number][rows],
            networks[number],
        )
        on_units = np.outer(out, fit.networks[number].output) * (active > 0) * kept[number][rows]
        total.hidden[:] += features.T @ on_units
        total.hidden_bias[:] += on_units.sum(axis=0)
        total.output[:] += out @ active
        total.linear[:] += out @ features
        total.bias[:] += out.sum()
    if space.learns_introns:
        scored, closings = lesson.scored, pull[layout.closings : layout.lane].reshape(-1, 2)
        shares = potential_terms(scored.exons, scored.potential[:, 0], scored.potential[:, 1])
        knots += pull[layout.lengths : layout.supported] @ space.knots
        per_base += (pull[: layout.lengths] @ shares + np.tensordot(closings, scored.closings)) @ space.per_base
        open_end += pull[layout.openings : layout.closings] + closings.sum(axis=0)[::-1]
