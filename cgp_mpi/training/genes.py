"""Learning a gene model from examples: tables by counting, then linear weights, then networks.

Whatever is fitted on top of an estimate sees that estimate only on examples that it was made without.
"""

import logging
from collections.abc import Callable
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from cgp_mpi.core.dna import GeneticCode
from cgp_mpi.core.tasks import RunTasks
from cgp_mpi.crf.candidates import likely_exons
from cgp_mpi.crf.decoding import Biases
from cgp_mpi.crf.parameters import GeneModel, IntronWeights, Pruning, Refinement, WordOdds
from cgp_mpi.crf.strand import read_strands
from cgp_mpi.evaluation.accuracy import Accuracy
from cgp_mpi.training.counting import Counts, add_counts, count_long_words, count_words, gc_around_exons
from cgp_mpi.training.descent import Lesson, Recipe, fit_crf
from cgp_mpi.training.examples import Example
from cgp_mpi.training.lengths import estimate_lengths
from cgp_mpi.training.lessons import Task, bend_weights, linear_lesson, refinement_lesson
from cgp_mpi.training.scaling import average_networks, standardise
from cgp_mpi.training.tables import estimate_content, estimate_motifs, estimate_repeats, estimate_zones
from cgp_mpi.training.validation import HeldOut, calibrate, choose_biases, hold_out

logger = logging.getLogger(__name__)

FOLDS = 4  # each is held out from one set of tables, and from one member of each network
GC_CLASSES = 4
COUNTED_TOGETHER = 30  # examples
PRUNINGS = Pruning(), Pruning(12.0, 1e-4), Pruning(11.0, 3e-4), Pruning(10.0, 1e-3)
PRUNING_EXAMPLES = 24
MOST_CANDIDATES = 0.05  # per base; time follows their number
LINEAR_EXONS = 2500  # true exons that the linear weights are fitted to
LINEAR = Recipe(
    units=(0,), epochs=5, rate=0.03, decay=(0.0,), dropout=0.0, batch=40, reward=3.5, margin=0.0, intron_features=1
)
NETWORKS = Recipe(
    units=(32,) * 5,
    epochs=20,
    rate=0.004,
    decay=(1.0, 1.0, 1.0, 1.0, 0.1),
    dropout=0.2,
    batch=100,
    reward=4.5,
    margin=1.5,
    intron_features=5,
)


class Learned(NamedTuple):
    genes: GeneModel
    biases: Biases
    accuracy: Accuracy  # of single members on their held-out folds, each genome alone


def count_folds(examples: list[Example], run: RunTasks) -> tuple[np.ndarray, list[Counts]]:
    """The bounds of the GC classes, and the word counts of each fold."""
    gc = np.concatenate(run(gc_around_exons, examples, "Measuring GC content"))
    bounds = np.quantile(gc, np.arange(1, GC_CLASSES) / GC_CLASSES)
    counts = run(partial(count_words, bounds), examples, "Counting words")
    return bounds, [add_counts(counts[fold::FOLDS]) for fold in range(FOLDS)]


def count_repeats(examples: list[Example], run: RunTasks) -> np.ndarray:
    shares = [examples[first : first + COUNTED_TOGETHER] for first in range(0, len(examples), COUNTED_TOGETHER)]
    return estimate_repeats(np.sum(run(count_long_words, shares, "Counting repeats"), axis=0))


def generative_model(examples: list[Example], bounds: np.ndarray, counts: Counts, doubt: float = 0.0) -> GeneModel:
    """Tables, lengths and rates as they are counted, with standard weights."""
    return GeneModel(
        estimate_content(counts, bounds), estimate_motifs(counts), *estimate_lengths(examples, doubt), Pruning(), None
    )


def learn_genes(examples: list[Example], code: GeneticCode, shortest: int, seed: int, run: RunTasks) -> Learned:
    """`examples` are in random order, and at least FOLDS. `shortest` is the minimum CDS length."""
    bounds, counts = count_folds(examples, run)
    model = generative_model(examples, bounds, add_counts(counts))
    repeats = count_repeats(examples, run)
    others = [add_counts(counts[:fold] + counts[fold + 1 :]) for fold in range(FOLDS)]
    tables = [(estimate_content(each, bounds), estimate_motifs(each), estimate_zones(each)) for each in others]

    def lessons(make: Callable[..., Lesson], count: int, label: str) -> list[list[Lesson]]:
        folds = []
        for fold, (content, motifs, zones) in enumerate(tables):
            task = Task(model._replace(content=content, motifs=motifs), WordOdds(zones, repeats), code, shortest)
            folds.append(run(partial(make, task), examples[fold:count:FOLDS], f"{label}, fold {fold + 1} of {FOLDS}"))
        return folds

    enough = np.searchsorted(np.cumsum([len(example.exons) for example in examples]), LINEAR_EXONS) + FOLDS
    fit = fit_crf(list(chain(*lessons(linear_lesson, int(enough), "Listing exons"))), LINEAR, seed)
    model = model._replace(exons=bend_weights(model.exons, fit.networks[0]), introns=fit.introns)
    model = model._replace(pruning=_affordable_pruning(model, examples[:PRUNING_EXAMPLES], code, shortest))

    odds = WordOdds(estimate_zones(add_counts(counts)), repeats)
    refinement, held_out = _fit_networks(lessons(refinement_lesson, len(examples), "Describing exons"), odds, seed)
    return Learned(model._replace(refinement=refinement), *choose_biases(held_out, shortest))


def _affordable_pruning(model: GeneModel, examples: list[Example], code: GeneticCode, shortest: int) -> Pruning:
    """The mildest of PRUNINGS that leaves no more than MOST_CANDIDATES."""
    bases = sum(len(example.piece.sequence) for example in examples)
    for pruning in PRUNINGS:
        trial, pieces = model._replace(pruning=pruning), (example.piece for example in examples)
        found = (likely_exons(piece, read_strands(piece, model.content), trial, code, shortest) for piece in pieces)
        if sum(len(exons) for exons, _ in found) <= MOST_CANDIDATES * bases:
            break
    return pruning


def _fit_networks(folds: list[list[Lesson]], odds: WordOdds, seed: int) -> tuple[Refinement, list[HeldOut]]:
    """The mean of one member for each fold, and each fold as scored by the member that did not see it."""
    scalings = standardise(list(chain(*folds)))
    fits, held_out = [], []
    for number, fold in enumerate(folds):
        logger.info(f"Fitting the networks, member {number + 1} of {FOLDS}")
        fits.append(fit_crf(list(chain(*folds[:number], *folds[number + 1 :])), NETWORKS, seed + number))
        held_out += [hold_out(lesson, fits[-1]) for lesson in fold]
    *sites, exons = (average_networks([fit.networks[i] for fit in fits], each) for i, each in enumerate(scalings))
    introns = IntronWeights(*(np.mean(values, axis=0) for values in zip(*(fit.introns for fit in fits), strict=True)))
    scale, offset = calibrate(held_out)
    exons = exons._replace(bias=exons.bias + np.float32(offset))
    return Refinement(odds, tuple(sites), exons, scale, introns.scaled(scale)), [
        each.calibrated(scale, offset) for each in held_out
    ]
