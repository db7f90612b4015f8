"""The solver against exhaustive search and an integer program, and tree messages against enumeration."""

from itertools import product
from typing import NamedTuple

import numpy as np
import pytest
from scipy.optimize import Bounds, LinearConstraint, milp

from cgp_mpi.crf.graph import Graph
from cgp_mpi.solver.characters import Characters, Phylogeny, exon_messages
from cgp_mpi.solver.components import split_problem
from cgp_mpi.solver.dual import solve

SLACK = 1e-3  # nats


class Instance(NamedTuple):
    """Each genome has loci in a row. A path takes at most one of a locus's exons, and some exons span two loci."""

    edges: list[tuple[int, int]]  # the first are the exons
    scores: np.ndarray  # by edge
    characters: Characters
    phylogeny: Phylogeny


def random_phylogeny(random, genomes):
    parent, roots = np.full(2 * genomes - 1, -1, np.int32), list(range(genomes))
    for node in range(genomes, len(parent)):
        for _ in range(2):
            parent[roots.pop(random.integers(len(roots)))] = node
        roots.append(node)
    return Phylogeny(parent, random.uniform(0.5, 3, (len(parent), 2)))


def make_characters(members, exons, weight, absent):
    """`members` has, for each character, its slot and a mapping from genomes to the exons of their leaf."""
    leaf_of_exon, genome = np.full((exons, 2), -1), []
    for slot, leaves in members:
        for each, rows in sorted(leaves.items()):
            leaf_of_exon[rows, slot] = len(genome)
            genome.append(each)
    first_leaf = np.cumsum([0] + [len(leaves) for _, leaves in members])
    return Characters(weight, absent, first_leaf, np.array(genome, np.int64), leaf_of_exon)


def random_instance(seed, genomes, loci):
    """Homology is drawn at random, without regard to order, which frustrates the relaxation."""
    random, exons, tuples, sites = np.random.default_rng(seed), [], {}, {}
    for genome in range(genomes):
        tuple_names, site_names = iter(random.permutation(3 * loci)), random.permutation(loci + 1)
        for locus in range(loci):
            node = genome * loci + locus
            for span in (1, 1, 2 if locus + 1 < loci and random.random() < 0.5 else 1):
                tuples.setdefault(next(tuple_names), {})[genome] = [len(exons)]
                if random.random() < 0.5:
                    sites.setdefault(site_names[locus], {}).setdefault(genome, []).append(len(exons))
                exons.append((node, node + span))
    members = [(0, leaves) for leaves in tuples.values() if random.random() < 0.9]
    members += [(1, leaves) for leaves in sites.values()]
    absent = -random.choice([0.0, 2.0], (len(members), genomes))
    characters = make_characters(members, len(exons), random.uniform(0.3, 1.5, len(members)), absent)
    skips = [(node, node + 1) for node in range(genomes * loci)]
    scores = np.append(random.normal(2.5, 1.5, len(exons)), random.normal(0, 0.3, len(skips)))
    return Instance(exons + skips, scores, characters, random_phylogeny(random, genomes))


def odd_cycle(count):
    """Each genome can keep only one of the two exons that it shares with its neighbours in a ring."""
    exons = [(genome, genome + 1) for genome in range(count) for _ in range(2)]
    members = [
        (0, {genome: [2 * genome], (genome + 1) % count: [(2 * genome + 3) % (2 * count)]}) for genome in range(count)
    ]
    characters = make_characters(members, len(exons), np.ones(count), np.zeros((count, count)))
    phylogeny = random_phylogeny(np.random.default_rng(0), count)
    scores = np.append(1 + 0.01 * np.arange(len(exons)), np.zeros(count))
    return Instance(exons + exons[::2], scores, characters, phylogeny._replace(cost=np.full_like(phylogeny.cost, 4)))


def run(instance, keep=None, **options):
    source, target = np.transpose(instance.edges)
    order = np.argsort(target, kind="stable")
    first_edge = np.searchsorted(target[order], np.arange(target.max() + 2))
    graph = Graph(*(array.astype(np.int32) for array in (first_edge, source[order], order)))
    keep = np.ones(len(order), bool) if keep is None else keep[order]
    problem = split_problem(graph, instance.scores, keep, instance.characters)
    return solve(problem, instance.characters, instance.phylogeny, **options)


def labelling_scores(characters, phylogeny, character):
    """Every labelling of the nodes, its leaves' labels, and its score without anything that leaves earn."""
    labels = np.array(list(product([0, 1], repeat=len(phylogeny.parent))))
    own, above = labels[:, :-1], labels[:, phylogeny.parent[:-1]]
    costs = (own > above) @ phylogeny.cost[:-1, 0] + (own < above) @ phylogeny.cost[:-1, 1]
    genomes = characters.genome[slice(*characters.first_leaf[character : character + 2])]
    others = np.setdiff1d(np.arange(characters.absent.shape[1]), genomes)
    score = labels[:, others] @ characters.absent[character, others] - characters.weight[character] * costs
    return labels[:, genomes], score


def exhaustive_scores(instance, keep=None):
    """The best score of every set of exons that some path takes."""
    characters, exons = instance.characters, len(instance.characters.leaf_of_exon)
    paths = {0: [((), 0.0)]}
    for edge in sorted(range(len(instance.edges)), key=instance.edges.__getitem__):
        source, target = instance.edges[edge]
        if keep is None or keep[edge]:
            step = (edge,) if edge < exons else ()
            paths.setdefault(target, []).extend((a + step, b + instance.scores[edge]) for a, b in paths[source])
    taken, scores = zip(*paths[max(paths)], strict=True)
    present, scores = np.zeros((len(taken), len(characters.genome) + 1), int), np.array(scores)
    for row, path in zip(present, taken, strict=True):
        row[characters.leaf_of_exon[list(path)]] = 1
    for character in range(len(characters.weight)):
        labels, score = labelling_scores(characters, instance.phylogeny, character)
        bits, best = 2 ** np.arange(labels.shape[1]), np.full(2 ** labels.shape[1], -np.inf)
        np.maximum.at(best, labels @ bits, score)
        scores += best[present[:, slice(*characters.first_leaf[character : character + 2])] @ bits]
    return dict(zip(taken, scores, strict=True))


