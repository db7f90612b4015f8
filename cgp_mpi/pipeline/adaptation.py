"""Adapting a model to genomes that have no annotation, on a sample of their sequence."""

import logging
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cgp_mpi.config.settings import Settings
from cgp_mpi.crf.decoding import Biases
from cgp_mpi.model.parameters import Model
from cgp_mpi.parallel.pool import Pool
from cgp_mpi.pipeline.examples import MOST_BASES, cut_windows
from cgp_mpi.pipeline.inputs import Inputs
from cgp_mpi.prediction.task import Predictor
from cgp_mpi.synteny.plan import OWNED, RegionPlan
from cgp_mpi.training.adaptation import (
    adaptation_gain,
    coding_share,
    median_intron,
    predicted_example,
    retained_share,
    sequence_likelihood,
)
from cgp_mpi.training.counting import add_counts
from cgp_mpi.training.examples import Example
from cgp_mpi.training.genes import FOLDS, count_by_fold, count_folds, generative_model, learn_genes
from cgp_mpi.training.repeats import RepeatFilter, find_repeats
from cgp_mpi.training.seeds import found_share, open_frame_example
from cgp_mpi.training.tables import estimate_content

logger = logging.getLogger(__name__)

WINDOW = 100_000  # bases
WINDOW_FLANK = 2_000
SHORTEST_CONTIG = 2_000  # bases; a shorter one rarely holds a whole gene
MOST_WINDOWS = 2_000  # of one genome
SAMPLED_GENOMES = 3  # the most contiguous ones; further orthologs would teach little
TRIAL_BASES = 1_000_000  # on which the starting models are compared
FEWEST_GENES = 100  # in one genome: with less, tables are too noisy to beat a shipped model
ROUND_GENES, FINAL_GENES = 1_000, 3_000  # sampled for each round of counting, and for the networks
DOUBTS = (5.0, 1.0, 0.3, 0.1, 0.03, 0.03, 0.03, 0.03)  # for each round; see `estimate_lengths`
SETTLED = 0.97  # share of a round's exons that the next one keeps
COMPACT = 0.025  # share of the unmasked bases that the first confident genes cover with their CDS
BLIND = 0.7  # a model whose genes come to a smaller share of the long open reading frames is no start
# A shipped model's networks beat self-training unless the genomes are as far from it as one of these.
FOREIGN_GAIN = 0.025  # nats per coding base; from one shipped species to another it is 0.04 to 0.06
FOREIGN_INTRONS = 3.0  # ratio of median lengths
LEAST_GAIN = 0.004  # nats per coding base: a model that comes this near to tables from the genomes' own genes is kept


class Adapted(NamedTuple):
    model: Model
    examples: list[Example]  # that it learned from; none if it is the starting model
    start: str


class Sampler:
    """Predicts ever more of the same windows, each with the alignment but without the other genomes' genes."""

    def __init__(self, inputs: Inputs, pool: Pool, settings: Settings, seed: int) -> None:
        self.inputs, self.pool, self.settings, self.seed = replace(inputs, plans=[]), pool, settings, seed
        self.windows = _shuffled_windows(inputs, seed)
        self.bases = np.cumsum([window.bases for window in self.windows])

    def examples(self, model: Model, bases: float, label: str) -> list[Example]:
        predictor = Predictor(model, self.inputs.tree, self.inputs.code, self.settings, self.seed)
        windows = self.windows[: max(FOLDS, int(np.searchsorted(self.bases, min(bases, MOST_BASES))) + 1)]
        return self.pool.map(partial(_predict_window, self.inputs, predictor), windows, label)

    def open_frames(self, examples: list[Example]) -> list[Example]:
        return self.pool.map(partial(open_frame_example, self.inputs.code), examples)


