"""Learning a gene model from examples: tables by counting, then linear weights, then networks.

Whatever is fitted on top of an estimate sees that estimate only on examples that it was made without.
"""

import logging
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cgp_mpi.core.dna import GeneticCode
from cgp_mpi.core.files import delete_files
from cgp_mpi.core.tasks import RunTasks
from cgp_mpi.crf.candidates import likely_exons
from cgp_mpi.crf.decoding import Biases
from cgp_mpi.crf.parameters import Content, GeneModel, IntronWeights, Motifs, Pruning, Refinement, WordOdds
from cgp_mpi.crf.strand import read_strands
from cgp_mpi.evaluation.accuracy import Accuracy
from cgp_mpi.training.counting import Counts, add_counts, count_long_words, count_words, gc_around_exons
from cgp_mpi.training.descent import Fit, Lesson, Recipe
from cgp_mpi.training.examples import Example
from cgp_mpi.training.lengths import estimate_lengths
from cgp_mpi.training.lessons import Task, bend_weights, linear_lesson, refinement_lesson
from cgp_mpi.training.members import fit_members
from cgp_mpi.training.scaling import Scaling, average_networks, standardise
from cgp_mpi.training.shelf import Shelved, shelve
from cgp_mpi.training.tables import estimate_content, estimate_motifs, estimate_repeats, estimate_zones
from cgp_mpi.training.validation import HeldOut, Tempering, calibrate, choose_biases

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

MakeLesson = Callable[[Task, Example], Lesson]


class Learned(NamedTuple):
    genes: GeneModel
    biases: Biases
    accuracy: Accuracy  # of single members on their held-out folds, each genome alone


def count_folds(examples: list[Example], run: RunTasks) -> tuple[np.ndarray, list[Counts]]:
    """The bounds of the GC classes, and the word counts of each fold."""
    gc = np.concatenate(run(gc_around_exons, examples, "Measuring GC content"))
    bounds = np.quantile(gc, np.arange(1, GC_CLASSES) / GC_CLASSES)
    return bounds, count_by_fold(bounds, examples, run)


def count_by_fold(gc_bounds: np.ndarray, examples: list[Example], run: RunTasks) -> list[Counts]:
    shares = [(fold, share) for fold in range(FOLDS) for share in _shares(examples[fold::FOLDS])]
    counts = run(partial(_count_share, gc_bounds), [share for _, share in shares], "Counting words")
    folds = [[each for (own, _), each in zip(shares, counts, strict=True) if own == fold] for fold in range(FOLDS)]
    return list(map(add_counts, folds))


def count_repeats(examples: list[Example], run: RunTasks) -> np.ndarray:
    return estimate_repeats(sum(run(count_long_words, _shares(examples), "Counting repeats"), np.zeros(1, np.int64)))


def _shares(examples: list[Example]) -> list[list[Example]]:
    return [examples[first : first + COUNTED_TOGETHER] for first in range(0, len(examples), COUNTED_TOGETHER)]


def _count_share(gc_bounds: np.ndarray, examples: list[Example]) -> Counts:
    return add_counts([count_words(gc_bounds, example) for example in examples])


def generative_model(
    examples: list[Example], bounds: np.ndarray, counts: Counts, run: RunTasks, doubt: float = 0.0
) -> GeneModel:
    """Tables, lengths and rates as they are counted, with standard weights."""
    lengths = estimate_lengths(examples, doubt, run)
    return GeneModel(estimate_content(counts, bounds), estimate_motifs(counts), *lengths, Pruning(), None)


