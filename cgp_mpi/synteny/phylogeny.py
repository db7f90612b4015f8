"""The species tree, or its branch lengths, from distances between the genomes."""

import logging
from collections.abc import Sequence

import numpy as np

from cgp_mpi.core.tree import Tree
from cgp_mpi.synteny.axis import Contigs
from cgp_mpi.synteny.distances import Distances, measure_distances
from cgp_mpi.synteny.index import AlignmentIndex

logger = logging.getLogger(__name__)

MIN_BRANCH = 1e-4  # substitutions per site
UNKNOWN_DISTANCE = 1.0  # substitutions per site, between genomes that no chain of aligned pairs connects
MIN_SITES = 30  # a pair with fewer counts as never aligned
GUESS_WEIGHT = 1e-4  # of such a pair, against the lightest of the others
# A given tree is kept if it is within this factor of the alignment. It is wide because only what is conserved
# aligns: trees of neutral sites are rightly two or three times longer.
LENGTH_TOLERANCE = 5.0
CLOSE_DISTANCE = 0.005  # substitutions per site; added to distances where they divide
RIDGE = 1e-9  # relative; it shares a length equally between branches that the data cannot tell apart
MAX_PIVOTS = 50


def estimate_tree(
    index: AlignmentIndex, genomes: Sequence[Contigs], tree: Tree | None = None, lengths_usable: bool = False
) -> Tree:
    """The given tree if its lengths suit the alignment; else its topology, or failing that a new one, with new ones."""
    distances = measure_distances(index, genomes)
    if tree is None:
        logger.info("Estimated the tree from the alignment")
        return build_tree(distances)
    if not lengths_usable:
        logger.info("Estimated branch lengths from the alignment: the tree's are not substitutions per site")
    elif 1 / LENGTH_TOLERANCE <= (ratio := length_ratio(tree, distances)) <= LENGTH_TOLERANCE:
        return tree
    else:
        logger.info("Estimated branch lengths from the alignment: the tree's are %.3g times what it shows", ratio)
    return fit_lengths(tree, distances)


def length_ratio(tree: Tree, distances: Distances) -> float:
    """How many times longer the tree's paths are than the measured distances; 1 if none was measured."""
    measured = distances.sites >= MIN_SITES
    ratios = (path_lengths(tree) + CLOSE_DISTANCE) / (distances.substitutions + CLOSE_DISTANCE)
    return float(np.exp(np.log(ratios[measured]).mean())) if measured.any() else 1.0


def build_tree(distances: Distances) -> Tree:
    """Neighbour joining, rooted at the midpoint of the longest path."""
    tree = fit_lengths(_join_neighbours(_completed(distances)), distances)
    return _root_at_midpoint(tree) if tree.leaf_count > 2 else tree


def path_lengths(tree: Tree) -> np.ndarray:
    """float64[leaves, leaves]"""
    below = _leaves_below(tree)
    one_way = (below.T * tree.length) @ (1 - below)
    return one_way + one_way.T


def _leaves_below(tree: Tree) -> np.ndarray:
    """float64[nodes, leaves]: 1 where the leaf is the node or descends from it."""
    below = np.eye(len(tree.parent), tree.leaf_count)
    for node, parent in enumerate(tree.parent[:-1]):
        below[parent] += below[node]
    return below


def _completed(distances: Distances) -> np.ndarray:
    """Distances for all pairs: for one that never aligns, the shortest chain of pairs that do."""
    measured = distances.sites >= MIN_SITES
    shortest = np.where(measured, distances.substitutions, np.inf)
    np.fill_diagonal(shortest, 0)
    for via in range(len(shortest)):
        shortest = np.minimum(shortest, shortest[:, via, None] + shortest[via])
    connected = np.isfinite(shortest)
    shortest[~connected] = max(UNKNOWN_DISTANCE, shortest[connected].max())
    return np.where(measured, distances.substitutions, shortest)


