"""Homologous exon tuples, and lifting exons from one genome to the others."""

from typing import NamedTuple

import numpy as np

from cgp_mpi.core.accelerate import kernel
from cgp_mpi.core.region import COPY, FLIPPED, Region
from cgp_mpi.crf.exons import EXON, MAX_EXON, exon_kinds, exon_lengths
from cgp_mpi.crf.parameters import MIN_EXON

LENGTH_CHANGE = 2  # a lifted exon is at most this many times as long as its source, plus LENGTH_SLACK
LENGTH_SLACK = 60  # bases


class Tuples(NamedTuple):
    """Exons whose ends share their columns, kind and frame. An exon with an unaligned end is a tuple of its own."""

    of_exon: np.ndarray  # int64[exons]
    first: np.ndarray  # int64[tuples]: the member that stands for the tuple


def end_bases(exons: np.ndarray) -> np.ndarray:
    """int64[exons, 2]: the positions of each exon's 5' and 3' base."""
    low, high, reverse = exons["start"], exons["end"] - 1, exons["reverse"]
    return np.stack([np.where(reverse, high, low), np.where(reverse, low, high)], axis=1)


def end_anchors(region: Region, exons: np.ndarray) -> np.ndarray:
    """For the 5' and 3' base: 2 * column, plus 1 where the exon runs against the columns; negative if unaligned."""
    assert region.alignment
    bases = end_bases(exons)
    against = (region.alignment.placement[bases] & FLIPPED != 0) != exons["reverse"][:, None]
    return 2 * region.alignment.column[bases].astype(np.int64) + against


def find_tuples(anchors: np.ndarray, exons: np.ndarray) -> Tuples:
    frame = (exon_kinds(exons) * 3 + exons["phase"]) * 3 + exon_lengths(exons) % 3
    keys = np.where(
        anchors.min(axis=1) >= 0, (anchors[:, 0] << 28 | anchors[:, 1]) * 36 + frame, -1 - np.arange(len(exons))
    )
    _, first, of_exon = np.unique(keys, return_index=True, return_inverse=True)
    return Tuples(of_exon, first)


def segment_numbers(region: Region, positions: np.ndarray) -> np.ndarray:
    return np.searchsorted(region.segments["offset"], positions, side="right") - 1


def leaf_positions(region: Region) -> np.ndarray:
    """int32[genomes, columns]: where in the region each leaf's base lies, or -1. Owned bases win over flanks."""
    assert region.alignment
    positions = np.full(region.alignment.bases.shape, -1, np.int32)
    _place_leaves(region.segments, region.alignment.column, region.alignment.placement, positions)
    return positions


def lift_exons(region: Region, positions: np.ndarray, exons: np.ndarray) -> np.ndarray:
    """The exons between the same columns in every genome, where they keep their frame. Signals are not checked."""
    assert region.alignment
    anchors = end_anchors(region, exons)
    sources = find_tuples(anchors, exons).first
    sources = sources[anchors[sources].min(axis=1) >= 0]
    five, three = (positions[:, anchors[sources, side] >> 1].astype(np.int64) for side in (0, 1))
    genome, number = np.nonzero((five >= 0) & (three >= 0))
    five, three, sources = five[genome, number], three[genome, number], sources[number]
    lifted = exons.take(sources).astype(EXON)
    source_length, flipped = exon_lengths(lifted), region.alignment.placement[np.stack([five, three])] & FLIPPED != 0
    reverse = flipped != (anchors[sources].T & 1 == 1)
    lifted["start"], lifted["end"] = np.where(reverse[0], three, five), np.where(reverse[0], five, three) + 1
    lifted["reverse"], length = reverse[0], exon_lengths(lifted)
    longest = np.minimum(LENGTH_CHANGE * source_length + LENGTH_SLACK, MAX_EXON - 1)
    return lifted[
        (reverse[0] == reverse[1]) & ((length - source_length) % 3 == 0) & (length >= MIN_EXON) & (length <= longest)
    ]


@kernel
def _place_leaves(segments: np.ndarray, column: np.ndarray, placement: np.ndarray, positions: np.ndarray) -> None:
    for segment in segments:
        row, shift = positions[segment["genome"]], segment["offset"] - segment["start"]
        for i in range(segment["offset"], segment["end"] + shift):
            is_owned = segment["owned_start"] <= i - shift < segment["owned_end"]
            if column[i] >= 0 and not placement[i] & COPY and (is_owned or row[column[i]] < 0):
                row[column[i]] = i