def learn_genes(
    examples: list[Example], code: GeneticCode, shortest: int, seed: int, run: RunTasks, folder: Path
) -> Learned:
    """`examples` are in random order, and at least FOLDS. `shortest` is the minimum CDS length.

    The lessons are put in `folder`, which every rank must see.
    """
    bounds, counts = count_folds(examples, run)
    model = generative_model(examples, bounds, add_counts(counts), run)
    repeats = count_repeats(examples, run)
    others = [add_counts(counts[:fold] + counts[fold + 1 :]) for fold in range(FOLDS)]
    tables = run(partial(_estimate_tables, bounds), others)

    def lessons(make: MakeLesson, count: int, label: str) -> list[Shelved]:
        """Of the first `count` examples. Each is made with the tables that its fold is held out from."""
        tasks = [
            Task(model._replace(content=content, motifs=motifs), WordOdds(zones, repeats), code, shortest)
            for content, motifs, zones in tables
        ]
        return run(partial(_shelve_lesson, make, tasks, folder), list(enumerate(examples[:count])), label)

    enough = np.searchsorted(np.cumsum([len(example.exons) for example in examples]), LINEAR_EXONS) + FOLDS
    linear = _by_fold(lessons(linear_lesson, int(enough), "Listing exons"), range(FOLDS))
    (fit,) = fit_members([linear], LINEAR, seed, run, "")
    model = model._replace(exons=bend_weights(model.exons, fit.networks[0]), introns=fit.introns)
    model = model._replace(pruning=_affordable_pruning(model, examples[:PRUNING_EXAMPLES], code, shortest, run))

    described, scalings = standardise(lessons(refinement_lesson, len(examples), "Describing exons"), run)
    seen = [_by_fold(described, [other for other in range(FOLDS) if other != fold]) for fold in range(FOLDS)]
    logger.info(f"Fitting the {FOLDS} members of each network")
    fits = fit_members(seen, NETWORKS, seed, run, "Fitting members")
    held_out = HeldOut([(lesson, number % FOLDS) for number, lesson in enumerate(described)], fits)
    tempering = calibrate(held_out, run)
    refinement = _mean_of_members(fits, scalings, WordOdds(estimate_zones(add_counts(counts)), repeats), tempering)
    biases, accuracy = choose_biases(held_out, tempering, shortest, run)
    delete_files([lesson.path for lesson in described], run)
    return Learned(model._replace(refinement=refinement), biases, accuracy)


def _estimate_tables(gc_bounds: np.ndarray, counts: Counts) -> tuple[Content, Motifs, np.ndarray]:
    return estimate_content(counts, gc_bounds), estimate_motifs(counts), estimate_zones(counts)


def _shelve_lesson(make: MakeLesson, tasks: list[Task], folder: Path, numbered: tuple[int, Example]) -> Shelved:
    number, example = numbered
    return shelve(make(tasks[number % FOLDS], example), folder / f"lesson{number}")


def _by_fold(lessons: list[Shelved], folds: Iterable[int]) -> list[Shelved]:
    return [lesson for fold in folds for lesson in lessons[fold::FOLDS]]


def _affordable_pruning(
    model: GeneModel, examples: list[Example], code: GeneticCode, shortest: int, run: RunTasks
) -> Pruning:
    """The mildest of PRUNINGS that leaves no more than MOST_CANDIDATES."""
    bases = sum(len(example.piece.sequence) for example in examples)
    for pruning in PRUNINGS:
        counts = run(partial(_count_candidates, model._replace(pruning=pruning), code, shortest), examples)
        if sum(counts) <= MOST_CANDIDATES * bases:
            break
    return pruning


def _count_candidates(model: GeneModel, code: GeneticCode, shortest: int, example: Example) -> int:
    return len(likely_exons(example.piece, read_strands(example.piece, model.content), model, code, shortest)[0])


def _mean_of_members(fits: list[Fit], scalings: list[Scaling], odds: WordOdds, tempering: Tempering) -> Refinement:
    *sites, exons = (average_networks([fit.networks[i] for fit in fits], each) for i, each in enumerate(scalings))
    introns = IntronWeights(*(np.mean(values, axis=0) for values in zip(*(fit.introns for fit in fits), strict=True)))
    exons = exons._replace(bias=exons.bias + np.float32(tempering.offset))
    return Refinement(odds, tuple(sites), exons, tempering.scale, introns.scaled(tempering.scale))
