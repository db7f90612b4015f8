"""Substitutions in each alignment column, found once for all genomes by parsimony on the tree."""

from typing import NamedTuple

import numpy as np

from cgp_mpi.comparative.codons import CODON_TRACKS
from cgp_mpi.core.accelerate import kernel, subroutine
from cgp_mpi.core.dna import GAP, UNKNOWN
from cgp_mpi.core.region import FLIPPED, Alignment
from cgp_mpi.core.tree import Tree

# Tracks of single columns. They follow those of the codon that starts at the column, in both directions.
SUBSTITUTIONS, BRANCH_LENGTH, GAP_SHARE = range(2 * CODON_TRACKS, 2 * CODON_TRACKS + 3)
ALIGNED, RUNS = GAP_SHARE + 1, GAP_SHARE + 2  # only in `add_window`: bases with a column, and runs of columns
WINDOW_TRACKS = RUNS + 1
SCALE = 1024  # tracks are integers, times this
CHUNK = 2048  # columns whose ancestors are held at once
ANY_BASE = 15  # sets of bases are bit masks


class Tracks(NamedTuple):
    sums: np.ndarray  # int32[columns + 3, tracks]: sums[c + 3] = sums[c] + the values of column c; they may wrap
    run_end: np.ndarray  # int32[bases]: where the run of bases with consecutive columns, or with none, ends
    column: np.ndarray  # as in Alignment
    placement: np.ndarray


def compute_tracks(alignment: Alignment, tree: Tree, changes: np.ndarray) -> Tracks:
    """`changes` is a `codons.change_table`."""
    sums = np.zeros((alignment.bases.shape[1] + 3, GAP_SHARE + 1), np.int32)
    table = np.rint(changes * SCALE).astype(np.int32)
    state, below = np.empty((len(tree.parent), CHUNK + 2), np.uint8), np.empty((len(tree.parent), CHUNK + 2), np.int16)
    _trace_columns(alignment.bases, tree, table, state, below, np.empty((2, CHUNK + 2), np.float32), sums)
    tracks = Tracks(sums, np.empty(len(alignment.column), np.int32), alignment.column, alignment.placement)
    _find_runs(tracks)
    return tracks


@subroutine
def add_window(tracks: Tracks, start: int, end: int, reverse: bool, out: np.ndarray) -> None:
    """Sum the tracks over bases of the region into out[position % 3, track], times SCALE.

    A codon counts at its lowest position, and only if its columns are consecutive. The first
    CODON_TRACKS are those of the strand given, the next those of the opposite one.
    """
    position, end = max(start, 0), min(end, len(tracks.column))
    while position < end:
        stop, column = min(tracks.run_end[position], end), np.int64(tracks.column[position])
        if column >= 0:
            flipped = tracks.placement[position] & FLIPPED != 0
            swap = np.uint64(CODON_TRACKS if flipped != reverse else 0)
            out[0, RUNS] += SCALE
            for offset in range(min(3, stop - position)):
                row, bases = out[(position + offset) % 3], (stop - position - offset + 2) // 3
                row[ALIGNED] += SCALE * bases
                first = column - offset - 3 * (bases - 1) if flipped else column + offset
                high, low = tracks.sums[first + 3 * bases], tracks.sums[first]
                for track in range(SUBSTITUTIONS, ALIGNED):
                    row[track] += np.int32(high[track] - low[track])
                codons = (stop - position - offset) // 3
                if codons > 0:
                    first = column - offset - 3 * codons + 1 if flipped else column + offset
                    high, low = tracks.sums[first + 3 * codons], tracks.sums[first]
                    for track in range(2 * CODON_TRACKS):
                        row[np.uint64(track) ^ swap] += np.int32(high[track] - low[track])
        position = stop


