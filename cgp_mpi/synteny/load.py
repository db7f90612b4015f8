"""Read everything that a region needs: its segments with their flanks, and the blocks that overlap them."""

from collections.abc import Sequence

import numpy as np

from cgp_mpi.core.dna import BASE_BITS, UNKNOWN, GeneticCode, reverse_complement
from cgp_mpi.core.intervals import merge_intervals, overlapping_pairs
from cgp_mpi.core.region import MAX_FLANK, PADDING, SEGMENT, Alignment, Region
from cgp_mpi.synteny.axis import Axis, Contigs, clade_axis
from cgp_mpi.synteny.blocks import row_ends
from cgp_mpi.synteny.index import AlignmentIndex
from cgp_mpi.synteny.layout import Layout
from cgp_mpi.synteny.order import order_blocks
from cgp_mpi.synteny.plan import RegionPlan

SIGNAL_CONTEXT = 200  # bases that a flank reaches beyond the end of any open frame
FLANK_GROWTH = 4


def load_region(
    plan: RegionPlan, genomes: Sequence[Contigs], index: AlignmentIndex | None, code: GeneticCode
) -> Region:
    """Flanks reach past every open reading frame, so an exon that overlaps the owned bases is seen whole."""
    closes_frame = _frame_closers(code)
    segments = np.empty(len(plan.owned), SEGMENT)
    padding = np.full(PADDING, UNKNOWN, np.uint8)
    parts, offset = [padding], PADDING
    for number, (genome, contig, owned_start, owned_end) in enumerate(plan.owned.tolist()):
        start = owned_start - _flank_size(genomes[genome], contig, owned_start, -1, plan.flank, closes_frame)
        end = owned_end + _flank_size(genomes[genome], contig, owned_end, 1, plan.flank, closes_frame)
        segments[number] = genome, contig, start, end, owned_start, owned_end, offset
        parts += genomes[genome].fetch(contig, start, end), padding
        offset += end - start + PADDING
    segments = segments[np.lexsort((segments["start"], segments["contig"], segments["genome"]))]
    alignment = _load_alignment(segments, offset, clade_axis(*genomes), index) if index else None
    return Region(plan.number, segments, np.concatenate(parts), alignment)


def _frame_closers(code: GeneticCode) -> np.ndarray:
    """bool[2, 512]: whether a triplet of three-bit codes has an N or is a stop, on either strand."""
    closes = np.ones((2, 8, 8, 8), bool)
    stops = code.is_stop.reshape(4, 4, 4)
    closes[:, :4, :4, :4] = stops, stops[::-1, ::-1, ::-1].T
    return closes.reshape(2, -1)


def _flank_size(genome: Contigs, contig: int, edge: int, direction: int, least: int, closes_frame: np.ndarray) -> int:
    """How far to read beyond `edge` for a stop codon or N in all six frames, and the context after the last."""
    room = min(int(genome.lengths[contig]) - edge if direction > 0 else edge, MAX_FLANK)
    size = 0
    while max(size, least) < room:
        size = min(max(size * FLANK_GROWTH, least, SIGNAL_CONTEXT), room)
        codes = genome.fetch(contig, *sorted((edge, edge + direction * size)))
        outward = ((codes if direction > 0 else reverse_complement(codes)) & BASE_BITS).astype(np.int16)
        triplets = (outward[:-2] * 64 + outward[1:-1] * 8 + outward[2:])[: (size - 2) // 3 * 3]
        closed = closes_frame.take(triplets, axis=1).reshape(2, -1, 3)
        if closed.any(axis=1).all():
            last_stop_end = int((closed.argmax(axis=1) * 3 + (3, 4, 5)).max())
            return min(max(least, last_stop_end + SIGNAL_CONTEXT), room)
    return room


def _load_alignment(segments: np.ndarray, length: int, axis: Axis, index: AlignmentIndex) -> Alignment | None:
    starts = axis.position(segments["genome"], segments["contig"], segments["start"])
    ends = starts + segments["end"] - segments["start"]
    wanted_starts, wanted_ends, _ = merge_intervals(starts, ends)
    blocks, first_columns = index.blocks_near(axis, wanted_starts, wanted_ends)
    rows, _ = overlapping_pairs(blocks.rows["start"], row_ends(blocks.rows), wanted_starts, wanted_ends, wanted_ends)
    if not len(rows):
        return None
    overlapping = np.flatnonzero(np.bincount(blocks.block_of_rows()[rows]))
    blocks = blocks.take(overlapping)
    order, turned = order_blocks(blocks, axis)
    layout = Layout.of(blocks.take(order), turned[order])
    return Alignment(
        *layout.leaf_rows(axis),
        *layout.base_columns(starts, ends, segments["offset"], length),
        layout.clade_columns(first_columns[overlapping[order]]),
    )
