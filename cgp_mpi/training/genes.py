"""Learning a gene model from examples: tables by counting, then linear weights, then networks.

Whatever is fitted on top of an estimate sees that estimate only on examples that it was made without.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from cgp_mpi.core.dna import GeneticCode
from cgp_mpi.crf.decoding import Biases
from cgp_mpi.crf.parameters import GeneModel, Pruning, Refinement
from cgp_mpi.evaluation.accuracy import Accuracy
from cgp_mpi.training.counting import Counts, add_counts, count_words, gc_around_exons
from cgp_mpi.training.descent import Lesson, Recipe, fit_crf
from cgp_mpi.training.examples import Example
from cgp_mpi.training.lengths import estimate_lengths
from cgp_mpi.training.lessons import Task, bend_weights, linear_lesson, refinement_lesson
from cgp_mpi.training.scaling import average_networks, standardise
from cgp_mpi.training.tables import estimate_content, estimate_motifs, estimate_zones
from cgp_mpi.training.validation import choose_biases, hold_out

Run = Callable[[Callable[[Any], Any], Sequence[Any], str], list[Any]]  # maps a function over tasks, in order

FOLDS = 4  # each is held out from one set of tables, and from one member of each network
GC_CLASSES = 4
LINEAR_EXONS = 2500  # true exons that the linear weights are fitted to
LINEAR = Recipe(
    units=(0,), epochs=5, rate=0.03, decay=(0.0,), dropout=0.0, batch=40, reward=3.5, margin=0.0, intron_features=1
)
NETWORKS = Recipe(
    units=(32,) * 5,
    epochs=8,
    rate=0.004,
    decay=(1.0, 1.0, 1.0, 1.0, 0.1),
    dropout=0.2,
    batch=100,
    reward=5.0,
    margin=0.0,
    intron_features=5,
)


class Learned(NamedTuple):
    genes: GeneModel
    biases: Biases
    accuracy: Accuracy  # of single members on their held-out folds, each genome alone


def count_folds(examples: list[Example], run: Run) -> tuple[np.ndarray, list[Counts]]:
    """The bounds of the GC classes, and the word counts of each fold."""
    gc = np.concatenate(run(gc_around_exons, examples, "Measuring GC content"))
    bounds = np.quantile(gc, np.arange(1, GC_CLASSES) / GC_CLASSES)
    counts = run(partial(count_words, bounds), examples, "Counting words")
    return bounds, [add_counts(counts[fold::FOLDS]) for fold in range(FOLDS)]


def generative_model(examples: list[Example], bounds: np.ndarray, counts: Counts) -> GeneModel:
    """Tables, lengths and rates as they are counted, with standard weights."""
    return GeneModel(
        estimate_content(counts, bounds), estimate_motifs(counts), *estimate_lengths(examples), Pruning(), None
    )


def learn_genes(examples: list[Example], code: GeneticCode, shortest: int, seed: int, run: Run) -> Learned:
    """`examples` are in random order, and at least FOLDS. `shortest` is the minimum CDS length."""
    bounds, counts = count_folds(examples, run)
    model = generative_model(examples, bounds, add_counts(counts))
    others = [add_counts(counts[:fold] + counts[fold + 1 :]) for fold in range(FOLDS)]
    tables = [(estimate_content(each, bounds), estimate_motifs(each), estimate_zones(each)) for each in others]

    def lessons(make: Callable[..., Lesson], count: int, label: str) -> list[list[Lesson]]:
        return [
            run(
                partial(make, Task(model._replace(content=content, motifs=motifs), zones, code, shortest)),
                examples[fold:count:FOLDS],
                label,
            )
            for fold, (content, motifs, zones) in enumerate(tables)
        ]

    enough = np.searchsorted(np.cumsum([len(example.exons) for example in examples]), LINEAR_EXONS) + FOLDS
    folds = lessons(linear_lesson, int(enough), "Listing exons")
    fit = fit_crf([lesson for fold in folds for lesson in fold], model.introns, LINEAR, seed)
    model = model._replace(exons=bend_weights(model.exons, fit.networks[0]), introns=fit.introns)

    folds = lessons(refinement_lesson, len(examples), "Describing exons")
    scalings = standardise([lesson for fold in folds for lesson in fold])
    fits, held_out = [], []
    for number, fold in enumerate(folds):
        rest = [lesson for other in folds if other is not fold for lesson in other]
        fits.append(fit_crf(rest, model.introns, NETWORKS, seed + number))
        held_out += [hold_out(lesson, fits[-1]) for lesson in fold]
    *sites, exons = (average_networks([fit.networks[i] for fit in fits], each) for i, each in enumerate(scalings))
    introns = model.introns._make(
        np.mean(values, axis=0) for values in zip(*(fit.introns for fit in fits), strict=True)
    )
    refinement = Refinement(estimate_zones(add_counts(counts)), tuple(sites), exons, introns)
    return Learned(model._replace(refinement=refinement), *choose_biases(held_out, shortest))