@subroutine
def _reconstruct(
    bases: np.ndarray, first: int, width: int, parent: np.ndarray, state: np.ndarray, below: np.ndarray
) -> None:
    """Fitch's algorithm. `state` gets one bit for each node's base, and `below` its leaves that have a base."""
    for node in range(len(parent)):
        own, count = state[node], below[node]
        if node < len(bases):
            row = bases[node, first : first + width]
            for c in range(width):
                own[c] = np.uint8(1 << (row[c] & 3)) if row[c] < UNKNOWN else np.uint8(ANY_BASE)
                count[c] = row[c] < UNKNOWN
        else:
            for c in range(width):
                own[c], count[c] = ANY_BASE, 0
    for node in range(len(parent) - 1):
        own, count, upper, upper_count = state[node], below[node], state[parent[node]], below[parent[node]]
        for c in range(width):
            upper[c] = upper[c] & own[c] if upper[c] & own[c] else upper[c] | own[c]
            upper_count[c] += count[c]
    for node in range(len(parent) - 1, -1, -1):
        own, upper = state[node], state[parent[node] if parent[node] >= 0 else node]
        for c in range(width):
            choice = np.uint8(own[c] & upper[c] if own[c] & upper[c] else own[c])
            own[c] = choice & -choice


@subroutine
def _word(state: np.ndarray, column: int) -> np.uint64:
    word = 0
    for c in range(column, column + 3):
        word = 4 * word + (state[np.uint64(c)] >> 1) - (state[np.uint64(c)] >> 3)
    return np.uint64(word)


@kernel
def _trace_columns(
    bases: np.ndarray,
    tree: Tree,
    table: np.ndarray,
    state: np.ndarray,
    below: np.ndarray,
    totals: np.ndarray,
    sums: np.ndarray,
) -> None:
    length, gaps, everywhere = totals[0], totals[1], below[len(tree.parent) - 1]
    for first in range(0, bases.shape[1], CHUNK):
        width = min(CHUNK + 2, bases.shape[1] - first)
        _reconstruct(bases, first, width, tree.parent, state, below)
        values, owned = sums[first + 3 :], min(width, CHUNK)
        for c in range(owned):
            length[c] = gaps[c] = 0
        for node in range(len(tree.parent) - 1):
            own, upper, count, branch = (
                state[node],
                state[tree.parent[node]],
                below[node],
                np.float32(tree.length[node]),
            )
            for c in range(owned):
                length[c] += branch if (count[c] > 0) & (count[c] < everywhere[c]) else np.float32(0)
            if node < len(bases):
                row = bases[node, first : first + owned]
                for c in range(owned):
                    gaps[c] += np.float32(row[c] == GAP)
            next_codon = 0
            for c in range(width):
                if own[c] != upper[c]:
                    if c < owned:
                        values[c, SUBSTITUTIONS] += SCALE
                    for codon in range(max(next_codon, c - 2), min(c + 1, width - 2)):
                        if count[codon] and count[codon + 1] and count[codon + 2]:
                            change, into = table[_word(upper, codon), _word(own, codon)], values[codon]
                            for track in range(2 * CODON_TRACKS):
                                into[track] += change[track]
                    next_codon = c + 1
        earlier = sums[first:]
        for c in range(owned):
            values[c, BRANCH_LENGTH] = SCALE * length[c] + 0.5
            values[c, GAP_SHARE] = SCALE * gaps[c] / (gaps[c] + everywhere[c] + 1e-6)
            for track in range(GAP_SHARE + 1):
                values[c, track] += earlier[c, track]


@kernel
def _find_runs(tracks: Tracks) -> None:
    end, following, flags = len(tracks.column), -2, 0
    for i in range(len(tracks.column) - 1, -1, -1):
        column, placed = tracks.column[np.uint64(i)], tracks.placement[np.uint64(i)]
        expected = column if column < 0 else column - 1 if placed & FLIPPED else column + 1
        if following != expected or (column >= 0 and (placed != flags or following < 0)):
            end = i + 1
        tracks.run_end[np.uint64(i)], following, flags = end, column, placed