def adapt_model(
    starts: dict[str, Model], inputs: Inputs, pool: Pool, min_cds_length: int, seed: int, work: Path
) -> Adapted:
    sampler = Sampler(inputs, pool, Settings(min_cds_length=min_cds_length, phylogeny_weight=0.0), seed)
    trials = {name: sampler.examples(model, TRIAL_BASES, "") for name, model in starts.items()}
    fits = {name: pool.map(partial(sequence_likelihood, starts[name].genes.content), trials[name]) for name in starts}
    name = max(starts, key=lambda name: sum(fits[name]))
    model, trial = starts[name], trials[name]
    if len(starts) > 1:
        logger.info(f"Of the models {', '.join(starts)}, {name} fits best")

    frames = sampler.open_frames(trial)
    is_compact = coding_share(frames) >= COMPACT
    is_blind = is_compact and coding_share(trial) < BLIND * coding_share(frames)
    examples = sampler.examples(
        model, _bases_for(ROUND_GENES, frames if is_blind else trial), "Finding confident genes"
    )
    if is_blind:
        logger.info(f"The {name} model misses many long open reading frames here, so these count as the first genes")
        examples = sampler.open_frames(examples)
    first_genome = sum(window.number == 0 for window in sampler.windows)
    repeats = find_repeats(examples[:first_genome], pool.map)
    examples = repeats.apply(examples, pool.map)
    own = examples[:first_genome]
    if (genes := sum(len(each.genes) for each in own)) < FEWEST_GENES:
        logger.info(
            f"Keeping the {name} model: {genes} confident genes are too few to adapt it; that takes {FEWEST_GENES}"
        )
        return Adapted(model, [], name)

    counts = count_by_fold(model.genes.content.gc_bounds, own, pool.map)
    gain = adaptation_gain(model.genes.content, counts, pool.map)
    found, expected = median_intron(own), model.provenance.get("median_intron")
    odd_introns = bool(found and expected and max(found / expected, expected / found) >= FOREIGN_INTRONS)
    if is_blind or odd_introns or gain >= FOREIGN_GAIN:
        logger.info(f"These genomes are far from the {name} model: learning a new one from their own genes")
        if is_compact and found_share(frames, trial) < BLIND:  # it reads the wrong strand, and would teach that
            examples = repeats.apply(sampler.open_frames(examples), pool.map)
        return Adapted(*_self_train(model, examples, sampler, repeats, work), name)
    if gain >= LEAST_GAIN:
        logger.info(f"These genomes are near the {name} model: learning their codon usage, and keeping the rest")
        content = estimate_content(add_counts(counts), model.genes.content.gc_bounds)
        return Adapted(model._replace(genes=model.genes._replace(content=content)), own, name)
    logger.info(f"Keeping the {name} model: it fits these genomes as well as an adapted one would")
    return Adapted(model, [], name)


def _self_train(
    model: Model, examples: list[Example], sampler: Sampler, repeats: RepeatFilter, work: Path
) -> tuple[Model, list[Example]]:
    """Count and predict in turn until little changes, then fit the whole model to the last round's genes.

    Where genes are sparse, chance ones would feed on each other from round to round, so there is only one.
    """
    is_compact = coding_share(examples) >= COMPACT
    if not is_compact:
        logger.warning("Genes are sparse here, so this model will be rough; give it an annotation if you can")
    settled = not is_compact
    for number, doubt in enumerate(DOUBTS if is_compact else [0.0], 1):
        bounds, folds = count_folds(examples, sampler.pool.map)
        genes = generative_model(examples, bounds, add_counts(folds), sampler.pool.map, doubt)
        if number == 1 and median_intron(examples) is None:  # too few splice sites to count yet
            table = model.genes.motifs.table
            genes = genes._replace(
                motifs=model.genes.motifs._replace(table=table[[len(table) // 2] * (len(bounds) + 1)])
            )
        model = model._replace(genes=genes, biases=Biases())
        is_last = settled or number == len(DOUBTS)
        found = sampler.examples(
            model, _bases_for(FINAL_GENES if is_last else ROUND_GENES, examples), f"Adapting, round {number}"
        )
        settled, examples = retained_share(examples, found) >= SETTLED, repeats.apply(found, sampler.pool.map)
        if is_last:
            break
    learned = learn_genes(
        examples, sampler.inputs.code, sampler.settings.min_cds_length, sampler.seed, sampler.pool.map, work
    )
    return model._replace(genes=learned.genes, biases=learned.biases, utr={}), examples


def _predict_window(inputs: Inputs, predictor: Predictor, window: RegionPlan) -> Example:
    return predicted_example(inputs.load_region(window), predictor)


def _shuffled_windows(inputs: Inputs, seed: int) -> list[RegionPlan]:
    """All of the most contiguous genome, then of the next. A window's number is its genome's place in that order."""
    random, windows = np.random.default_rng(seed), []
    contiguity = [np.sum(genome.lengths.astype(float) ** 2) for genome in inputs.genomes]
    for place, genome in enumerate(np.argsort(np.negative(contiguity), kind="stable")[:SAMPLED_GENOMES]):
        lengths = inputs.genomes[genome].lengths
        contigs = np.union1d(np.flatnonzero(lengths >= SHORTEST_CONTIG), [lengths.argmax()])
        size = int(np.clip(lengths[contigs].sum() // (2 * FOLDS), SHORTEST_CONTIG, WINDOW))
        owned = np.array(
            [(genome, each, *span) for each in contigs for span in cut_windows(lengths[each], size)], OWNED
        )
        windows += [
            RegionPlan(place, owned[[row]], WINDOW_FLANK) for row in random.permutation(len(owned))[:MOST_WINDOWS]
        ]
    return windows


def _bases_for(genes: int, examples: list[Example]) -> float:
    """How much sequence holds that many genes, at the density of the examples."""
    return (
        genes * sum(len(each.piece.sequence) for each in examples) / max(1, sum(len(each.genes) for each in examples))
    )
