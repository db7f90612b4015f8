"""What is done to the blocks of one shard: sort them, drop repeated ones, choose leaves and summarise."""

import numpy as np

from cgp_mpi.core.accelerate import kernel
from cgp_mpi.core.intervals import best_of_each, differs_from_previous, merge_intervals
from cgp_mpi.synteny.axis import CONTIG_SPACING, Axis
from cgp_mpi.synteny.blocks import MAX_WIDTH, Blocks, row_ends
from cgp_mpi.synteny.index import Spans

COLLINEAR_GAP = 20_000  # bases; rows further apart do not continue each other
SPAN_BRIDGE = 4000  # bases; the longest break inside a span
RIVALS = 8  # earlier blocks that a block is compared with to see whether it repeats one


def sort_blocks(blocks: Blocks) -> Blocks:
    """Blocks in an order that depends only on their content, without those that another one contains.

    Overlapping chunks of an alignment repeat blocks whole, or cut short at the chunk's ends.
    """
    anchors, headers = blocks.anchors(), blocks.headers
    keys = (headers["digest"], -headers["width"], -headers["rows"], -anchors["size"].astype(int), anchors["start"])
    order = np.lexsort(keys)
    is_new = np.ones(len(order), bool)
    _mark_repeats(blocks.rows, blocks.first_rows(), order, np.empty_like(order), is_new)
    return blocks.take(order[is_new])


@kernel
def _mark_repeats(
    rows: np.ndarray, first_rows: np.ndarray, order: np.ndarray, kept: np.ndarray, is_new: np.ndarray
) -> None:
    """Clear `is_new` where each row of a block lies inside a row of an earlier one, both taken in their order."""
    kept_count = 0
    for rank in range(len(order)):
        block = order[rank]
        for rival in range(max(0, kept_count - RIVALS), kept_count):
            row = first_rows[block]
            for outer in range(first_rows[kept[rival]], first_rows[kept[rival] + 1]):
                lead = rows[row]["start"] - rows[outer]["start"]
                inside = lead >= 0 and lead + rows[row]["size"] <= rows[outer]["size"]
                if inside and rows[row]["minus"] == rows[outer]["minus"]:
                    row += 1
                if row == first_rows[block + 1]:
                    is_new[rank] = False
                    break
                if row == first_rows[block]:
                    break
        if is_new[rank]:
            kept[kept_count] = block
            kept_count += 1


def choose_leaves(blocks: Blocks, axis: Axis) -> None:
    """Set each row's `support` and `is_copy`. A genome's leaf is the anchor, or else its best supported row."""
    support = _collinear_bases(blocks, axis)
    blocks.rows["support"] = np.minimum(support, np.iinfo(np.int16).max)
    support[blocks.first_rows()[:-1]] = np.inf
    cells = blocks.block_of_rows() * len(axis.genomes) + axis.genome_at(blocks.rows["start"])
    blocks.rows["is_copy"] = True
    blocks.rows["is_copy"][best_of_each(cells, support)] = False


def _collinear_bases(blocks: Blocks, axis: Axis) -> np.ndarray:
    """For each row, the bases of its chain: rows that advance along their contig as their anchors do along theirs."""
    rows, anchors, block = blocks.rows, blocks.anchors(), blocks.block_of_rows()
    order = np.lexsort((rows["start"], axis.contig_at(anchors["start"])[block]))
    block = block[order]
    direction = np.where(rows["minus"][order] == anchors["minus"][block], 1, -1)
    anchor_step = np.diff(anchors["start"][block]) * direction[1:]
    row_step = np.diff(rows["start"][order])
    continues = (np.diff(direction) == 0) & (anchor_step > 0) & (row_step > 0)
    continues &= np.maximum(anchor_step, row_step) <= COLLINEAR_GAP + MAX_WIDTH
    chain = np.empty_like(order)
    chain[order] = np.append(0, np.cumsum(~continues))
    return np.bincount(chain, rows["size"])[chain]


def find_spans(blocks: Blocks, bundle_size: int) -> Spans:
    """The spans of sorted blocks, whose blocks and bundles are numbered from 0."""
    rows, block = blocks.rows, blocks.block_of_rows()
    bundle_of_block = np.cumsum(differs_from_previous(blocks.anchors()["start"] // bundle_size)) - 1
    bundle = bundle_of_block[block]
    # Move each bundle's rows to a stretch of their own, so that one merge serves all bundles.
    stretch = rows["start"].max() + CONTIG_SPACING
    starts, ends, span = merge_intervals(
        rows["start"] + bundle * stretch, row_ends(rows) + bundle * stretch, SPAN_BRIDGE
    )
    span_bundle = starts // stretch
    first_block, last_block = np.full(len(starts), len(blocks.headers)), np.zeros(len(starts), np.int64)
    np.minimum.at(first_block, span, block)
    np.maximum.at(last_block, span, block)
    aligned = np.bincount(span, rows["size"])
    width = np.bincount(bundle_of_block, blocks.headers["width"])[span_bundle]
    starts, ends = starts % stretch, ends % stretch
    fields = starts, ends, ends, aligned.astype(int), first_block, last_block + 1, span_bundle, width.astype(int)
    return sort_spans(np.array(fields))


def sort_spans(fields: np.ndarray) -> Spans:
    """Spans from an array with one row for each of their fields, of which `reach` is filled in here."""
    spans = Spans(*fields[:, np.argsort(Spans(*fields).start, kind="stable")])
    return spans._replace(reach=np.maximum.accumulate(spans.end))
