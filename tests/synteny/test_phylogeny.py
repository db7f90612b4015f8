"""Trees and branch lengths from the alignment."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import nnls

from cgp_mpi.core.dna import GAP, UNKNOWN
from cgp_mpi.core.tree import Tree
from cgp_mpi.formats.newick import read_tree
from cgp_mpi.synteny.distances import Distances, kimura_distances
from cgp_mpi.synteny.phylogeny import CLOSE_DISTANCE, MIN_BRANCH, build_tree, estimate_tree, fit_lengths
from tests.alignments import block, random_bases, store
from tests.simulate import simulate_clade


def random_tree(random, leaves):
    parent, roots = np.full(2 * leaves - 1, -1, np.int32), list(range(leaves))
    for node in range(leaves, len(parent)):
        parent[[roots.pop(random.integers(len(roots))) for _ in range(2)]] = node
        roots.append(node)
    return Tree(parent, np.append(random.uniform(0.01, 0.2, len(parent) - 1), 0))


def ancestry(tree, node):
    return {node} | (ancestry(tree, tree.parent[node]) if tree.parent[node] >= 0 else set())


def naive_paths(tree):
    lines = [ancestry(tree, leaf) for leaf in range(tree.leaf_count)]
    return np.array([[tree.length[list(first ^ second)].sum() for second in lines] for first in lines])


def measured(matrix):
    return Distances(matrix, 1000 * (1 - np.eye(len(matrix))))


def assert_well_formed(tree, leaves):
    assert tree.parent.dtype == np.int32
    assert np.bincount(tree.parent[:-1]).tolist() == [0] * leaves + [2] * (leaves - 1)
    assert (tree.parent[:-1] > np.arange(2 * leaves - 2)).all()
    assert (tree.parent[-1], tree.length[-1]) == (-1, 0)
    assert (tree.length[:-1] >= MIN_BRANCH).all()


@settings(max_examples=40)
@given(st.integers(0, 10**6), st.sampled_from([2, 3, 4, 5, 9, 30]))
def test_exact_distances_give_the_tree_rooted_at_its_midpoint(seed, leaves):
    paths = naive_paths(random_tree(np.random.default_rng(seed), leaves))
    tree = build_tree(measured(paths))
    assert_well_formed(tree, leaves)
    assert naive_paths(tree) == pytest.approx(paths, abs=3 * MIN_BRANCH)
    heights = [tree.length[list(ancestry(tree, leaf))].sum() for leaf in range(leaves)]
    assert max(heights) == pytest.approx(paths.max() / 2, abs=3 * MIN_BRANCH)


def test_two_hundred_genomes():
    paths = naive_paths(random_tree(np.random.default_rng(0), 200))
    assert abs(naive_paths(build_tree(measured(paths))) - paths).max() < 0.001


@settings(max_examples=40)
@given(st.integers(0, 10**6), st.integers(3, 15))
def test_lengths_on_a_wrong_topology_are_those_of_non_negative_least_squares(seed, leaves):
    random = np.random.default_rng(seed)
    paths, tree = naive_paths(random_tree(random, leaves)), random_tree(random, leaves)
    pairs = list(combinations(range(leaves), 2))
    design = np.array(
        [[node in ancestry(tree, a) ^ ancestry(tree, b) for node in range(len(tree.parent))] for a, b in pairs]
    )
    targets = np.array([paths[pair] for pair in pairs])
    scale = (targets + CLOSE_DISTANCE) ** -0.5
    expected, _ = nnls(design * scale[:, None], targets * scale)
    assert design @ fit_lengths(tree, measured(paths)).length == pytest.approx(
        design @ expected, abs=leaves * MIN_BRANCH
    )


def test_kimura_distances_recover_simulated_substitutions():
    random = np.random.default_rng(0)
    bases = np.tile(random.integers(0, 4, 100_000, np.uint8), (3, 1))
    np.bitwise_xor.at(bases[1], random.integers(0, 100_000, 40_000), random.choice(np.uint8([2, 2, 2, 1, 3]), 40_000))
    bases[0, :10_000], bases[1, -10_000:], bases[2] = GAP, UNKNOWN, UNKNOWN
    distances = kimura_distances(bases)
    assert distances.substitutions[0, 1] == pytest.approx(0.4, abs=0.01)
    assert distances.sites.tolist() == [[0, 80_000, 0], [80_000, 0, 0], [0, 0, 0]]


@pytest.fixture(scope="module")
def clade(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clade")
    simulated = simulate_clade(folder, genomes=7, genes=6, intergenic=8000, inversions=1)
    return store(folder, simulated.sequences, simulated.alignment), read_tree(simulated.tree, simulated.names)[0]


def test_the_tree_of_a_simulated_clade_is_recovered(clade):
    stored, true = clade
    assert naive_paths(estimate_tree(stored.index, stored.genomes)) == pytest.approx(naive_paths(true), rel=0.2)


def test_a_tree_that_suits_the_alignment_is_kept(clade):
    stored, true = clade
    assert estimate_tree(stored.index, stored.genomes, true, lengths_usable=True) is true


@pytest.mark.parametrize(("factor", "usable"), [(0, False), (1e8, False), (20, True), (0.01, True)])
def test_unsuitable_lengths_are_replaced_on_the_same_topology(clade, factor, usable):
    stored, true = clade
    tree = estimate_tree(stored.index, stored.genomes, Tree(true.parent, true.length * factor), usable)
    assert (tree.parent == true.parent).all()
    assert naive_paths(tree) == pytest.approx(naive_paths(true), rel=0.2)


@pytest.mark.parametrize("groups", [["AB", "BC", "CD"], ["AB", "CD"], ["ABC", "D"], ["A", "B", "C", "D"], ["ABCD"]])
def test_identical_genomes_and_pairs_that_never_align_still_give_a_tree(tmp_path, groups):
    sequences = {name: {"c": random_bases(np.random.default_rng(0), 500)} for name in "ABCD"}
    stored = store(
        tmp_path, sequences, "".join(block(sequences, *((name, "c", 0, 500) for name in group)) for group in groups)
    )
    tree = estimate_tree(stored.index, stored.genomes)
    assert_well_formed(tree, 4)
    for group in groups:
        assert naive_paths(tree)["ABCD".index(group[0]), "ABCD".index(group[-1])] < 0.01
