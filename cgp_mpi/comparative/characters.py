"""Exons and their sites as characters that are gained and lost along the tree."""

import numpy as np

from cgp_mpi.comparative.homology import Tuples, end_bases, segment_numbers
from cgp_mpi.comparative.parameters import Coupling
from cgp_mpi.core.dna import UNKNOWN
from cgp_mpi.core.region import Region
from cgp_mpi.core.tree import Tree
from cgp_mpi.solver.characters import Characters

SHORTEST_BRANCH = 0.02  # substitutions per site: sequencing errors and real changes do not vanish between strains


def change_costs(tree: Tree, gain_rate: float, loss_rate: float) -> np.ndarray:
    """float64[nodes, 2]: the log-odds against a gain and against a loss on the branch above, in a two-state process."""
    total = gain_rate + loss_rate
    mixed = -np.expm1(-total * (tree.length + SHORTEST_BRANCH))
    change = mixed[:, None] * np.array([gain_rate, loss_rate]) / total
    return np.maximum(np.log1p(-change) - np.log(change), 0.0)


def find_characters(
    region: Region, positions: np.ndarray, exons: np.ndarray, anchors: np.ndarray, tuples: Tuples, coupling: Coupling
) -> Characters:
    """Tuples, 5' sites and 3' sites that lie in leaf rows. `positions` are the region's `leaf_positions`.

    A genome that is aligned there but has no such candidate is evidence against the character. One
    that is not aligned, or whose bases lie outside the region, is missing data.
    """
    assert region.alignment
    bases, columns = end_bases(exons), np.maximum(anchors >> 1, 0)
    genome = region.segments["genome"][segment_numbers(region, exons["start"])].astype(np.int64)
    is_leaf = (anchors >= 0) & (positions[genome[:, None], columns] == bases)
    kinds = (
        (tuples.of_exon, is_leaf.all(axis=1), (0, 1), coupling.exon_weight),
        (2 * anchors[:, 0] + exons["has_start"], is_leaf[:, 0], (0, 0), coupling.site_weight),
        (2 * anchors[:, 1] + exons["has_stop"], is_leaf[:, 1], (1, 1), coupling.site_weight),
    )
    of_exon, weights, spans, count = np.full((len(exons), len(kinds)), -1), [], [], 0
    for slot, (keys, usable, sides, weight) in enumerate(kinds):
        rows = np.flatnonzero(usable & (weight > 0))
        _, first, number = np.unique(keys[rows], return_index=True, return_inverse=True)
        of_exon[rows, slot] = count + number
        weights.append(np.full(len(first), weight))
        spans.append(columns[rows[first]][:, sides])
        count += len(first)
    ends = np.concatenate(spans).T
    seen = (region.alignment.bases[:, ends] > UNKNOWN) | (positions[:, ends] >= 0)
    genomes = len(positions)
    leaves, leaf = np.unique((of_exon * genomes + genome[:, None])[of_exon >= 0], return_inverse=True)
    leaf_of_exon = np.full(of_exon.shape, -1)
    leaf_of_exon[of_exon >= 0] = leaf
    return Characters(
        np.concatenate(weights),
        np.ascontiguousarray(-coupling.broken_cost * seen.all(axis=1).T),
        np.searchsorted(leaves, np.arange(count + 1) * genomes),
        leaves % genomes,
        leaf_of_exon,
    )
