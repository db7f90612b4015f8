"""Cut every genome into segments, and group the segments into regions.

The pieces of all genomes are sorted by their place (see `places`), and that list is cut wherever a region is full.
Pieces that are neighbours on a contig and in one region then join into segments.
"""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from cgp_mpi.core.intervals import best_of_each, differs_from_previous, runs, split_evenly
from cgp_mpi.synteny.axis import Axis, Contigs, clade_axis
from cgp_mpi.synteny.index import AlignmentIndex
from cgp_mpi.synteny.places import Pieces, place_pieces
from cgp_mpi.synteny.settings import SyntenySettings

OWNED = np.dtype([("genome", np.int32), ("contig", np.int32), ("start", np.int64), ("end", np.int64)])

CELLS_PER_BASE = 4  # a region's alignment may have this many cells for each base that it may own
PIECES_PER_REGION = 8  # at least, so that regions can be filled evenly
CELL_COST = 0.25  # bases that take as long to predict as one alignment cell
SEGMENT_COST = 500  # likewise for one segment, apart from its bases
DESCRIBED_SEGMENTS = 3


class RegionPlan(NamedTuple):
    """What one region owns."""

    number: int
    owned: np.ndarray  # OWNED, sorted
    flank: int  # bases
    columns: int = 0  # of its alignment, estimated
    cost: float = 0.0  # in bases of one unaligned sequence

    @property
    def bases(self) -> int:
        return int((self.owned["end"] - self.owned["start"]).sum())

    def describe(self, names: Sequence[str], genomes: Sequence[Contigs]) -> str:
        """The region's size and its longest segments, in 1-based coordinates."""
        longest = self.owned[np.argsort(self.owned["start"] - self.owned["end"], kind="stable")[:DESCRIBED_SEGMENTS]]
        segments = [
            f"{names[genome]} {genomes[genome].names[contig]}:{start + 1}-{end}"
            for genome, contig, start, end in longest.tolist()
        ]
        if len(self.owned) > len(longest):
            segments.append(f"{len(self.owned) - len(longest)} more")
        return f"region {self.number} ({self.bases:,} bases: {', '.join(segments)})"


def plan_regions(
    genomes: Sequence[Contigs], index: AlignmentIndex | None, settings: SyntenySettings
) -> list[RegionPlan]:
    """Regions that together own every base once, with as many bases as possible beside their homologs."""
    axis = clade_axis(*genomes)
    size = settings.largest_region(len(genomes) if index else 0)
    pieces = place_pieces(axis, index, size // PIECES_PER_REGION, settings.flank_size)
    regions = _fill_regions(pieces, size, size * CELLS_PER_BASE / len(genomes))
    regions = _absorb_short_segments(pieces, regions, min(settings.flank_size, size // PIECES_PER_REGION))
    columns = np.bincount(regions, pieces.columns)
    first, last = _join_pieces(pieces, regions)
    starts, ends, source = split_evenly(pieces.start[first], pieces.end[last], settings.segment_size)
    regions = regions[first][source]
    order = np.argsort(regions, kind="stable")
    firsts = runs(regions[order])[0]
    return _make_plans(axis, starts[order], ends[order], firsts, columns[regions[order[firsts]]], settings.flank_size)


def _make_plans(
    axis: Axis, starts: np.ndarray, ends: np.ndarray, firsts: np.ndarray, columns: np.ndarray, flank: int
) -> list[RegionPlan]:
    """Segments come region by region; `firsts` and `columns` have an entry for each region."""
    owned = np.empty(len(starts), OWNED)
    owned["genome"], owned["contig"], owned["start"] = axis.locate(starts)
    owned["end"] = owned["start"] + ends - starts
    flanks = np.minimum([owned["start"], axis.lengths[axis.contig_at(starts)] - owned["end"]], flank).sum(axis=0)
    columns = columns.astype(np.int64)
    costs = np.add.reduceat(ends - starts + SEGMENT_COST + flanks, firsts) + CELL_COST * len(axis.genomes) * columns
    regions = zip(pairwise([*firsts.tolist(), len(owned)]), columns.tolist(), costs.tolist(), strict=True)
    return [RegionPlan(number, owned[slice(*rows)], flank, *rest) for number, (rows, *rest) in enumerate(regions)]


def _fill_regions(pieces: Pieces, most_bases: float, most_columns: float) -> np.ndarray:
    """The region of each piece. Regions are about equally full, and pieces of one place stay together if they fit."""
    order = np.argsort(pieces.place, kind="stable")
    places = pieces.place[order]
    loads = [(pieces.end - pieces.start) / most_bases, pieces.columns / most_columns]
    totals = [np.append(0, np.cumsum(load[order])) for load in loads]
    regions = np.empty(len(order), np.int64)
    first = region = 0
    while first < len(order):
        remaining = max(total[-1] - total[first] for total in totals)
        share = remaining / math.ceil(remaining)
        full = min(total.searchsorted(total[first] + 1, "right") - 1 for total in totals)
        even = min(total.searchsorted(total[first] + share) for total in totals)
        end = len(order) if remaining <= 1 else max(min(full, even), first + 1)
        if end < len(order):
            before, after = places.searchsorted(places[end]), places.searchsorted(places[end - 1], "right")
            end = after if after <= full else before if before > first else end
        regions[order[first:end]] = region
        first, region = int(end), region + 1
    return regions


def _join_pieces(pieces: Pieces, regions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first and last piece of each stretch of a contig that lies in one region."""
    opens = differs_from_previous(regions) | (pieces.start != np.roll(pieces.end, 1))
    return np.flatnonzero(opens), np.flatnonzero(np.roll(opens, -1))


def _absorb_short_segments(pieces: Pieces, regions: np.ndarray, shortest: int) -> np.ndarray:
    """Give a stretch that is not worth its flanks to the one before it, or at a contig's start to the one after."""
    first, last = _join_pieces(pieces, regions)
    starts, ends = pieces.start[first], pieces.end[last]
    contig = np.cumsum(starts != np.roll(ends, 1))
    stays = ends - starts >= shortest
    stays[best_of_each(contig, ends - starts)] = True
    staying = np.flatnonzero(stays)
    before = np.cumsum(stays) - 1
    takes_next = (before < 0) | (contig[staying[before]] != contig)
    return np.repeat(regions[first[staying[before + takes_next]]], last + 1 - first)
