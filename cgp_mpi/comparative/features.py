"""What the comparative network sees of a homologous exon tuple.

Every feature is a likelihood ratio, a rate against its neutral expectation or a branch length, so
that it means the same on any tree.
"""

from typing import NamedTuple

import numpy as np

from cgp_mpi.comparative.codons import CODON_TRACKS, NEUTRAL_SYNONYMOUS, ODDS, STOPS, SYNONYMOUS
from cgp_mpi.comparative.tracks import (
    ALIGNED,
    BRANCH_LENGTH,
    GAP_SHARE,
    RUNS,
    SCALE,
    SUBSTITUTIONS,
    WINDOW_TRACKS,
    Tracks,
    add_window,
)
from cgp_mpi.core.accelerate import kernel, subroutine
from cgp_mpi.core.dna import ATG, GAP, UNKNOWN, A, C, G, T
from cgp_mpi.core.region import FLIPPED, Alignment
from cgp_mpi.core.tree import Tree
from cgp_mpi.crf.exons import exon_kinds, exon_lengths

# Windows: the exon; then, at its 5' and at its 3' end, bases inside, the signal outside, and a flank beyond.
BODY, INSIDE, SIGNAL, FLANK = 0, 1, 3, 5
WINDOWS = 7
INSIDE_BASES, SIGNAL_BASES, FLANK_BASES = 36, 9, 60
SURROUNDINGS = 1500  # bases either side, sampled at SURROUNDING_STEP
SURROUNDING_STEP = 200
HALF_LENGTH = 0.08  # substitutions per site at which an alignment gets half its weight
FULL_LENGTH = 1.5  # substitutions per site: a longer tree is scaled down to this, which training has seen

TUPLE_FEATURES = 43

FIVE, THREE, FRAME = range(3)  # what a row may keep or break


class Measures(NamedTuple):
    """Raw sums for each tuple. Frames count from the exon's own, and codon positions from its first."""

    windows: np.ndarray  # float32[tuples, WINDOWS, WINDOW_TRACKS]: codon tracks in frame; others over all bases
    frames: np.ndarray  # float32[tuples, 5]: ODDS of the exon's other frames and strand
    third: np.ndarray  # float32[tuples]: substitutions at third codon positions
    rows: (
        np.ndarray
    )  # float32[tuples, 3, 3]: branch length among the rows that keep it, and that are present; share broken
    around: np.ndarray  # float32[tuples]: mean branch length in the surroundings


def measure_tuples(
    alignment: Alignment, tracks: Tracks, tree: Tree, is_stop: np.ndarray, exons: np.ndarray
) -> Measures:
    """`exons` holds one member of each tuple."""
    shapes = (WINDOWS, WINDOW_TRACKS), (5,), (), (3, 3), ()
    measures = Measures(*(np.zeros((len(exons), *shape), np.float32) for shape in shapes))
    _sum_windows(tracks, exons, np.zeros((3, WINDOW_TRACKS), np.int64), measures)
    _compare_rows(alignment, tree, is_stop, exons, np.empty((2, len(tree.parent)), np.int32), measures.rows)
    return measures


def dn_ds(body: np.ndarray, prior: float = 1.0) -> np.ndarray:
    """dN/dS from a window's sums, pulled towards 1 by `prior` substitutions of each kind."""
    total, silent, by_chance = body[:, SUBSTITUTIONS], body[:, SYNONYMOUS], body[:, NEUTRAL_SYNONYMOUS]
    replacing = (np.maximum(total - silent, 0) + prior) / (np.maximum(total - by_chance, 0) + prior)
    return replacing * (by_chance + prior) / (silent + prior)


def informativeness(length: np.ndarray) -> np.ndarray:
    """From 0 to 1, by branch length. Near-identical genomes have little to tell each other but their errors."""
    return length**2 / (length**2 + HALF_LENGTH**2)


def aligned_length(measures: Measures, exons: np.ndarray) -> np.ndarray:
    """The mean branch length in each tuple, or around it if that is more."""
    return np.maximum(measures.windows[:, BODY, BRANCH_LENGTH] / exon_lengths(exons), measures.around)


def describe_tuples(measures: Measures, exons: np.ndarray) -> np.ndarray:
    """float32[tuples, features]"""
    length = exon_lengths(exons).astype(np.float32)
    diversity = measures.windows[:, BODY, BRANCH_LENGTH] / length
    shrink = FULL_LENGTH / np.maximum(np.maximum(diversity, measures.around), FULL_LENGTH)
    windows = measures.windows * shrink[:, None, None]
    body, changes = windows[:, BODY], windows[:, BODY, SUBSTITUTIONS]
    conservation = np.log((windows[..., SUBSTITUTIONS] + 2) / (windows[..., BRANCH_LENGTH] + 2))
    kept, present, broken = measures.rows.transpose(2, 0, 1)
    columns = [
        np.eye(4, dtype=np.float32)[exon_kinds(exons)],
        np.log(length),
        np.arcsinh(windows[..., ODDS] / 2),
        conservation,
        np.sqrt(windows[:, FLANK:, BRANCH_LENGTH] / FLANK_BASES),
        np.arcsinh(measures.frames.max(axis=1) * shrink / 2),
        body[:, ODDS] / (changes + 5),
        np.log(dn_ds(body)),
        np.arcsinh((3 * measures.third * shrink - changes) / np.sqrt(2 * changes + 4)),
        np.log1p(changes),
        np.log1p(windows[:, [BODY, FLANK, FLANK + 1], STOPS]),
        np.log1p(np.maximum(body[:, RUNS] - 1, 0)),
        np.sqrt(measures.windows[:, BODY, GAP_SHARE] / length),
        measures.windows[:, BODY, ALIGNED] / length,
        np.sqrt(diversity * shrink),
        np.sqrt(measures.around * shrink),
        np.sqrt(np.minimum(kept * shrink[:, None], FULL_LENGTH)),
        np.sqrt(np.clip((present - kept) * shrink[:, None], 0, FULL_LENGTH)),
        broken,
    ]
    return np.column_stack(columns).astype(np.float32, copy=False)


