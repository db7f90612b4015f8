"""The main stage: every region is predicted, and leaves a shard of exon candidates sorted by batch."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple, cast

import numpy as np

from cgp_mpi.config.settings import Settings
from cgp_mpi.core.convergence import Convergence
from cgp_mpi.core.region import Region
from cgp_mpi.core.stopwatch import Stopwatch
from cgp_mpi.parallel.pool import Pool
from cgp_mpi.parallel.tasks import TasksFailed
from cgp_mpi.pipeline.batches import Batch, BatchFinder
from cgp_mpi.pipeline.inputs import Inputs
from cgp_mpi.pipeline.resuming import resume
from cgp_mpi.pipeline.values import writing_values
from cgp_mpi.prediction.region import predict_region
from cgp_mpi.prediction.task import Predictor
from cgp_mpi.synteny.plan import RegionPlan

logger = logging.getLogger(__name__)

FAILURES_LISTED = 10


class RegionSummary(NamedTuple):
    """The last value in a region's shard, and all that rank 0 learns of the region."""

    shard: Path
    batch_ends: dict[int, int]  # where the rows of each batch end in the shard
    convergence: Convergence
    aligned_bases: int  # of those that it owns
    seconds: dict[str, float]  # CPU time by step


class RegionsFailed(TasksFailed):
    """Some regions raised exceptions. `crashes` is by region number."""


def predict_regions(
    plans: Sequence[RegionPlan],
    batches: Sequence[Batch],
    inputs: Inputs,
    predictor: Predictor,
    pool: Pool,
    folder: Path,
) -> list[RegionSummary]:
    """The summaries of the regions, in their order. Those with a shard in `folder` are not predicted again."""
    task = partial(_predict_into_shard, replace(inputs, plans=[]), predictor, BatchFinder(batches), folder)

    def predict_missing(numbers: list[int]) -> list[RegionSummary]:
        waiting = [plans[number] for number in numbers]
        if done := len(plans) - len(waiting):
            logger.info(f"Resuming: {done:,} of {len(plans):,} regions are already done")
        try:
            return pool.map(task, waiting, "Predicting regions", [plan.cost for plan in waiting], keep_going=True)
        except TasksFailed as failure:
            raise _name_regions(failure, waiting, inputs) from None

    return resume([shard_path(folder, plan.number) for plan in plans], predict_missing, pool)


def shard_path(folder: Path, region: int) -> Path:
    return folder / f"region{region}"


def _name_regions(failure: TasksFailed, plans: Sequence[RegionPlan], inputs: Inputs) -> RegionsFailed:
    lines = [f"{len(failure.crashes):,} of {len(inputs.plans):,} regions failed; the others are kept."]
    for task, crash in list(failure.crashes.items())[:FAILURES_LISTED]:
        lines.append(f"{plans[task].describe(inputs.names, inputs.genomes)}: {crash.summary}")
    return RegionsFailed("\n".join(lines), {plans[task].number: crash for task, crash in failure.crashes.items()})


def _predict_into_shard(
    inputs: Inputs, predictor: Predictor, finder: BatchFinder, folder: Path, plan: RegionPlan
) -> RegionSummary:
    watch = Stopwatch()
    region = inputs.load_region(plan)
    guides = inputs.guides(region, cast(Settings, predictor.settings))
    watch.lap("loading")
    result = predict_region(region, predictor, guides)
    shard = shard_path(folder, plan.number)
    with writing_values(shard) as write:
        batch_ends = {number: write(rows) for number, rows in finder.split(result.tables)}
        seconds = {**watch.seconds, **result.seconds}
        summary = RegionSummary(shard, batch_ends, result.convergence, _aligned_bases(region), seconds)
        write(summary)
    return summary


def _aligned_bases(region: Region) -> int:
    if region.alignment is None:
        return 0
    segments, column = region.segments, region.alignment.column
    starts, ends = (segments["offset"] + segments[bound] - segments["start"] for bound in ("owned_start", "owned_end"))
    return sum(int(np.count_nonzero(column[start:end] >= 0)) for start, end in zip(starts, ends, strict=True))
