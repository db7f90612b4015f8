"""The store of trusted and lifted genes, from which regions and stitching read by interval."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from cgp_mpi.core.intervals import overlapping_pairs
from cgp_mpi.liftover.lifts import Locus
from cgp_mpi.pipeline.values import read_value
from cgp_mpi.synteny.axis import Axis
from cgp_mpi.synteny.blocks import write_arrays

CHUNK_LOCI = 32  # neighbouring loci that are read together
CHUNK_GAP = 200_000  # bases without a locus that end a chunk


class Chunks(NamedTuple):
    """int64 arrays, sorted by start."""

    start: np.ndarray  # on the axis
    end: np.ndarray
    shard: np.ndarray
    value_end: np.ndarray  # in the shard
    reach: np.ndarray  # the highest end so far


class LocusStore(NamedTuple):
    """A handle on a folder of shards and the index of their chunks."""

    folder: Path

    def shard_path(self, number: int) -> Path:
        return self.folder / f"shard{number}"

    def write_index(self, chunks: Sequence[np.ndarray]) -> None:
        """`chunks` are what `write_chunks` gave for each shard."""
        table = np.concatenate(chunks)
        table = table[np.argsort(table[:, 0], kind="stable")]
        write_arrays(self.folder / "index", table.T, np.maximum.accumulate(table[:, 1]))

    def overlapping(self, axis: Axis, starts: np.ndarray, ends: np.ndarray) -> list[list[Locus]]:
        """The loci that overlap each interval of the axis."""
        chunks = Chunks(*np.asarray(np.memmap(self.folder / "index", np.int64, "r")).reshape(len(Chunks._fields), -1))
        queries, hits = overlapping_pairs(starts, ends, chunks.start, chunks.end, chunks.reach)
        read = {
            hit: read_value(self.shard_path(chunks.shard[hit]), int(chunks.value_end[hit]))
            for hit in set(hits.tolist())
        }
        found: list[list[Locus]] = [[] for _ in starts]
        for query, hit in zip(queries.tolist(), hits.tolist(), strict=True):
            origin = axis.origins[axis.contig_at(chunks.start[hit])]
            low, high = int(starts[query] - origin), int(ends[query] - origin)
            found[query] += [locus for locus in read[hit] if locus.span[0] < high and low < locus.span[1]]
        return found


def write_chunks(loci: Sequence[Locus], axis: Axis, shard: int, write: Callable[[Any], int]) -> np.ndarray:
    """Write loci into a shard. Returns a row for each chunk, with the first four fields of `Chunks`."""
    rows = []
    for chunk in _chunks(loci):
        origin = axis.origins[axis.first_contig[chunk[0].genome] + chunk[0].contig]
        rows.append((origin + chunk[0].span[0], origin + max(each.span[1] for each in chunk), shard, write(chunk)))
    return np.array(rows, np.int64).reshape(-1, 4)


def _chunks(loci: Sequence[Locus]) -> Iterator[list[Locus]]:
    chunk: list[Locus] = []
    for locus in sorted(loci, key=lambda each: (each.genome, each.contig, each.span)):
        if chunk and (len(chunk) == CHUNK_LOCI or not _are_neighbours(chunk[-1], locus)):
            yield chunk
            chunk = []
        chunk.append(locus)
    if chunk:
        yield chunk


def _are_neighbours(left: Locus, right: Locus) -> bool:
    return (left.genome, left.contig) == (right.genome, right.contig) and right.span[0] - left.span[1] < CHUNK_GAP