@kernel
def _sum_windows(tracks: Tracks, exons: np.ndarray, sums: np.ndarray, out: Measures) -> None:
    for i in range(len(exons)):
        start, end, reverse = exons[i]["start"], exons[i]["end"], exons[i]["reverse"]
        frame = (end + exons[i]["phase"] if reverse else start - exons[i]["phase"]) % 3
        for window in range(WINDOWS):
            low, high = -(end - start), 0  # outwards from the end that the window belongs to
            if window >= FLANK:
                low, high = 0, FLANK_BASES
            elif window >= SIGNAL:
                low, high = 0, SIGNAL_BASES
            elif window >= INSIDE:
                low = max(low, -INSIDE_BASES)
            if (window % 2 == 0) != reverse:
                add_window(tracks, end + low, end + high, reverse, sums)
            else:
                add_window(tracks, start - high, start - low, reverse, sums)
            if window == BODY:
                out.third[i] = sums[frame if reverse else (frame + 2) % 3, SUBSTITUTIONS] / SCALE
                for other in range(1, 6):
                    out.frames[i, other - 1] = sums[(frame + other) % 3, other // 3 * CODON_TRACKS + ODDS] / SCALE
            for track in range(WINDOW_TRACKS):
                total = (
                    sums[frame, track] if track < SUBSTITUTIONS else sums[0, track] + sums[1, track] + sums[2, track]
                )
                out.windows[i, window, track] = total / SCALE
                sums[0, track] = sums[1, track] = sums[2, track] = 0
        for offset in range(SURROUNDING_STEP // 2, SURROUNDINGS, SURROUNDING_STEP):
            for position in (start - 1 - offset, end + offset):
                column = tracks.column[position] if 0 <= position < len(tracks.column) else -1
                if column >= 0:
                    length = np.int32(tracks.sums[column + 3, BRANCH_LENGTH] - tracks.sums[column, BRANCH_LENGTH])
                    out.around[i] += length * (SURROUNDING_STEP / (2 * SURROUNDINGS * SCALE))


@subroutine
def _read_row(alignment: Alignment, genome: int, first: int, length: int, reverse: bool) -> int:
    """A genome's bases opposite those from `first` on along a strand: a word, -1 if any is missing, -2 at a gap."""
    word = 0
    for k in range(length):
        position = first - k if reverse else first + k
        column = alignment.column[position]
        base = alignment.bases[genome, column] if column >= 0 else UNKNOWN
        if base >= UNKNOWN:
            return -2 if base == GAP else -1
        word = 4 * word + (3 - base if (alignment.placement[position] & FLIPPED != 0) != reverse else base)
    return word


@subroutine
def _row_keeps(alignment: Alignment, is_stop: np.ndarray, exon: np.void, genome: int, what: int) -> int:
    """1 if the genome has the exon's 5' signal, 3' signal or frame; 0 if it has not; -1 if it is not aligned there."""
    reverse, step = exon["reverse"], 1 - 2 * exon["reverse"]
    five, three = (exon["end"] - 1, exon["start"]) if reverse else (exon["start"], exon["end"] - 1)
    if what == FRAME:
        first, last = alignment.column[five], alignment.column[three]
        if min(first, last) < 0 or UNKNOWN in (alignment.bases[genome, first], alignment.bases[genome, last]):
            return -1
        first, last, length = min(first, last), max(first, last), exon["end"] - exon["start"]
        own = np.int32(alignment.coordinate[genome, last] - alignment.coordinate[genome, first])
        own += alignment.bases[genome, first] != GAP
        return int((own - length) % 3 == 0 and own > 0) if 0 <= own <= 3 * length + 300 else -1
    is_codon = exon["has_start"] if what == FIVE else exon["has_stop"]
    first = (
        (five if is_codon else five - 2 * step) if what == FIVE else (three - 2 * step if is_codon else three + step)
    )
    word = _read_row(alignment, genome, first, 2 + is_codon, reverse)
    if word < 0:
        return -1 if word == -1 else 0
    if what == FIVE:
        return int(word == (ATG if is_codon else 4 * A + G))
    return int(is_stop[word] if is_codon else word in (4 * G + T, 4 * G + C))


@kernel
def _compare_rows(
    alignment: Alignment, tree: Tree, is_stop: np.ndarray, exons: np.ndarray, below: np.ndarray, out: np.ndarray
) -> None:
    nodes, genomes = len(tree.parent), len(alignment.bases)
    for i in range(len(exons)):
        for what in range(3):
            keeping = present = 0
            for node in range(nodes):
                keeps = _row_keeps(alignment, is_stop, exons[i], node, what) if node < genomes else -1
                below[0, node], below[1, node] = keeps > 0, keeps >= 0
                keeping, present = keeping + (keeps > 0), present + (keeps >= 0)
            for node in range(nodes - 1 if present > 1 else 0):
                for kind, total in enumerate((keeping, present)):
                    below[kind, tree.parent[node]] += below[kind, node]
                    out[i, what, kind] += tree.length[node] * (0 < below[kind, node] < total)
            out[i, what, 2] = (present - keeping) / (present + 1)
