"""Dual decomposition with branch and bound.

Paths and trees each get their own copy of the leaves, and a multiplier for each leaf prices their
disagreement. For any multipliers, best paths plus best trees bound the optimum from above. The
paths, with the trees relabelled to fit them, are a solution and bound it from below.
"""

from typing import NamedTuple

import numpy as np

from cgp_mpi.core.accelerate import kernel, subroutine
from cgp_mpi.core.convergence import Convergence
from cgp_mpi.crf.paths import Forward, relax
from cgp_mpi.solver.characters import FORCED, Characters, Phylogeny, label_tree, pass_down
from cgp_mpi.solver.components import Problem

TOLERANCE = 1e-4  # nats: a component with a smaller gap is solved
ITERATIONS = 200  # before branching
BRANCH_ITERATIONS = 60  # for each branch
BRANCHES = 200  # for each component
PATIENCE = 6  # iterations without a better bound after which steps shrink
SHRINK = 0.7
WIDEST_GAP = 1e3  # nats: no step is sized by a wider one
FIRST_STEP = 1.5  # times Polyak's


class Solution(NamedTuple):
    exons: np.ndarray  # the exons of the best paths found
    convergence: Convergence


class _State(NamedTuple):
    # By leaf.
    multiplier: np.ndarray
    fixed: np.ndarray  # 1 or -1 where a branch has settled it as present or absent
    on_path: np.ndarray
    on_tree: np.ndarray
    disputes: np.ndarray  # iterations in which the two differed
    fitted: np.ndarray  # `on_path` when the primal was last worked out
    preference: np.ndarray
    # By edge or node.
    weight: np.ndarray
    taken: np.ndarray
    best_taken: np.ndarray
    passed: Forward
    back: np.ndarray
    # By chain, and by character: whether it must be solved again, then its share of the dual and of the primal.
    chain: np.ndarray
    character: np.ndarray
    lead: np.ndarray
    # By component: the best primal, the bound from the latest run, and that run's iterations.
    bounds: np.ndarray
    trace: np.ndarray  # float64[2, iterations]: all components' best primal and bound


STALE, DUAL, PRIMAL = range(3)
FRESH, MOVED, NEW = range(3)  # values of STALE
BEST, BOUND, STEPS = range(3)


def solve(problem: Problem, characters: Characters, phylogeny: Phylogeny, branches: int = BRANCHES) -> Solution:
    leaves, edges, nodes = len(characters.genome), len(problem.score), len(problem.graph.first_edge) - 1
    count = len(problem.first_chain) - 1
    state = _State(
        multiplier=np.zeros(leaves),
        fixed=np.zeros(leaves),
        on_path=np.zeros(leaves),
        on_tree=np.zeros(leaves),
        disputes=np.zeros(leaves),
        fitted=np.zeros(leaves),
        preference=np.zeros(leaves),
        weight=np.empty(edges),
        taken=np.zeros(edges, bool),
        best_taken=np.zeros(edges, bool),
        passed=Forward(np.zeros(nodes), np.empty(edges)),
        back=np.empty(nodes, np.int64),
        chain=np.empty((len(problem.chains), 3)),
        character=np.empty((len(characters.weight), 3)),
        lead=np.empty(len(phylogeny.parent)),
        bounds=np.full((count, 3), -np.inf),
        trace=np.zeros((2, ITERATIONS)),
    )
    _descend(problem, characters, phylogeny, state, 0, count, ITERATIONS)
    iterations, bound = int(state.bounds[:, STEPS].max()), state.bounds[:, BOUND].copy()
    trace = state.trace[:, :iterations].copy()
    unsolved = np.flatnonzero((bound - state.bounds[:, BEST] > TOLERANCE) & (branches > 0))
    for component in unsolved.tolist():
        search = _Search(problem, characters, phylogeny, state, component, branches)
        bound[component] = search.split(bound[component])
    best = state.bounds[:, BEST]
    primal, dual, exact = best.sum(), np.maximum(bound, best).sum(), bool(np.all(bound - best <= TOLERANCE))
    if len(unsolved):
        trace = np.column_stack([trace, [primal, dual]])
    exons = problem.exon_of_edge[state.best_taken]
    return Solution(exons[exons >= 0], Convergence(trace.shape[1], float(primal), float(dual), exact, *trace))