def _join_neighbours(matrix: np.ndarray) -> Tree:
    """Saitou and Nei's topology, rooted at the last join."""
    leaf_count = len(matrix)
    parent = np.full(2 * leaf_count - 1, -1, np.int32)
    nodes = np.arange(leaf_count)
    for joined in range(leaf_count, len(parent)):
        totals = matrix.sum(axis=1)
        criterion = (len(nodes) - 2) * matrix - totals - totals[:, None]
        np.fill_diagonal(criterion, np.inf)
        first, second = divmod(int(criterion.argmin()), len(nodes))
        parent[nodes[[first, second]]] = nodes[first] = joined
        matrix[first] = matrix[:, first] = (matrix[first] + matrix[second] - matrix[first, second]) / 2
        matrix[first, first] = 0
        rest = np.arange(len(nodes)) != second
        nodes, matrix = nodes[rest], matrix[np.ix_(rest, rest)]
    return Tree(parent, np.zeros(len(parent)))


def fit_lengths(tree: Tree, distances: Distances) -> Tree:
    """The same topology with the lengths of weighted non-negative least squares."""
    if tree.leaf_count == 1:
        return tree
    targets, measured = _completed(distances), distances.sites >= MIN_SITES
    weights = distances.sites / (targets + CLOSE_DISTANCE)  # the inverse of the variance
    weights[~measured] = GUESS_WEIGHT * (weights[measured].min() if measured.any() else 1)
    np.fill_diagonal(weights, 0)
    # A pair's path has a branch if exactly one of the two is below it, which gives the normal equations by products.
    inside = _leaves_below(tree)[:-1]
    outside = 1 - inside
    nested = inside @ outside.T == 0  # the row's branch is the column's, or below it
    leaving, between = inside @ weights @ outside.T, inside @ weights @ inside.T
    normal = np.where(nested, leaving, np.where(nested.T, leaving.T, between))
    normal[np.diag_indices_from(normal)] *= 1 + RIDGE
    lengths = _solve_non_negative(normal, (inside @ (weights * targets) * outside).sum(axis=1))
    return Tree(tree.parent, np.append(np.maximum(lengths, MIN_BRANCH), 0))


def _solve_non_negative(normal: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Minimise x'Nx - 2r'x over x >= 0 by block principal pivoting."""
    free = np.ones(len(right), bool)
    for _ in range(MAX_PIVOTS):
        solution = np.zeros(len(right))
        solution[free] = np.linalg.solve(normal[np.ix_(free, free)], right[free])
        wrong = np.where(free, solution < 0, normal @ solution < right * (1 - RIDGE))
        if not wrong.any():
            break
        free ^= wrong
    return solution


def _root_at_midpoint(tree: Tree) -> Tree:
    paths, below = path_lengths(tree), _leaves_below(tree)
    node = max(divmod(int(paths.argmax()), len(paths)), key=lambda leaf: tree.length @ below[:, leaf])
    rise = paths.max() / 2
    root = len(tree.parent) - 1
    while rise > tree.length[node] and tree.parent[node] != root:
        node, rise = tree.parent[node], rise - tree.length[node]
    neighbours: list[dict[int, float]] = [{} for _ in range(root + 2)]
    edges = [(child, tree.parent[child], tree.length[child]) for child in range(root) if child != node]
    edges += (root + 1, node, rise), (root + 1, tree.parent[node], tree.length[node] - rise)
    for first, second, length in edges:
        neighbours[first][second] = neighbours[second][first] = length
    (first, first_length), (second, second_length) = neighbours[root].items()  # the old root is no longer a fork
    del neighbours[first][root], neighbours[second][root]
    neighbours[first][second] = neighbours[second][first] = first_length + second_length
    return _hang_from(root + 1, neighbours, tree.leaf_count)


def _hang_from(root: int, neighbours: list[dict[int, float]], leaf_count: int) -> Tree:
    """The rooted form of a tree given as lengths by neighbour, its inner nodes numbered anew."""
    parent, length = np.full(2 * leaf_count - 1, -1, np.int32), np.zeros(2 * leaf_count - 1)
    last_number = len(parent) - 1
    waiting = [(root, -1, last_number)]
    while waiting:
        node, above, number = waiting.pop()
        for child in sorted(neighbours[node].keys() - {above}):
            if child >= leaf_count:
                last_number -= 1
                waiting.append((child, node, last_number))
            child_number = last_number if child >= leaf_count else child
            parent[child_number], length[child_number] = number, max(neighbours[node][child], MIN_BRANCH)
    return Tree(parent, length)
