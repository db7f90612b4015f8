"""Relating the genes of all genomes, in tasks of bounded size.

Stitching leaves each gene's exons for the ranges of alignment columns that it covers. A task for each range finds its
clusters. Rank 0 joins those that share a gene with another range, and a second round relates whole clusters.
"""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cgp_mpi.core.intervals import first_rows, owners, rows_by_value, split_rows
from cgp_mpi.core.tasks import RunTasks
from cgp_mpi.core.tree import Tree
from cgp_mpi.pipeline.pieces import Piece, by_receiver, gather
from cgp_mpi.pipeline.values import writing_values
from cgp_mpi.results.columns import Table, take
from cgp_mpi.results.gain_loss import GenomesAt, connect
from cgp_mpi.results.homology import LABELS, ROW_BITS, find_clusters, leaders_of, relate

RANGE_CELLS = 1 << 27  # columns times genomes in a range
TASK_EXONS = 1 << 14  # about the fewest that are worth a task


class Homology(NamedTuple):
    pieces: dict[int, list[Piece]]  # the relations of each batch
    folder: Path

    def leaders(self) -> Table:
        return {name: np.load(self.folder / f"{name}.npy", "r") for name in LABELS}


class _Part(NamedTuple):
    """All the whole clusters of a range, or one cluster that goes on in another range."""

    piece: Piece
    exons: int
    crossing_genes: np.ndarray


def range_width(genomes: int) -> int:
    return max(1, RANGE_CELLS // genomes)


def relate_genes(
    ranges: dict[int, list[Piece]], tree: Tree, genomes_at: GenomesAt, run: RunTasks, folder: Path
) -> Homology:
    """`ranges` has the pieces of `split_by_columns` for each range, in the order of the batches."""
    found = run(_split_range, [(folder / f"range{number}", pieces) for number, pieces in ranges.items()])
    shares = _share_out([part for parts in found for part in parts])
    tasks = [(folder / f"relations{number}", [part.piece for part in share]) for number, share in enumerate(shares)]
    costs = [sum(part.exons for part in share) for share in shares]
    related = run(partial(_relate, tree, genomes_at), tasks, "Grouping orthologs", costs)
    for name in LABELS:
        leaders = np.concatenate([np.empty(0, np.int64), *(leaders[name] for _, leaders in related)])
        np.save(folder / f"{name}.npy", np.sort(leaders))
    return Homology(by_receiver((path, ends) for (path, _), (ends, _) in zip(tasks, related, strict=True)), folder)


def _split_range(task: tuple[Path, list[Piece]]) -> list[_Part]:
    path, exons = task[0], gather(task[1])
    clusters, crosses = find_clusters(exons), exons.pop("crosses")
    part = np.where(np.isin(clusters, clusters[crosses]), clusters, -1)
    with writing_values(path) as write:
        return [
            _Part(Piece(str(path), write(take(exons, rows))), len(rows), np.unique(exons["gene"][rows[crosses[rows]]]))
            for rows in rows_by_value(part)
        ]


def _share_out(parts: Sequence[_Part]) -> list[list[_Part]]:
    """The parts for each task. Those with a gene in common stay together."""
    if not parts:
        return []
    holder = owners(np.array([len(part.crossing_genes) for part in parts]))
    _, first, gene = np.unique(
        np.concatenate([part.crossing_genes for part in parts]), return_index=True, return_inverse=True
    )
    cluster = connect(holder, holder[first][gene], len(parts))
    exons = np.bincount(cluster, [part.exons for part in parts]).astype(np.int64)
    shares = rows_by_value((first_rows(exons) // TASK_EXONS)[cluster])
    return [[parts[number] for number in share] for share in shares]


def _relate(tree: Tree, genomes_at: GenomesAt, task: tuple[Path, list[Piece]]) -> tuple[dict[int, int], Table]:
    """Where the relations of each batch end in the task's file, and the leaders."""
    relations = relate(gather(task[1]), tree, genomes_at)
    batches = {name: table["key"] >> ROW_BITS for name, table in relations.items()}
    with writing_values(task[0]) as write:
        ends = {
            batch: write({name: take(relations[name], rows[name]) for name in relations})
            for batch, rows in split_rows(batches)
        }
    return ends, leaders_of(relations)