class _Search:
    """Depth-first branching on the most disputed leaf of one component."""

    def __init__(
        self, problem: Problem, characters: Characters, phylogeny: Phylogeny, state: _State, component: int, budget: int
    ) -> None:
        self.arguments = problem, characters, phylogeny, state, component, component + 1, BRANCH_ITERATIONS
        self.state, self.bounds, self.budget = state, state.bounds[component], budget
        own = problem.characters[problem.first_character[component] : problem.first_character[component + 1]]
        self.leaves = np.concatenate([np.arange(*characters.first_leaf[each : each + 2]) for each in own])

    def split(self, bound: float) -> float:
        """A bound for the current branch, whose run has just ended with `bound`."""
        state, leaves = self.state, self.leaves
        if bound - self.bounds[BEST] <= TOLERANCE or self.budget <= 0:
            return bound
        leaf = leaves[np.argmax(np.where(state.fixed[leaves] == 0, state.disputes[leaves], -1))]
        multipliers, bounds = state.multiplier[leaves], []
        for label in (1, -1):
            state.fixed[leaf], state.multiplier[leaves] = label, multipliers
            self.budget -= 1
            _descend(*self.arguments)
            bounds.append(self.split(min(bound, self.bounds[BOUND])))
        state.fixed[leaf] = 0
        return max(bounds)


@subroutine
def _best_path(problem: Problem, state: _State, chain: int) -> None:
    graph, first, last = problem.graph, problem.cuts[chain], problem.cuts[chain + 1]
    for edge in range(graph.first_edge[first + 1], graph.first_edge[last + 1]):
        state.weight[edge], state.taken[edge] = problem.score[edge], False
        for leaf in problem.leaf_of_edge[edge]:
            if leaf >= 0:
                state.weight[edge] += state.multiplier[leaf] + FORCED * state.fixed[leaf]
                state.on_path[leaf] = 0
    state.passed.score[first] = 0.0
    for node in range(first + 1, last + 1):
        state.back[node] = relax(graph, state.weight, 0.0, node, state.passed)
    state.chain[chain, DUAL], state.chain[chain, PRIMAL], node = state.passed.score[last], 0.0, last
    while node > first:
        edge = state.back[node]
        state.taken[edge], node = True, graph.source[edge]
        state.chain[chain, PRIMAL] += problem.score[edge]
        for leaf in problem.leaf_of_edge[edge]:
            if leaf >= 0:
                state.on_path[leaf] = 1


@subroutine
def _best_tree(problem: Problem, characters: Characters, phylogeny: Phylogeny, state: _State, character: int) -> None:
    """Label the tree under the multipliers. A settled leaf's reward, here and on its path, is taken back."""
    first, last, settled = characters.first_leaf[character], characters.first_leaf[character + 1], 0
    for leaf in range(first, last):
        fixed = state.fixed[leaf] if problem.chain_of_leaf[leaf] >= 0 else -1
        state.preference[leaf] = FORCED * fixed - state.multiplier[leaf]
        settled += fixed > 0
    score = label_tree(characters, phylogeny, character, state.preference, state.lead)
    state.character[character, DUAL] = score - 2 * FORCED * settled
    pass_down(characters, phylogeny, character, state.lead)
    for leaf in range(first, last):
        state.on_tree[leaf] = state.lead[characters.genome[leaf]] > 0


