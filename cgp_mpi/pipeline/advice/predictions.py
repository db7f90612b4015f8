"""Trials of our own settings. A region's exon candidates are found once; a trial only weighs and decodes them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cgp_mpi.advising.space import Space, Vector
from cgp_mpi.config.settings import Settings
from cgp_mpi.evaluation.accuracy import Reference
from cgp_mpi.parallel.pool import Pool
from cgp_mpi.pipeline.advice.blocks import Block, Contig, KnownContig, block_references
from cgp_mpi.pipeline.advice.outcomes import Outcome, judge_prediction, total_outcome
from cgp_mpi.pipeline.advice.tunables import with_vector
from cgp_mpi.pipeline.batches import Tables
from cgp_mpi.pipeline.fingerprints import digest
from cgp_mpi.pipeline.inputs import Inputs
from cgp_mpi.pipeline.values import read_value
from cgp_mpi.pipeline.work import checkpoint
from cgp_mpi.prediction.candidates import Candidates, find_candidates
from cgp_mpi.prediction.genes import decode_genes
from cgp_mpi.prediction.region import resolve_region
from cgp_mpi.prediction.task import Predictor
from cgp_mpi.synteny.plan import RegionPlan

TASKS_PER_RANK = 2  # a block's vectors are split until there are so many; one task reads its candidates once
MOST_VECTORS = 16  # in one task, whose memory grows with them


class Bench(NamedTuple):
    """What a rank needs to run a trial."""

    inputs: Inputs
    predictor: Predictor
    settings: Settings  # the config's
    space: Space
    folder: Path


class Part(NamedTuple):
    """A block as tasks see it."""

    plans: list[RegionPlan]
    contigs: dict[int, list[int]]  # by genome, those that are judged
    references: Path  # a checkpoint of `block_references`


class PredictionTrials:
    """Runs vectors on some blocks. `inputs` must not hold the reference."""

    def __init__(self, bench: Bench, blocks: Sequence[Block], known: dict[Contig, KnownContig], pool: Pool) -> None:
        self._bench, self._pool = bench._replace(inputs=replace(bench.inputs, plans=[])), pool
        self._parts = [_store_part(block, known, bench.folder) for block in blocks]
        plans = [plan for block in blocks for plan in block.plans]
        pool.map(partial(_store_candidates, self._bench), plans, "Finding exons", [plan.cost for plan in plans])

    def run(self, vectors: Sequence[Vector]) -> list[Outcome]:
        shares = max(-(-TASKS_PER_RANK * (self._pool.size - 1) // len(self._parts)), -(-len(vectors) // MOST_VECTORS))
        tasks = [(part, vectors[n::shares]) for part in self._parts for n in range(min(shares, len(vectors)))]
        costs = [len(share) * sum(plan.cost for plan in part.plans) for part, share in tasks]
        label = "Trying settings" if len(vectors) > 2 else ""
        results, by_vector = self._pool.map(partial(_run_task, self._bench), tasks, label, costs), defaultdict(list)
        for (_, share), outcomes in zip(tasks, results, strict=True):
            for vector, outcome in zip(share, outcomes, strict=True):
                by_vector[vector].append(outcome)
        return [total_outcome(by_vector[vector]) for vector in vectors]


def _store_part(block: Block, known: dict[Contig, KnownContig], folder: Path) -> Part:
    path, contigs = folder / f"block{block.plans[0].number}", defaultdict(list)
    checkpoint(path, partial(block_references, block, known))
    for genome, contig in block.spans:
        contigs[genome].append(contig)
    return Part(block.plans, dict(contigs), path)


def _store_candidates(bench: Bench, plan: RegionPlan) -> None:
    def find() -> Candidates:
        region = bench.inputs.load_region(plan)
        return find_candidates(region, bench.predictor, bench.inputs.guides(region, bench.settings))

    if not (path := _candidates_path(bench, plan)).exists():
        checkpoint(path, find)


def _candidates_path(bench: Bench, plan: RegionPlan) -> Path:
    return bench.folder / f"candidates{plan.number}"


def _run_task(bench: Bench, task: tuple[Part, Sequence[Vector]]) -> list[Outcome]:
    part, vectors = task
    paths = {vector: Path(f"{part.references}.{digest(vector)}") for vector in vectors}
    rows: dict[Vector, list[Tables]] = {vector: [] for vector in vectors if not paths[vector].exists()}
    for plan in part.plans if rows else []:
        candidates = read_value(_candidates_path(bench, plan))
        for vector, found in rows.items():
            settings = with_vector(bench.settings, bench.space, vector)
            guides = bench.inputs.guides(candidates.region, settings)
            found.append(resolve_region(candidates, bench.predictor._replace(settings=settings), guides).tables)
    references = read_value(part.references)
    return [
        checkpoint(paths[each], partial(_judge, bench, part, references, each, rows.get(each, []))) for each in vectors
    ]


def _judge(bench: Bench, part: Part, references: dict[int, Reference], vector: Vector, rows: list[Tables]) -> Outcome:
    predictor, outcomes = bench.predictor._replace(settings=with_vector(bench.settings, bench.space, vector)), []
    joined = {name: np.concatenate([tables[name] for tables in rows]) for name in rows[0]}
    for genome, reference in references.items():
        tables = {
            name: table[(table["genome"] == genome) & np.isin(table["contig"], part.contigs[genome])]
            for name, table in joined.items()
        }
        predicted = [
            gene.transcripts[0] for gene in decode_genes(tables, bench.inputs.genomes[genome].names, predictor)
        ]
        outcomes.append(judge_prediction(predicted, reference, genome))
    return total_outcome(outcomes)
