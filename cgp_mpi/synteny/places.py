"""Cut each genome into short pieces, and give homologous pieces neighbouring places on one line.

Genomes are taken in turn, the alignment's reference first. A span whose bundle has a place already is offered that
place, and takes it unless that would cut the genome for too little gain. A bundle that has none takes it from its span:
beside a placed neighbour on the contig, or else at the span's own position on the axis. Places of long unaligned
stretches lie beyond all others.
"""

from typing import NamedTuple

import numpy as np

from cgp_mpi.core.accelerate import kernel
from cgp_mpi.core.intervals import best_of_each, differs_from_previous, split_evenly
from cgp_mpi.synteny.axis import Axis
from cgp_mpi.synteny.index import AlignmentIndex, Spans

NOWHERE = -1
LONGEST_INSERTION = 40_000  # bases; a longer stretch without a place is not kept with its neighbours
NEARBY_PLACES = 100_000  # places further apart than this probably fall into different regions
INSERTION_SCALE = 64  # bases per place in an insertion, which thus stays beside the span that it follows
LOOKBACK = 64  # spans that can be passed over without a cut
END_MARGIN = 500  # bases that stay with the last span before a long unaligned stretch


class Pieces(NamedTuple):
    """Intervals that tile the contigs, in the order of the axis."""

    start: np.ndarray
    end: np.ndarray
    place: np.ndarray
    columns: np.ndarray  # about how many the piece adds to the alignment of its region


