"""The last stage: tasks give each stitched batch its IDs and homologs, and rank 0 streams the batches into the file."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cgp_mpi.core.intervals import first_rows
from cgp_mpi.core.tasks import RunTasks
from cgp_mpi.core.tree import Tree
from cgp_mpi.pipeline.homology import Homology, range_width, relate_genes
from cgp_mpi.pipeline.pieces import Piece, by_receiver, gather
from cgp_mpi.pipeline.values import read_value, writing_values
from cgp_mpi.results.gain_loss import GenomesAt
from cgp_mpi.results.homology import aligned_exons, homology_columns, split_by_columns
from cgp_mpi.results.identifiers import Names, Naming, identifier_columns, list_names, plan_identifiers
from cgp_mpi.results.tables import Columns
from cgp_mpi.results.writer import Batches


class StoredBatch(NamedTuple):
    """The last value in a batch's file, and all that rank 0 learns of its genes before it writes them."""

    genome: int
    columns: Piece
    range_ends: dict[int, int]  # where its exons for each range of alignment columns end in the file
    cds_rows: int
    names: Names


class _Task(NamedTuple):
    columns: Piece
    relations: list[Piece]
    naming: Naming
    first_cds_row: int
    destination: Path


def store_batch(path: Path, columns: Columns, number: int, genome: int, genome_count: int) -> StoredBatch:
    """Save what `tabulate` gave for a batch. Batches are numbered from 0 in the order of genomes and contigs."""
    ranges = split_by_columns(aligned_exons(columns, number, genome), range_width(genome_count))
    with writing_values(path) as write:
        piece, ends = Piece(str(path), write(columns)), {each: write(exons) for each, exons in ranges.items()}
        stored = StoredBatch(genome, piece, ends, len(columns["cds/end"]), list_names(columns))
        write(stored)
    return stored


def finish_batches(
    batches: Sequence[StoredBatch],
    genome_names: Sequence[str],
    tree: Tree,
    genomes_at: GenomesAt | None,
    run: RunTasks,
    folder: Path,
) -> Batches:
    """The batches with all their columns, to be read one at a time. `genomes_at` is None without an alignment."""
    ranges = by_receiver((Path(batch.columns.path), batch.range_ends) for batch in batches)
    homology = relate_genes(ranges, tree, genomes_at, run, folder) if genomes_at else Homology({}, folder)
    namings = plan_identifiers(genome_names, [(batch.genome, batch.names) for batch in batches])
    firsts = first_rows(np.array([batch.cds_rows for batch in batches], np.int64)).tolist()
    tasks = [
        _Task(batch.columns, homology.pieces.get(number, []), naming, first, folder / f"labels{number}")
        for number, (batch, naming, first) in enumerate(zip(batches, namings, firsts, strict=True))
    ]
    widths = run(
        partial(_finish, homology._replace(pieces={})), tasks, "Naming genes", [batch.cds_rows + 1 for batch in batches]
    )

    def read() -> Iterator[tuple[int, Columns]]:
        for batch, task in zip(batches, tasks, strict=True):
            yield batch.genome, task.columns.read() | read_value(task.destination)

    return Batches(read(), {path: max(each[path] for each in widths) for path in widths[0]})


def _finish(homology: Homology, task: _Task) -> dict[str, int]:
    """Write the columns that the batch lacks. Returns the width of each of its columns of text."""
    columns = task.columns.read()
    relations, leaders = (gather(task.relations), homology.leaders()) if task.relations else (None, {})
    added = identifier_columns(columns, task.naming) | homology_columns(columns, relations, leaders, task.first_cds_row)
    with writing_values(task.destination) as write:
        write(added)
    return {path: values.itemsize for path, values in (columns | added).items() if values.dtype.kind == "S"}
