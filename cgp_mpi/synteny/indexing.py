"""From blocks in any order to an AlignmentIndex: an external sort whose steps are independent tasks.

A reader writes its blocks as sorted batches. Each shard then collects a range of anchors from the batches, and each
genome collects its spans from the shards. The ranges follow from counts of rows alone, so the index is the same
whatever the order of the blocks, the number of files and the number of ranks.
"""

from collections.abc import Iterable, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cgp_mpi.core.files import delete_files
from cgp_mpi.core.intervals import differs_from_previous, merge_intervals
from cgp_mpi.core.tasks import RunTasks
from cgp_mpi.synteny.axis import Axis, Contigs, clade_axis
from cgp_mpi.synteny.blocks import BlockFile, Blocks, join_blocks, row_ends, write_arrays
from cgp_mpi.synteny.index import AlignmentIndex, Spans, spans_path
from cgp_mpi.synteny.shards import choose_leaves, find_spans, sort_blocks, sort_spans

SHARD_RUNS = 1 << 20  # about the most ungapped runs in a shard
TILE = 1 << 17  # positions; shards hold whole tiles of anchors
TILE_RUNS = 1024  # runs that each tile counts for besides its own, which bounds the bundles of a shard
BUNDLE_SIZES = (4096, 8192, 16384, 32768)  # positions; they divide TILE
SPAN_TARGET = 1 << 20  # bundles grow until a clade has about this many spans
BUNDLE_BASES = 1 << 19  # but beyond the second size, not to more bases over all genomes: a region needs several


class Batch(NamedTuple):
    """A file of blocks, sorted by the tile of their anchor."""

    file: BlockFile
    tiles: np.ndarray  # those that have blocks
    first_blocks: np.ndarray  # of each tile, and last the total
    runs: np.ndarray  # in each tile


class Shard(NamedTuple):
    file: BlockFile
    bundle_count: int
    first_spans: np.ndarray  # of each genome in the file of spans, and last the total
    first_covered: np.ndarray  # likewise in the file of covered intervals
    anchored_bases: np.ndarray  # per genome


def write_batches(parts: Iterable[Blocks], folder: Path, name: str) -> list[Batch]:
    """Write a stream of blocks in files of bounded size."""
    batches: list[Batch] = []
    pending, runs = [], 0
    for part in chain(parts, [None]):
        if part is not None:
            pending.append(part)
            runs += len(part.runs)
        if runs >= SHARD_RUNS or (part is None and runs):
            batches.append(_write_batch(folder / f"{name}.{len(batches)}.blocks", join_blocks(pending)))
            pending, runs = [], 0
    return batches


def _write_batch(path: Path, blocks: Blocks) -> Batch:
    tiles = blocks.anchors()["start"] // TILE
    order = np.argsort(tiles, kind="stable")
    if (np.diff(tiles) < 0).any():
        blocks, tiles = blocks.take(order), tiles[order]
    first_blocks = np.append(np.flatnonzero(differs_from_previous(tiles)), len(tiles))
    runs = np.diff(blocks.first_runs()[blocks.first_rows()[first_blocks]])
    return Batch(BlockFile.write(path, blocks), tiles[first_blocks[:-1]], first_blocks, runs)


def build_index(batches: Sequence[Batch], genomes: Sequence[Contigs], folder: Path, run: RunTasks) -> AlignmentIndex:
    """Sort the batches into shards in `folder`, and delete them."""
    sources = list(enumerate(_shard_sources(batches)))
    shards: list[Shard] = run(partial(_write_shard, genomes, folder), sources, label="Sorting the alignment")
    aligned = run(partial(_write_spans, shards, folder), range(len(genomes)), label="Indexing the alignment")
    summaries = [shard.file.path.with_suffix(suffix) for shard in shards for suffix in (".spans", ".covered")]
    delete_files([batch.file.path for batch in batches] + summaries, run)
    return AlignmentIndex(
        folder,
        [shard.file for shard in shards],
        sum(shard.bundle_count for shard in shards),
        clade_axis(*genomes).genome_origins,
        np.array(aligned),
        sum((shard.anchored_bases for shard in shards), np.zeros(len(genomes), np.int64)),
    )


