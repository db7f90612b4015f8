"""Families of homologous exons, and their gains and losses on the tree by parsimony."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from cgp_mpi.core.intervals import merge_intervals, runs
from cgp_mpi.core.tree import Tree
from cgp_mpi.results.layout import NONE
from cgp_mpi.results.orthologs import ExonEnds

GenomesAt = Callable[[np.ndarray], np.ndarray]  # alignment columns -> bool[columns, genomes]: aligned there?

STATES_PER_BATCH = 2_000_000  # tree nodes times families; bounds memory
_IMPOSSIBLE = 2  # changes; as a leaf's cost, dearer than a change on its own branch


class Carriers(NamedTuple):
    """The genes that carry the exons."""

    of_exon: np.ndarray  # the gene of each exon; the other fields are by gene
    genome: np.ndarray
    group: np.ndarray
    partial: np.ndarray  # the representative lacks its start or stop


def exon_families(ends: ExonEnds, lengths: np.ndarray) -> np.ndarray:
    """The family of each exon, numbered from 0 in order of appearance; NONE if neither end is aligned.

    Exons are one family where they cover the same alignment columns in the same direction, so a
    shifted boundary does not part them. From each aligned end an exon covers its length in columns.
    """
    families = np.full(len(lengths), NONE, np.int32)
    if len(ends.exon) == 0:
        return families
    stretches = covered_stretches(ends, lengths[ends.exon])
    firsts, sizes = runs(ends.exon)
    roots = connect(stretches[firsts], stretches[firsts + sizes - 1], int(stretches.max()) + 1)[stretches[firsts]]
    first_exon = np.full(roots.max() + 1, len(roots))
    np.minimum.at(first_exon, roots, np.arange(len(roots)))
    founds_family = first_exon[roots] == np.arange(len(roots))
    families[ends.exon[firsts]] = np.cumsum(founds_family)[first_exon[roots]] - 1
    return families


def covered_stretches(ends: ExonEnds, lengths: np.ndarray) -> np.ndarray:
    """Number the maximal stretches of covered columns, and give that of each end."""
    columns, against = ends.column >> 1, ends.column & 1
    along = np.where(against, -1 - columns, columns)  # rises from 5' to 3'
    along += np.where(against, -2, 2) * lengths.max()  # keeps the two directions apart
    low = np.where(ends.is_3_prime, along - lengths + 1, along)
    return merge_intervals(low, low + lengths, bridge=-1)[2]


def connect(left: np.ndarray, right: np.ndarray, count: int) -> np.ndarray:
    """The lowest node in the connected component of each node, given the edges."""
    root = np.arange(count)
    while (apart := left != right).any():
        left, right = left[apart], right[apart]
        np.minimum.at(root, np.maximum(left, right), np.minimum(left, right))
        while (root != (above := root[root])).any():
            root = above
        left, right = root[left], root[right]
    return root


def exon_events(
    ends: ExonEnds, families: np.ndarray, carriers: Carriers, tree: Tree, genomes_at: GenomesAt
) -> tuple[np.ndarray, ...]:
    """What `place_changes` gives for the families, each of which is named by its first exon.

    A genome lacks an exon only if it is aligned at the ends of the family's first exon, and has no
    partial gene in that exon's ortholog group: there, the assembly may be what lacks it.
    """
    exons = np.flatnonzero(families != NONE)
    examples = exons[runs(np.maximum.accumulate(families[exons]))[0]]
    present = np.zeros((tree.leaf_count, len(examples)), bool)
    present[carriers.genome[carriers.of_exon[exons]], families[exons]] = True
    has_partial = np.zeros((tree.leaf_count, carriers.group.max(initial=NONE) + 2), bool)  # the last column is NONE
    has_partial[carriers.genome[carriers.partial], carriers.group[carriers.partial]] = True
    has_partial[:, NONE] = False
    varying = np.flatnonzero(~present.all(axis=0))
    batches = []
    step = max(1, STATES_PER_BATCH // len(tree.parent))
    for batch in np.split(varying, range(step, len(varying), step)):
        first_end = np.searchsorted(ends.exon, examples[batch])
        last_end = np.searchsorted(ends.exon, examples[batch], "right") - 1
        aligned = np.logical_and(*np.split(genomes_at(ends.column[np.concatenate([first_end, last_end])] >> 1), 2))
        absent = aligned.T & ~present[:, batch] & ~has_partial[:, carriers.group[carriers.of_exon[examples[batch]]]]
        index, *change = place_changes(present[:, batch], absent, tree)
        batches.append((examples[batch[index]], *change))
    return tuple(map(np.concatenate, zip(*batches, strict=True)))


def place_changes(present: np.ndarray, absent: np.ndarray, tree: Tree) -> tuple[np.ndarray, ...]:
    """The changes of a most parsimonious history of each character, given as bool[leaves, characters].

    A leaf that is neither present nor absent is missing data. Of equally short histories, the root has
    the character and changes come late. Returns for each change: its character, the node below its
    branch, whether it is a gain, and whether every most parsimonious history has it.
    """
    shape = len(tree.parent), present.shape[1]
    # Changes needed with the character present minus with it absent: `below` in a node's subtree,
    # `overall` in the whole tree. A branch passes on at most one change, the cost of switching on it.
    below = np.zeros(shape, np.int8)
    below[: tree.leaf_count] = _IMPOSSIBLE * (absent.astype(np.int8) - present)
    for node, parent in enumerate(tree.parent[:-1]):
        below[parent] += np.sign(below[node])

    overall, state = below.copy(), below <= 0
    changed, certain = np.zeros(shape, bool), np.zeros(shape, bool)
    for node in range(shape[0] - 2, -1, -1):
        parent = tree.parent[node]
        above = overall[parent] - np.sign(below[node])
        overall[node] += np.sign(above)
        state[node] = np.where(np.abs(below[node]) > 1, below[node] < 0, state[parent])
        changed[node] = state[node] != state[parent]
        certain[node] = (np.abs(above) > 1) & (above * below[node] < 0)
    characters, nodes = np.nonzero(changed.T)
    return characters, nodes, state[nodes, characters], certain[nodes, characters]
