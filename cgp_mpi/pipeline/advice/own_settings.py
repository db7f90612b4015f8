"""Choosing our own settings for a config, against the references that its `advise` key names."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from cgp_mpi.advising.advisor import advise
from cgp_mpi.advising.scoreboard import REJECTED, Scoreboard, Trial
from cgp_mpi.advising.space import Vector, describe_vector, make_vector
from cgp_mpi.config.advisor_set import read_advisor_set
from cgp_mpi.config.schema import Config
from cgp_mpi.config.settings import Settings
from cgp_mpi.core.genes import Span
from cgp_mpi.core.spans import merge_spans
from cgp_mpi.model.parameters import Model
from cgp_mpi.parallel.pool import Pool
from cgp_mpi.pipeline.advice.blocks import Block, Contig, KnownContig, plan_blocks, read_references, sample_blocks
from cgp_mpi.pipeline.advice.outcomes import Outcome, choose_beyond_chance
from cgp_mpi.pipeline.advice.predictions import Bench, PredictionTrials
from cgp_mpi.pipeline.advice.tunables import SHIPPED_SET, SPACE, relevant_space, with_vector
from cgp_mpi.pipeline.inputs import Inputs
from cgp_mpi.pipeline.liftover import Clade, project_annotations
from cgp_mpi.pipeline.training import choose_model
from cgp_mpi.pipeline.work import checkpoint
from cgp_mpi.prediction.task import Predictor

logger = logging.getLogger(__name__)

MOST_WITHHELD = 1 / 3  # of the reference, where `auto` trains on the same genome


class Advice(NamedTuple):
    model: Model  # the settings suit this one
    settings: Settings
    report: str


class Subject:
    """A config made ready for trials: its sampled blocks, and a model and inputs that have not seen their genes."""

    def __init__(self, config: Config, inputs: Inputs, model: Model | None, pool: Pool, folder: Path) -> None:
        self._known, self._pool = read_references(config.advise, inputs), pool
        blocks, genes = plan_blocks(self._known, inputs, config.settings), float(config.settings.advice_genes)
        judged = {inputs.names.index(name) for name in config.advise}
        trains_on_judged = model is None and not judged.isdisjoint(inputs.annotations)
        if trains_on_judged:
            genes = min(genes, MOST_WITHHELD * sum(block.genes for block in blocks))
        self.choosing, self.checking = sample_blocks(blocks, genes, config.seed)
        blind = _without_annotations(inputs, judged, pool, folder / "liftover")
        if model is None:
            excluded = _exclusions(inputs, self.choosing + self.checking if trains_on_judged else [], self._known)
            seen = replace(blind, annotations=inputs.annotations, training_exclude=excluded)
            (folder / "training").mkdir(exist_ok=True)
            model = checkpoint(folder / "model", partial(choose_model, config, seen, pool, folder / "training"))
        self.model, self.space = model, relevant_space(inputs, [plan for each in self.choosing for plan in each.plans])
        settings = replace(config.settings, max_overlapping_transcripts=1)  # only representatives are judged
        predictor = Predictor(model, inputs.tree, inputs.code, settings, config.seed)
        self._bench = Bench(blind, predictor, settings, self.space, folder)
        self.start = make_vector(self.space, vars(config.settings))
        self._trials = self.trials_on(self.choosing)
        self.outcomes: dict[Vector, Outcome] = {}  # on the blocks for choosing

    def trials_on(self, blocks: Sequence[Block]) -> PredictionTrials:
        return PredictionTrials(self._bench, blocks, self._known, self._pool)

    def estimate(self, vectors: Sequence[Vector]) -> list[float]:
        """Each vector's AUC. One that lowers exon F1 is rejected, since junk that ranks last never lowers AUC."""
        if new := [vector for vector in dict.fromkeys([self.start, *vectors]) if vector not in self.outcomes]:
            self.outcomes.update(zip(new, self._trials.run(new), strict=True))
        floor, outcomes = self.outcomes[self.start].accuracy.exon.f1, [self.outcomes[vector] for vector in vectors]
        return [outcome.auc if outcome.accuracy.exon.f1 >= floor else REJECTED for outcome in outcomes]


def scoreboard_of(subjects: Sequence[Subject]) -> Scoreboard:
    def estimate(trials: list[Trial]) -> list[float]:
        scores = {
            sample: iter(subject.estimate([trial.vector for trial in trials if trial.sample == sample]))
            for sample, subject in enumerate(subjects)
        }
        return [next(scores[trial.sample]) for trial in trials]

    return Scoreboard([subject.space for subject in subjects], estimate)


def choose_settings(
    config: Config,
    inputs: Inputs,
    model: Model | None,
    pool: Pool,
    folder: Path,
    advisor_set: Sequence[Vector] | None = None,
    most_trials: int | None = None,
) -> Advice:
    """Without a model, one is trained first. What `folder` holds of an earlier attempt is not done again."""
    vectors = read_advisor_set(SHIPPED_SET, SPACE) if advisor_set is None else advisor_set
    subject = Subject(config, inputs, model, pool, folder)
    advise(scoreboard_of([subject]), vectors, most_trials or config.settings.advice_trials, subject.start)
    best = choose_beyond_chance(subject.outcomes, subject.start)
    compared = list(dict.fromkeys([subject.start, best]))
    checked = subject.trials_on(subject.checking).run(compared)
    verdict = "no other settings are clearly better" if best == subject.start else describe_vector(best)
    lines = [
        f"Advice after {len(subject.outcomes):,} trials: {verdict}",
        _comparison("Chosen on", subject.outcomes[subject.start], subject.outcomes[best]),
        _comparison("Checked on another", checked[0], checked[-1]),
    ]
    for line in lines:
        logger.info(line)
    return Advice(subject.model, with_vector(config.settings, subject.space, best), "\n".join(lines))


def _without_annotations(inputs: Inputs, genomes: set[int], pool: Pool, folder: Path) -> Inputs:
    """The inputs as if these genomes had no trusted genes, to keep or to lift."""
    if genomes.isdisjoint(inputs.annotations):
        return inputs
    kept = {genome: store for genome, store in inputs.annotations.items() if genome not in genomes}
    folder.mkdir(exist_ok=True)
    loci = project_annotations(Clade(inputs.names, inputs.genomes, kept, inputs.index, inputs.code), pool, folder)
    return replace(inputs, annotations=kept, loci=loci)


def _exclusions(
    inputs: Inputs, blocks: Sequence[Block], known: dict[Contig, KnownContig]
) -> dict[int, dict[str, list[Span]]]:
    """`training_exclude` with the blocks added."""
    excluded = {genome: dict(contigs) for genome, contigs in inputs.training_exclude.items()}
    for block in blocks:
        for contig, spans in block.spans.items():
            of_genome, name = excluded.setdefault(contig[0], {}), known[contig].name
            of_genome[name] = merge_spans(of_genome.get(name, []) + spans)
    return excluded


def _comparison(label: str, before: Outcome, after: Outcome) -> str:
    measures = {
        "AUC": (before.auc, after.auc),
        "gene F1": (before.accuracy.gene.f1, after.accuracy.gene.f1),
        "exon F1": (before.accuracy.exon.f1, after.accuracy.exon.f1),
    }
    changes = ", ".join(f"{name} {old:.1%} -> {new:.1%}" for name, (old, new) in measures.items())
    return f"{label} {before.accuracy.gene.expected:,} genes: {changes}"
