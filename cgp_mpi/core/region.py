"""A syntenic region: the unit of work, with everything that a worker read for it."""

from typing import NamedTuple

import numpy as np

PADDING = 16  # UNKNOWN bases before, between and after the segments in `Region.sequence`
MAX_FLANK = 200_000  # bases; short of this, a flank reaches past every open frame or to the end of the contig

# Contig coordinates are 0-based, half-open, and always on the contig's forward strand.
SEGMENT = np.dtype(
    [
        ("genome", np.int32),
        ("contig", np.int32),  # in the order of the genome's FASTA
        ("start", np.int64),  # what is loaded: the owned interval and its flanks
        ("end", np.int64),
        ("owned_start", np.int64),  # every base of every genome is owned by exactly one segment
        ("owned_end", np.int64),
        ("offset", np.int64),  # where `start` lies in `Region.sequence`
    ]
)

# Flags of `Alignment.placement`.
FLIPPED = 1  # the base is aligned as its complement: columns fall as the contig's coordinates rise
COPY = 2  # the base is in a further copy of the block, not in the row that is its genome's leaf


class Alignment(NamedTuple):
    """Every block that overlaps a region's segments, side by side, collinear blocks adjacent and in order.

    A block brings all of its rows, also those that lie outside the region's segments. `coordinate`
    rises by one with each base along a row, also from block to block where the row continues without
    a break, and jumps by what the alignment skips; a gap repeats the value before it. It wraps
    around, and only differences mean anything.
    """

    bases: np.ndarray  # uint8[genomes, columns]: each genome's leaf row; 0 to 3, GAP, or UNKNOWN if N or absent
    coordinate: np.ndarray  # int32[genomes, columns]
    column: np.ndarray  # int32[len(Region.sequence)]: the column of each base, or -1
    placement: np.ndarray  # uint8[len(Region.sequence)]: FLIPPED | COPY
    clade_column: np.ndarray  # int64[columns]: 2 * (number in the whole alignment) + (1 if the block was turned)


class Region(NamedTuple):
    """Segments of some genomes and the alignment among them."""

    number: int
    segments: np.ndarray  # SEGMENT, sorted by genome, contig and start
    sequence: np.ndarray  # uint8 base codes of all segments, forward strand, with PADDING around each
    alignment: Alignment | None  # None where no block with two rows overlaps the segments