@subroutine
def _fitted_tree(characters: Characters, phylogeny: Phylogeny, state: _State, character: int) -> float:
    """The tree's best score with its leaves as the paths have them."""
    present = 0.0
    for leaf in range(characters.first_leaf[character], characters.first_leaf[character + 1]):
        state.preference[leaf] = FORCED * (2 * state.on_path[leaf] - 1)
        present += state.on_path[leaf]
    return (
        label_tree(characters, phylogeny, character, state.preference, state.lead) - FORCED * present
        if present
        else 0.0
    )


@subroutine
def _solve_parts(
    problem: Problem, characters: Characters, phylogeny: Phylogeny, state: _State, chains: np.ndarray, own: np.ndarray
) -> tuple[float, float, float]:
    """Solve what is stale. Returns the dual, the primal and the number of leaves in dispute."""
    dual = primal = disputed = 0.0
    for chain in chains:
        if state.chain[chain, STALE] != FRESH:
            _best_path(problem, state, chain)
        dual, primal = dual + state.chain[chain, DUAL], primal + state.chain[chain, PRIMAL]
    for character in own:
        moved = state.character[character, STALE] != FRESH
        if moved:
            _best_tree(problem, characters, phylogeny, state, character)
        changed = state.character[character, STALE] == NEW
        for leaf in range(characters.first_leaf[character], characters.first_leaf[character + 1]):
            disputed += state.on_path[leaf] != state.on_tree[leaf]
            changed |= state.on_path[leaf] != state.fitted[leaf]
            state.fitted[leaf] = state.on_path[leaf]
        if changed:
            state.character[character, PRIMAL] = _fitted_tree(characters, phylogeny, state, character)
        dual, primal = dual + state.character[character, DUAL], primal + state.character[character, PRIMAL]
        state.character[character, STALE] = FRESH
    for chain in chains:
        state.chain[chain, STALE] = FRESH
    return dual, primal, disputed


@kernel
def _descend(
    problem: Problem, characters: Characters, phylogeny: Phylogeny, state: _State, first: int, last: int, limit: int
) -> None:
    """Subgradient descent on each of a range of components, by Polyak's steps, which shrink when the bound stalls."""
    for component in range(first, last):
        chains = problem.chains[problem.first_chain[component] : problem.first_chain[component + 1]]
        own = problem.characters[problem.first_character[component] : problem.first_character[component + 1]]
        for chain in chains:
            state.chain[chain, STALE] = MOVED
        for character in own:
            state.character[character, STALE] = NEW
            for leaf in range(characters.first_leaf[character], characters.first_leaf[character + 1]):
                state.disputes[leaf] = 0
        best, bound, scale, stalled, iteration = state.bounds[component, BEST], np.inf, FIRST_STEP, 0, 0
        while iteration < limit and bound - best > TOLERANCE:
            dual, primal, disputed = _solve_parts(problem, characters, phylogeny, state, chains, own)
            if primal > best:
                best = primal
                for chain in chains:
                    edges = problem.graph.first_edge
                    for edge in range(edges[problem.cuts[chain] + 1], edges[problem.cuts[chain + 1] + 1]):
                        state.best_taken[edge] = state.taken[edge]
            stalled = 0 if dual < bound else stalled + 1
            if stalled == PATIENCE:
                scale, stalled = scale * SHRINK, 0
            bound = min(bound, dual)
            state.trace[0, iteration] += best
            state.trace[1, iteration] += bound
            iteration += 1
            for character in own:
                for leaf in range(characters.first_leaf[character], characters.first_leaf[character + 1]):
                    excess = state.on_path[leaf] - state.on_tree[leaf]
                    if excess != 0:
                        state.multiplier[leaf] -= excess * scale * min(dual - best, WIDEST_GAP) / disputed
                        state.disputes[leaf] += iteration
                        state.character[character, STALE] = state.chain[problem.chain_of_leaf[leaf], STALE] = MOVED
        state.bounds[component, BEST], state.bounds[component, BOUND], state.bounds[component, STEPS] = (
            best,
            bound,
            iteration,
        )
        for later in range(iteration, limit):
            state.trace[0, later] += best
            state.trace[1, later] += bound