def place_pieces(axis: Axis, index: AlignmentIndex | None, piece_size: int, cut_cost: int) -> Pieces:
    """Pieces of at most `piece_size` bases. A change of place must keep `cut_cost` more bases with their homologs."""
    genome_count = len(axis.genomes)
    bundle_places = np.full(index.bundle_count if index else 0, NOWHERE)
    by_genome = {}
    for genome in np.argsort(-index.anchored_bases, kind="stable") if index else range(genome_count):
        spans = index.spans(genome) if index else Spans(*np.empty((len(Spans._fields), 0), np.int64))
        places, columns = _place_spans(axis, spans, bundle_places, cut_cost)
        starts, ends, piece_places = _tile_contigs(axis, genome, spans, places)
        starts, ends, source = split_evenly(starts, ends, piece_size)
        piece_places = np.where(piece_places[source] == NOWHERE, axis.origins[-1] + starts, piece_places[source])
        piece_of_span = np.searchsorted(starts, (spans.start + spans.end) // 2, "right") - 1
        by_genome[genome] = Pieces(starts, ends, piece_places, np.bincount(piece_of_span, columns, len(starts)))
    return Pieces(*map(np.concatenate, zip(*(by_genome[genome] for genome in range(genome_count)), strict=True)))


def _place_spans(axis: Axis, spans: Spans, bundle_places: np.ndarray, cut_cost: int) -> tuple[np.ndarray, np.ndarray]:
    """The place of each span of a genome, or NOWHERE for a stray one, and its new columns. Places its bundles too."""
    offered = bundle_places[spans.bundle]
    places = np.full(len(offered), NOWHERE)
    known, new = np.flatnonzero(offered != NOWHERE), np.flatnonzero(offered == NOWHERE)
    if len(known):
        start, end, aligned = spans.start[known], spans.end[known], spans.aligned[known]
        accepted, scratch = np.zeros(len(known), bool), np.empty((3, len(known)), np.int64)
        _accept_offers(axis.contig_at(start), start, end, aligned, offered[known], cut_cost, scratch, accepted)
        places[known[accepted]] = offered[known[accepted]]
    columns = np.where(places == NOWHERE, np.minimum(spans.aligned, spans.bundle_width), 0)
    places[new] = _places_beside(spans, np.flatnonzero(places != NOWHERE), places, new)
    founders = new[best_of_each(spans.bundle[new], spans.aligned[new])]
    bundle_places[spans.bundle[founders]] = places[founders]
    columns[founders] = spans.bundle_width[founders]
    return places, columns


@kernel
def _accept_offers(
    contig: np.ndarray,
    start: np.ndarray,
    end: np.ndarray,
    aligned: np.ndarray,
    place: np.ndarray,
    cut_cost: int,
    scratch: np.ndarray,
    accepted: np.ndarray,
) -> None:
    """Choose the spans that keep most bases with their homologs, less `cut_cost` for each jump within a contig.

    score[i] = max over earlier j of score[j] + (aligned bases of i beyond the end of j) - (cost of a jump from j to i),
    where j is one of the last LOOKBACK spans or the contig's best so far. The search stops where `ceiling`, the highest
    score up to a span, shows that none before it can win.
    """
    score, previous, ceiling = scratch[0], scratch[1], scratch[2]
    best = best_before_contig = -1
    for span in range(len(start)):
        if span and contig[span] != contig[span - 1]:
            best_before_contig, best = best, -1
        score[span], previous[span] = aligned[span], best_before_contig
        for step in range(min(span, LOOKBACK) + 1):
            other = span - step if step else best
            if other < 0 or contig[other] != contig[span] or ceiling[other] + aligned[span] <= score[span]:
                break
            size = end[span] - start[span]
            total = score[other] + aligned[span] * min(size, end[span] - end[other]) // size
            if abs(place[span] - place[other]) > NEARBY_PLACES:
                total -= cut_cost
            if total > score[span]:
                score[span], previous[span] = total, other
        if best < 0 or score[span] > score[best]:
            best = span
        ceiling[span] = score[best]
    while best >= 0:
        accepted[best] = True
        best = previous[best]


def _places_beside(spans: Spans, placed: np.ndarray, places: np.ndarray, new: np.ndarray) -> np.ndarray:
    """Places for the `new` spans: beside the nearest of the `placed` ones, if that is near."""
    starts = spans.start[new]
    if not len(placed):
        return starts
    after = np.searchsorted(placed, new)
    left, right = placed[np.maximum(after - 1, 0)], placed[np.minimum(after, len(placed) - 1)]
    nearest = np.where(abs(starts - spans.start[left]) <= abs(starts - spans.start[right]), left, right)
    distance = abs(starts - spans.start[nearest])
    return np.where(distance <= LONGEST_INSERTION, places[nearest] + distance // INSERTION_SCALE, starts)


def _tile_contigs(axis: Axis, genome: int, spans: Spans, places: np.ndarray) -> tuple[np.ndarray, ...]:
    """Starts, ends and places of intervals that tile a genome: each placed span grows to meet its neighbours."""
    contigs = np.arange(*axis.first_contig[genome : genome + 2])
    placed = places != NOWHERE
    starts, reach, places = spans.start[placed], np.maximum.accumulate(spans.end[placed]), places[placed]
    contig = axis.contig_at(starts)
    is_first = differs_from_previous(contig)
    is_last = np.roll(is_first, -1)
    left = np.where(is_first, axis.origins[contig], np.roll(reach, 1))
    right = np.where(is_last, axis.origins[contig] + axis.lengths[contig], np.roll(starts, -1))
    near_cuts = np.where(is_first, left, np.minimum((left + starts) // 2, starts))
    span_cuts = np.where(starts - left > LONGEST_INSERTION, starts - END_MARGIN, near_cuts)
    unplaced_cuts = np.append(axis.origins[contigs], reach[right - reach > LONGEST_INSERTION] + END_MARGIN)
    cuts = np.append(unplaced_cuts, span_cuts)
    order = np.argsort(cuts, kind="stable")  # of equal cuts, the last begins an interval and the others are empty
    cuts, places = cuts[order], np.append(np.full(len(unplaced_cuts), NOWHERE), places)[order]
    contig = axis.contig_at(cuts)
    return cuts, np.minimum(np.append(cuts[1:], axis.origins[-1]), axis.origins[contig] + axis.lengths[contig]), places
