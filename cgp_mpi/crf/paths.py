"""The one dynamic program: best paths, posteriors and samples of a weighted DAG.

The forward pass leaves each edge with its share: the probability that a path through the edge's
target came by it. Posteriors are that flow sent back from the last node, a sample is a walk back
along it, and at temperature 0 the shares single out the best path.
"""

from typing import NamedTuple

import numpy as np

from cgp_mpi.core.accelerate import kernel, subroutine
from cgp_mpi.crf.graph import GeneGraph, Graph
from cgp_mpi.crf.sites import IMPOSSIBLE

NEGLIGIBLE = -30.0  # nats below a node's best edge at which an edge gets no share
UNREACHABLE = -IMPOSSIBLE / 2  # an edge with a higher regret is on no path


class Forward(NamedTuple):
    score: np.ndarray  # float64[nodes]: temperature * log of the summed paths to the node; the best at temperature 0
    share: np.ndarray  # float64[edges]


def forward(graph: Graph, items: np.ndarray, temperature: float = 1.0) -> Forward:
    """Paths have probabilities in proportion to exp(sum of their edges' items / temperature)."""
    result = Forward(np.zeros(len(graph.first_edge) - 1), np.empty(len(graph.source)))
    _forward(graph, items, float(temperature), result)
    return result


def edge_posteriors(graph: Graph, passed: Forward) -> np.ndarray:
    posterior = np.empty(len(graph.source))
    _send_back(graph, passed.share, np.zeros(len(passed.score)), posterior)
    return posterior


def exon_posteriors(graph: GeneGraph, items: np.ndarray, temperature: float = 1.0) -> np.ndarray:
    return edge_posteriors(graph.graph, forward(graph.graph, items, temperature))[graph.exon_edge]


def sample_exons(graph: GeneGraph, passed: Forward, random: np.random.Generator | None = None) -> np.ndarray:
    """The exons of one path, in ascending order. A pass at temperature 0 needs no `random`."""
    nodes = len(passed.score)
    path = np.empty(nodes, np.int32)
    count = _walk_back(graph.graph, passed.share, random.random(nodes) if random else np.zeros(nodes), path)
    items = graph.graph.item[path[:count][::-1]]
    return items[items < graph.layout.lengths]


def best_exons(graph: GeneGraph, items: np.ndarray) -> np.ndarray:
    """The exons of the Viterbi path."""
    return sample_exons(graph, forward(graph.graph, items, 0.0))


def link_shares(graph: GeneGraph, passed: Forward, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """For pairs of exons: the probability that a path entering `right` comes straight from the end of `left`."""
    shares = np.empty(len(left))
    entries = graph.graph.source[graph.exon_edge[right]]
    flow = np.zeros(len(passed.score))
    _link(graph.graph, passed.share, graph.layout.lengths, graph.exon_exit[left], entries, flow, shares)
    return shares


def edge_regrets(graph: Graph, items: np.ndarray) -> np.ndarray:
    """How far the best path through each edge falls short of the best path."""
    score = forward(graph, items, 0.0).score
    regret = np.empty(len(graph.source))
    _regrets(graph, items, score, np.full(len(score), np.inf), regret)
    return regret


@subroutine
def relax(graph: Graph, items: np.ndarray, temperature: float, node: int, result: Forward) -> int:
    """score(node) = softmax over its edges of score(source) + item. Returns the best edge, or -1 if none."""
    first, last = np.uint64(graph.first_edge[node]), np.uint64(graph.first_edge[node + 1])
    best, best_edge = IMPOSSIBLE, -1
    for edge in range(first, last):
        arrival = result.score[np.uint32(graph.source[edge])] + items[np.uint32(graph.item[edge])]
        result.share[edge] = arrival
        if arrival > best:
            best, best_edge = arrival, np.int64(edge)  # type: ignore[assignment]
    total = 0.0
    for edge in range(first, last):
        below = (result.share[edge] - best) / temperature if temperature else IMPOSSIBLE
        result.share[edge] = 1.0 if np.int64(edge) == best_edge else np.exp(below) if below > NEGLIGIBLE else 0.0
        total += result.share[edge]
    if total > 1.0:
        best += temperature * np.log(total)
        for edge in range(first, last):
            result.share[edge] /= total
    result.score[node] = best
    return best_edge


@kernel
def _forward(graph: Graph, items: np.ndarray, temperature: float, result: Forward) -> None:
    for node in range(1, len(result.score)):
        relax(graph, items, temperature, node, result)


@kernel
def _send_back(graph: Graph, share: np.ndarray, flow: np.ndarray, posterior: np.ndarray) -> None:
    for node in range(len(flow) - 1, 0, -1):
        arriving = 1.0 if node == len(flow) - 1 else flow[node]
        for edge in range(np.uint64(graph.first_edge[node]), np.uint64(graph.first_edge[node + 1])):
            posterior[edge] = share[edge] * arriving
            flow[np.uint32(graph.source[edge])] += posterior[edge]


@kernel
def _walk_back(graph: Graph, share: np.ndarray, uniform: np.ndarray, path: np.ndarray) -> int:
    node, count = len(uniform) - 1, 0
    while node > 0:
        left = uniform[node]
        for edge in range(graph.first_edge[node], graph.first_edge[node + 1]):
            if share[edge] > 0:
                path[count] = edge
                left -= share[edge]
                if left < 0:
                    break
        node = graph.source[path[count]]
        count += 1
    return count


@kernel
def _link(
    graph: Graph,
    share: np.ndarray,
    exon_count: int,
    exits: np.ndarray,
    entries: np.ndarray,
    flow: np.ndarray,
    shares: np.ndarray,
) -> None:
    for pair in range(len(exits)):
        flow[entries[pair]] = 1.0
        for node in range(entries[pair], exits[pair], -1):
            if flow[node] > 0:
                for edge in range(graph.first_edge[node], graph.first_edge[node + 1]):
                    if graph.item[edge] >= exon_count and graph.source[edge] >= exits[pair]:
                        flow[graph.source[edge]] += flow[node] * share[edge]
                flow[node] = 0.0
        shares[pair], flow[exits[pair]] = flow[exits[pair]], 0.0


@kernel
def _regrets(graph: Graph, items: np.ndarray, score: np.ndarray, of_node: np.ndarray, regret: np.ndarray) -> None:
    for node in range(len(score) - 1, 0, -1):
        onward = 0.0 if node == len(score) - 1 else of_node[node]
        for edge in range(graph.first_edge[node], graph.first_edge[node + 1]):
            source = graph.source[edge]
            regret[edge] = onward + (score[node] - (score[source] + items[graph.item[edge]]))
            of_node[source] = min(of_node[source], regret[edge])
