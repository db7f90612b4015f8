"""Distances between genomes, from a sample of the alignment."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cgp_mpi.core.dna import A, C, G, T
from cgp_mpi.synteny.axis import Contigs, clade_axis
from cgp_mpi.synteny.blocks import Blocks
from cgp_mpi.synteny.index import AlignmentIndex
from cgp_mpi.synteny.layout import Layout

SAMPLE_COLUMNS = 200_000
SAMPLE_CELLS = 8_000_000  # with many genomes, this limits the columns
SAMPLE_WINDOWS = 200  # places in the alignment, shared among the genomes
WINDOW_BLOCKS = 64  # at most
MAX_DISTANCE = 3.0  # substitutions per site; beyond it an alignment tells nothing


class Distances(NamedTuple):
    """float64[genomes, genomes], symmetric."""

    substitutions: np.ndarray  # per site; meaningless where there are no sites
    sites: np.ndarray  # sampled columns in which both genomes have a base; 0 on the diagonal


def measure_distances(index: AlignmentIndex, genomes: Sequence[Contigs]) -> Distances:
    blocks = _sample_blocks(index)
    bases, _ = Layout.of(blocks, np.zeros(len(blocks.headers), bool)).leaf_rows(clade_axis(*genomes))
    return kimura_distances(bases)


def kimura_distances(bases: np.ndarray) -> Distances:
    """Kimura's two-parameter distances between the rows of a matrix of base codes."""

    def shared(*codes: int) -> np.ndarray:
        matches = np.logical_or.reduce([bases == code for code in codes]).astype(np.float32)
        return (matches @ matches.T).astype(float)

    sites = shared(A, C, G, T)
    same_kind, same = shared(A, G) + shared(C, T), shared(A) + shared(C) + shared(G) + shared(T)
    transitions, transversions = np.array([same_kind - same, sites - same_kind]) / np.maximum(sites, 1)
    remaining = np.maximum([1 - 2 * transitions - transversions, 1 - 2 * transversions], np.exp(-2 * MAX_DISTANCE))
    np.fill_diagonal(sites, 0)
    return Distances(np.minimum(-np.log(remaining[0]) / 2 - np.log(remaining[1]) / 4, MAX_DISTANCE), sites)


def _sample_blocks(index: AlignmentIndex) -> Blocks:
    """Windows spread evenly over each genome's aligned bases, so that a poorly aligned genome is sampled too."""
    genome_count = len(index.aligned_bases)
    columns = min(SAMPLE_COLUMNS, SAMPLE_CELLS // genome_count)
    windows = -(-SAMPLE_WINDOWS // genome_count)
    ranges = set()
    for genome in np.flatnonzero(index.aligned_bases).tolist():
        spans = index.spans(genome)
        aligned = np.cumsum(spans.aligned)
        shares = (np.arange(windows) + (genome + 0.5) / genome_count) / windows
        for span, base in zip(np.searchsorted(aligned, shares * aligned[-1]), shares * aligned[-1], strict=True):
            first, end = spans.first_block[span], spans.end_block[span]
            first += int((end - first - 1) * (aligned[span] - base) / spans.aligned[span])
            ranges.add((first, min(first + WINDOW_BLOCKS, end)))
    firsts, ends = np.array(sorted(ranges), np.int64).reshape(-1, 2).T.copy()
    for window in range(len(firsts)):
        blocks, _ = index.read(firsts[window : window + 1], ends[window : window + 1])
        ends[window] = firsts[window] + np.searchsorted(blocks.first_columns()[:-1], columns / len(firsts))
    return index.read(firsts, ends)[0]