def _shard_sources(batches: Sequence[Batch]) -> list[list[tuple[BlockFile, int, int]]]:
    """For each shard, the ranges of blocks that it takes from the batches."""
    if not batches:
        return []
    tiles, tile_of = np.unique(np.concatenate([batch.tiles for batch in batches]), return_inverse=True)
    runs = np.bincount(tile_of, np.concatenate([batch.runs for batch in batches])) + TILE_RUNS
    first_tiles = tiles[differs_from_previous((np.cumsum(runs) - runs) // SHARD_RUNS)]
    sources: list[list[tuple[BlockFile, int, int]]] = [[] for _ in first_tiles]
    for batch in batches:
        bounds = batch.first_blocks[np.append(np.searchsorted(batch.tiles, first_tiles), len(batch.tiles))]
        for shard in np.flatnonzero(np.diff(bounds)):
            sources[shard].append((batch.file, int(bounds[shard]), int(bounds[shard + 1])))
    return sources


def _bundle_size(axis: Axis) -> int:
    largest = max(BUNDLE_BASES // len(axis.genomes), BUNDLE_SIZES[1])
    sizes = [size for size in BUNDLE_SIZES if size <= largest]
    return next((size for size in sizes if size * SPAN_TARGET >= axis.lengths.sum()), sizes[-1])


def _write_shard(genomes: Sequence[Contigs], folder: Path, task: tuple[int, list[tuple[BlockFile, int, int]]]) -> Shard:
    number, sources = task
    axis = clade_axis(*genomes)
    blocks = sort_blocks(join_blocks([file.read(first, end)[0] for file, first, end in sources]))
    choose_leaves(blocks, axis)
    spans, anchors = find_spans(blocks, _bundle_size(axis)), blocks.anchors()
    covered_starts, covered_ends, _ = merge_intervals(blocks.rows["start"], row_ends(blocks.rows))
    path = folder / f"shard{number}.blocks"
    write_arrays(path.with_suffix(".spans"), np.column_stack(spans))
    write_arrays(path.with_suffix(".covered"), np.column_stack([covered_starts, covered_ends]))
    return Shard(
        BlockFile.write(path, blocks),
        int(spans.bundle.max()) + 1,
        np.searchsorted(spans.start, axis.genome_origins),
        np.searchsorted(covered_starts, axis.genome_origins),
        np.bincount(axis.genome_at(anchors["start"]), anchors["size"], len(axis.genomes)).astype(np.int64),
    )


def _read_fields(path: Path, field_count: int, bounds: np.ndarray) -> np.ndarray:
    first, end = bounds * field_count
    return np.fromfile(path, np.int64, end - first, offset=first * 8).reshape(-1, field_count).T


def _write_spans(shards: Sequence[Shard], folder: Path, genome: int) -> int:
    """Collect a genome's spans from all shards. Returns the number of its bases that are aligned."""
    parts, covered = [np.empty((len(Spans._fields), 0), np.int64)], [np.empty((2, 0), np.int64)]
    blocks_before = bundles_before = 0
    for shard in shards:
        path, bounds = shard.file.path, slice(genome, genome + 2)
        covered.append(_read_fields(path.with_suffix(".covered"), 2, shard.first_covered[bounds]))
        parts.append(_read_fields(path.with_suffix(".spans"), len(Spans._fields), shard.first_spans[bounds]))
        spans = Spans(*parts[-1])
        spans.first_block[:] += blocks_before
        spans.end_block[:] += blocks_before
        spans.bundle[:] += bundles_before
        blocks_before += shard.file.block_count
        bundles_before += shard.bundle_count
    write_arrays(spans_path(folder, genome), *sort_spans(np.concatenate(parts, axis=1)))
    starts, ends = np.concatenate(covered, axis=1)
    starts, ends, _ = merge_intervals(starts, ends)
    return int((ends - starts).sum())
