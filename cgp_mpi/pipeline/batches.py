"""Batches: runs of whole contigs of one genome, the unit of stitching."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from cgp_mpi.core.intervals import first_rows, split_rows

BATCH_BASES = 4_000_000  # a batch starts with the first contig that begins past each multiple of this

Tables = dict[str, np.ndarray]  # structured arrays, each sorted by its fields `genome` and `contig`


class Batch(NamedTuple):
    number: int
    genome: int
    contigs: range
    bases: int


def plan_batches(contig_lengths: Sequence[np.ndarray]) -> list[Batch]:
    """Batches in the order of genomes and contigs, given each genome's contig lengths."""
    batches: list[Batch] = []
    for genome, lengths in enumerate(contig_lengths):
        firsts = np.unique(first_rows(lengths) // BATCH_BASES, return_index=True)[1].tolist()
        for first, end in zip(firsts, [*firsts[1:], len(lengths)], strict=True):
            batches.append(Batch(len(batches), genome, range(first, end), int(lengths[first:end].sum())))
    return batches


class BatchFinder:
    """Tells which batch each row of a table belongs to."""

    def __init__(self, batches: Sequence[Batch]) -> None:
        self._first_keys = np.array([_key(batch.genome, batch.contigs.start) for batch in batches], np.int64)

    def split(self, tables: Tables) -> Iterator[tuple[int, Tables]]:
        """Each batch that has a row in any table, with its rows of every table."""
        for number, rows in split_rows({name: self._numbers(table) for name, table in tables.items()}):
            yield number, {name: table[rows[name]] for name, table in tables.items()}

    def _numbers(self, table: np.ndarray) -> np.ndarray:
        keys = _key(table["genome"].astype(np.int64), table["contig"])
        return np.searchsorted(self._first_keys, keys, side="right") - 1


def _key(genome: int | np.ndarray, contig: int | np.ndarray) -> int | np.ndarray:
    return genome << 32 | contig