def integer_program(instance, forced=None):
    """The optimum over unit flows and node labels, with a variable for each gain and each loss."""
    characters, (parent, cost), edges = instance.characters, instance.phylogeny, len(instance.edges)
    label, gain, loss = edges + np.arange(3 * len(characters.weight) * len(parent)).reshape(3, -1, len(parent))
    profit, rows = np.zeros(loss.max() + 1), []

    def constrain(plus, minus, low, high):
        row = np.zeros(len(profit))
        row[plus], row[minus] = 1, -1
        rows.append((row, low, high))

    source, target = np.transpose(instance.edges)
    for node in range(target.max()):
        constrain(np.flatnonzero(source == node), np.flatnonzero(target == node), node == 0, node == 0)
    profit[:edges] = instance.scores
    for character, weight in enumerate(characters.weight):
        profit[gain[character]], profit[loss[character]] = -weight * cost.T
        profit[label[character, : characters.absent.shape[1]]] = characters.absent[character]
        for node, above in enumerate(parent[:-1]):
            constrain(
                [label[character, node], loss[character, node]], [label[character, above], gain[character, node]], 0, 0
            )
        for leaf in range(*characters.first_leaf[character : character + 2]):
            own = label[character, characters.genome[leaf]]
            profit[own] = 0
            constrain(np.nonzero(characters.leaf_of_exon == leaf)[0], own, 0, 0)
    for exon in range(len(characters.leaf_of_exon)) if forced is not None else []:
        constrain(exon, [], exon in forced, exon in forced)
    constraints = LinearConstraint(*(np.array(each, float) for each in zip(*rows, strict=True)))
    return -milp(-profit, constraints=constraints, integrality=1, bounds=Bounds(0, 1), options={"mip_rel_gap": 0}).fun


def check_bounds(convergence, optimum):
    assert convergence.primal - SLACK <= optimum <= convergence.dual + SLACK
    assert not convergence.exact or convergence.dual - convergence.primal <= SLACK
    assert len(convergence.primal_trace) == len(convergence.dual_trace) == convergence.iterations
    assert np.all(np.diff(convergence.primal_trace) >= -SLACK) and np.all(np.diff(convergence.dual_trace) <= SLACK)
    assert convergence.primal_trace[-1] - SLACK <= optimum <= convergence.dual_trace[-1] + SLACK


@pytest.mark.parametrize("seed", range(40))
def test_small_problems_are_solved_as_by_exhaustive_search(seed):
    instance = random_instance(seed, *[(2, 3), (3, 2), (5, 1)][seed % 3])
    keep = np.random.default_rng(seed).random(len(instance.edges)) < (0.7 if seed % 2 else 1)
    keep[len(instance.characters.leaf_of_exon) :] = True
    scores, (exons, convergence) = exhaustive_scores(instance, keep), run(instance, keep)
    check_bounds(convergence, max(scores.values()))
    assert convergence.exact
    assert scores[tuple(sorted(exons))] == pytest.approx(convergence.primal)


@pytest.mark.parametrize("seed", range(8))
def test_bounds_enclose_the_integer_programs_optimum_with_any_budget(seed):
    instance = random_instance(seed, 4, 4)
    optimum = integer_program(instance)
    for branches in (0, 2, 200):
        exons, convergence = run(instance, branches=branches)
        check_bounds(convergence, optimum)
    assert integer_program(instance, exons) == pytest.approx(convergence.primal, abs=SLACK)


@pytest.mark.parametrize("genomes", [3, 5])
def test_branching_closes_the_gap_of_a_frustrated_problem(genomes):
    instance = odd_cycle(genomes)
    optimum = max(exhaustive_scores(instance).values())
    assert integer_program(instance) == pytest.approx(optimum)
    relaxed, branched = run(instance, branches=0).convergence, run(instance).convergence
    check_bounds(relaxed, optimum)
    check_bounds(branched, optimum)
    assert not relaxed.exact and relaxed.dual > optimum + 0.5
    assert branched.exact


def test_without_characters_the_best_path_is_the_answer():
    instance = random_instance(0, 2, 2)
    empty = make_characters([], len(instance.characters.leaf_of_exon), np.empty(0), np.empty((0, 2)))
    instance = instance._replace(characters=empty)
    scores, (exons, convergence) = exhaustive_scores(instance), run(instance)
    assert convergence.exact and tuple(sorted(exons)) == max(scores, key=scores.get)


@pytest.mark.parametrize("seed", range(12))
def test_a_message_is_what_presence_gains_in_the_best_labelling(seed):
    _, _, characters, phylogeny = random_instance(seed, 2 + seed % 5, 2)
    preference = np.random.default_rng(seed).normal(0, 3, len(characters.genome))
    gains = []
    for character in range(len(characters.weight)):
        labels, score = labelling_scores(characters, phylogeny, character)
        earned = labels * preference[slice(*characters.first_leaf[character : character + 2])]
        for label, own in zip(labels.T, earned.T, strict=True):
            total = score + earned.sum(axis=1) - own
            gains.append(total[label == 1].max() - total[label == 0].max())
    expected = [sum(gains[leaf] for leaf in leaves if leaf >= 0) for leaves in characters.leaf_of_exon]
    assert exon_messages(characters, phylogeny, preference) == pytest.approx(expected)
