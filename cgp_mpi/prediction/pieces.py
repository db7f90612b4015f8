"""Cutting a region into pieces that fit the processor's cache."""

import numpy as np

from cgp_mpi.comparative.homology import segment_numbers
from cgp_mpi.core.region import Region
from cgp_mpi.crf.strand import Piece, make_piece

PIECE_BASES = 150_000  # segments are added to a piece until it has so many


def region_pieces(region: Region) -> list[Piece]:
    """Runs of whole segments. Those without a known base are left out."""
    offsets = region.segments["offset"]
    starts = offsets[np.unique(offsets // PIECE_BASES, return_index=True)[1]].tolist()
    pieces = [make_piece(region.sequence[a:b], a) for a, b in zip(starts, [*starts[1:], None], strict=True)]
    return [piece for piece in pieces if len(piece.stretches)]


def owned_stretches(region: Region, stretches: np.ndarray) -> np.ndarray:
    """The parts of stretches that their segments own."""
    segments = region.segments[segment_numbers(region, stretches[:, 0])]
    shift = segments["offset"] - segments["start"]
    owned = np.clip(stretches, (segments["owned_start"] + shift)[:, None], (segments["owned_end"] + shift)[:, None])
    return owned[owned[:, 1] > owned[:, 0]]
