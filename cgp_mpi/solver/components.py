"""Splitting the joint problem into independent components.

A node that every path passes cuts the graph into chains. Chains that share a character belong together.
"""

from typing import NamedTuple

import numpy as np

from cgp_mpi.core.accelerate import kernel, subroutine
from cgp_mpi.crf.graph import Graph
from cgp_mpi.solver.characters import Characters


class Problem(NamedTuple):
    """Maximise the path's score plus each character's best tree score, given the leaves that the path takes."""

    graph: Graph  # every edge is its own item, and lies on a path
    score: np.ndarray  # float64[edges]
    leaf_of_edge: np.ndarray  # int64[edges, slots]
    exon_of_edge: np.ndarray  # int64[edges], or -1
    cuts: np.ndarray  # int64[chains + 1]: chain i runs from node cuts[i] to cuts[i + 1]
    chain_of_leaf: np.ndarray  # int64[leaves]; -1 for a leaf without edges, which is absent
    first_chain: np.ndarray  # int64[components + 1], into `chains`
    chains: np.ndarray
    first_character: np.ndarray  # int64[components + 1], into `characters`
    characters: np.ndarray


def split_problem(graph: Graph, items: np.ndarray, keep: np.ndarray, characters: Characters) -> Problem:
    """The problem on the edges to `keep`, each of which must lie on a path of such edges. Exons are the first items."""
    kept = np.flatnonzero(keep)
    target = np.searchsorted(graph.first_edge, kept, side="right") - 1
    nodes, first_edge = np.unique(target, return_index=True)
    source = np.searchsorted(nodes, graph.source[kept], side="right").astype(np.int32)
    target = np.searchsorted(nodes, target, side="right")
    small = Graph(
        np.concatenate([[0], first_edge, [len(kept)]]).astype(np.int32), source, np.arange(len(kept), dtype=np.int32)
    )

    earliest = np.minimum.accumulate(source[::-1])[::-1]
    cuts = np.append(np.flatnonzero(earliest[first_edge] == np.arange(len(nodes))), len(nodes))
    exon = np.where(graph.item[kept] < len(characters.leaf_of_exon), graph.item[kept], -1).astype(np.int64)
    leaf_of_edge = np.pad(characters.leaf_of_exon, ((0, 1), (0, 0)), constant_values=-1)[exon]
    chain_of_leaf = np.full(len(characters.genome) + 1, -1)
    chain_of_leaf[leaf_of_edge] = (np.searchsorted(cuts, target) - 1)[:, None]

    root, chain_of_character = np.arange(len(cuts) - 1), np.full(len(characters.weight), -1)
    _join(characters, chain_of_leaf, root, chain_of_character)
    component = np.unique(root, return_inverse=True)[1]
    used = np.flatnonzero(chain_of_character >= 0)
    first_chain, chains = _group(component, component.max() + 1)
    first_character, order = _group(component[chain_of_character[used]], component.max() + 1)
    return Problem(
        small,
        items[graph.item[kept]],
        leaf_of_edge,
        exon,
        cuts,
        chain_of_leaf[:-1],
        first_chain,
        chains,
        first_character,
        used[order],
    )


def _group(labels: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    order = np.argsort(labels, kind="stable")
    return np.searchsorted(labels[order], np.arange(count + 1)), order


@subroutine
def _find(root: np.ndarray, chain: int) -> int:
    while root[chain] != chain:
        root[chain] = root[root[chain]]
        chain = root[chain]
    return chain


@kernel
def _join(characters: Characters, chain_of_leaf: np.ndarray, root: np.ndarray, chain_of_character: np.ndarray) -> None:
    for character in range(len(characters.weight)):
        for leaf in range(characters.first_leaf[character], characters.first_leaf[character + 1]):
            if chain_of_leaf[leaf] >= 0:
                if chain_of_character[character] >= 0:
                    root[_find(root, chain_of_leaf[leaf])] = _find(root, chain_of_character[character])
                chain_of_character[character] = chain_of_leaf[leaf]
    for chain in range(len(root)):
        root[chain] = _find(root, chain)
