"""The stage after the regions: each batch of whole contigs is decoded into genes, from all regions' candidates."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple, cast

from cgp_mpi.config.settings import Settings
from cgp_mpi.liftover.genes import add_trusted_genes
from cgp_mpi.parallel.pool import Pool
from cgp_mpi.pipeline.batches import Batch
from cgp_mpi.pipeline.evidence import add_transcription
from cgp_mpi.pipeline.inputs import Inputs
from cgp_mpi.pipeline.liftover import loci_of_batch, outcomes_path
from cgp_mpi.pipeline.pieces import Piece, by_receiver, gather
from cgp_mpi.pipeline.regions import RegionSummary
from cgp_mpi.pipeline.resuming import resume
from cgp_mpi.pipeline.values import writing_values
from cgp_mpi.pipeline.writing import StoredBatch, store_batch
from cgp_mpi.prediction.genes import decode_genes
from cgp_mpi.prediction.task import Predictor
from cgp_mpi.results.tables import tabulate


class StitchTask(NamedTuple):
    batch: Batch
    pieces: list[Piece]  # its rows of the regions' tables
    destination: Path


def stitch_batches(
    batches: Sequence[Batch],
    regions: Sequence[RegionSummary],
    inputs: Inputs,
    predictor: Predictor,
    pool: Pool,
    folder: Path,
) -> list[StoredBatch]:
    """Stitch the batches that `folder` lacks."""
    pieces = by_receiver((region.shard, region.batch_ends) for region in regions)
    tasks = [StitchTask(batch, pieces[batch.number], folder / f"batch{batch.number}") for batch in batches]
    stitch = partial(_stitch, replace(inputs, plans=[]), predictor)

    def stitch_missing(numbers: list[int]) -> list[StoredBatch]:
        missing = [tasks[number] for number in numbers]
        return pool.map(stitch, missing, "Stitching genes", [task.batch.bases for task in missing])

    return resume([task.destination for task in tasks], stitch_missing, pool)


def _stitch(inputs: Inputs, predictor: Predictor, task: StitchTask) -> StoredBatch:
    genome = inputs.genomes[task.batch.genome]
    genes = decode_genes(gather(task.pieces), genome.names, predictor) if task.pieces else []
    if inputs.loci:
        genes, outcomes = add_trusted_genes(genes, loci_of_batch(task.batch, inputs.loci, inputs.genomes))
        with writing_values(outcomes_path(task.destination.parent, task.batch)) as write:
            write(outcomes)
    evidence = inputs.evidence.stores.get(task.batch.genome)
    add_transcription(genes, genome, evidence, predictor.model.utr, cast(Settings, predictor.settings))
    columns = tabulate(genes, genome)
    return store_batch(task.destination, columns, task.batch.number, task.batch.genome, len(inputs.genomes))
