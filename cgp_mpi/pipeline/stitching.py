"""The stage after the regions: each batch of whole contigs is decoded into genes, from all regions' candidates."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple, cast

import numpy as np

from cgp_mpi.config.settings import Settings
from cgp_mpi.liftover.genes import add_trusted_genes
from cgp_mpi.parallel.pool import Pool
from cgp_mpi.pipeline.batches import Batch, Tables
from cgp_mpi.pipeline.evidence import add_transcription
from cgp_mpi.pipeline.inputs import Inputs
from cgp_mpi.pipeline.liftover import loci_of_batch, outcomes_path
from cgp_mpi.pipeline.regions import RegionSummary
from cgp_mpi.pipeline.values import read_value, writing_values
from cgp_mpi.prediction.genes import decode_genes
from cgp_mpi.prediction.task import Predictor
from cgp_mpi.results.tables import Columns, tabulate


class StitchTask(NamedTuple):
    batch: Batch
    pieces: list[tuple[str, int]]  # each shard that has rows of the batch, and where they end in it
    destination: Path


def stitch_batches(
    batches: Sequence[Batch],
    regions: Sequence[RegionSummary],
    inputs: Inputs,
    predictor: Predictor,
    pool: Pool,
    folder: Path,
) -> Iterator[tuple[int, Columns]]:
    """Stitch the batches that `folder` lacks. The result reads each batch's genome and columns back, in order."""
    tasks = [StitchTask(batch, [], folder / f"batch{batch.number}") for batch in batches]
    for region in regions:
        for number, end in region.batch_ends.items():
            tasks[number].pieces.append((str(region.shard), end))
    present = set(folder.iterdir())
    waiting = [task for task in tasks if task.destination not in present]
    stitch = partial(_stitch, replace(inputs, plans=[]), predictor)
    pool.map(stitch, waiting, "Stitching genes", [task.batch.bases for task in waiting])
    return ((task.batch.genome, read_value(task.destination)) for task in tasks)


def _stitch(inputs: Inputs, predictor: Predictor, task: StitchTask) -> None:
    genome = inputs.genomes[task.batch.genome]
    genes = decode_genes(_gather(task.pieces), genome.names, predictor) if task.pieces else []
    if inputs.loci:
        genes, outcomes = add_trusted_genes(genes, loci_of_batch(task.batch, inputs.loci, inputs.genomes))
        with writing_values(outcomes_path(task.destination.parent, task.batch)) as write:
            write(outcomes)
    evidence = inputs.evidence.stores.get(task.batch.genome)
    add_transcription(genes, genome, evidence, predictor.model.utr, cast(Settings, predictor.settings))
    with writing_values(task.destination) as write:
        write(tabulate(genes, genome))


def _gather(pieces: list[tuple[str, int]]) -> Tables:
    parts = [read_value(Path(shard), end) for shard, end in pieces]
    return {name: np.concatenate([part.pop(name) for part in parts]) for name in list(parts[0])}
