"""Order and turn a region's blocks so that rows read on from one block to the next."""

import numpy as np

from cgp_mpi.core.accelerate import kernel, subroutine
from cgp_mpi.synteny.axis import Axis
from cgp_mpi.synteny.blocks import Blocks, row_ends
from cgp_mpi.synteny.shards import COLLINEAR_GAP

_UNPLACED = -1


def order_blocks(blocks: Blocks, axis: Axis) -> tuple[np.ndarray, np.ndarray]:
    """The blocks from left to right, and for each block whether it is turned.

    A thread is leaf rows that follow each other closely on a contig. Threads are laid out in turn, those of the genome
    with most anchors first; each puts the blocks that have no position yet beside its blocks that have one.
    """
    leaves = np.flatnonzero(~blocks.rows["is_copy"])
    anchors = blocks.anchors()
    anchored = np.bincount(axis.genome_at(anchors["start"]), anchors["size"], len(axis.genomes))
    starts = blocks.rows["start"][leaves]
    leaves = leaves[np.lexsort((starts, -anchored[axis.genome_at(starts)]))]
    rows = blocks.rows.take(leaves)
    breaks = np.flatnonzero(abs(rows["start"][1:] - row_ends(rows)[:-1]) > COLLINEAR_GAP) + 1
    thread_bounds = np.concatenate([[0], breaks, [len(rows)]])

    count = len(blocks.headers)
    neighbours = np.full((count + 1, 2), _UNPLACED)
    neighbours[count] = count
    order, turned = np.empty(count, np.int64), np.zeros(count, bool)
    _lay_out(thread_bounds, blocks.block_of_rows()[leaves], rows["minus"].copy(), neighbours, turned, order)
    return order, turned


@subroutine
def _insert(neighbours: np.ndarray, block: int, beside: int, side: int) -> None:
    beyond = neighbours[beside, side]
    neighbours[block, side], neighbours[block, 1 - side] = beyond, beside
    neighbours[beside, side] = neighbours[beyond, 1 - side] = block


@kernel
def _lay_out(
    thread_bounds: np.ndarray,
    block: np.ndarray,
    minus: np.ndarray,
    neighbours: np.ndarray,
    turned: np.ndarray,
    order: np.ndarray,
) -> None:
    """`neighbours` holds the left and right links of a ring of the blocks; its last entry marks both ends."""
    ends = len(order)
    for thread in range(len(thread_bounds) - 1):
        first, end = thread_bounds[thread], thread_bounds[thread + 1]
        seed = first
        while seed < end and neighbours[block[seed], 0] == _UNPLACED:
            seed += 1
        if seed == end:
            seed = first
            turned[block[seed]] = minus[seed]
            _insert(neighbours, block[seed], ends, 0)
        for step in range(-1, 2, 2):
            row = seed + step
            while first <= row < end:
                if neighbours[block[row], 0] == _UNPLACED:
                    is_flipped = minus[row - step] != turned[block[row - step]]
                    turned[block[row]] = minus[row] != is_flipped
                    _insert(neighbours, block[row], block[row - step], 1 if (step > 0) != is_flipped else 0)
                row += step
    current = neighbours[ends, 1]
    for rank in range(ends):
        order[rank], current = current, neighbours[current, 1]
