"""The vertical subproblem: the best labelling of a tree for a binary character."""

from typing import NamedTuple

import numpy as np

from cgp_mpi.core.accelerate import kernel, subroutine

FORCED = 1e6  # nats that settle a label


class Characters(NamedTuple):
    """A leaf is a character in one genome: it is present when the path takes one of the leaf's exons."""

    weight: np.ndarray  # float64[characters]: multiplies the tree's costs
    absent: np.ndarray  # float64[characters, genomes]: score of presence in a genome that has no leaf
    first_leaf: np.ndarray  # int64[characters + 1]
    genome: np.ndarray  # int64[leaves]
    leaf_of_exon: np.ndarray  # int64[exons, slots], -1 for none. No path takes two exons of one leaf


class Phylogeny(NamedTuple):
    parent: np.ndarray  # as in Tree
    cost: np.ndarray  # float64[nodes, 2]: of a gain and of a loss on the branch above. The root is free


@subroutine
def label_tree(
    characters: Characters, phylogeny: Phylogeny, character: int, preference: np.ndarray, lead: np.ndarray
) -> float:
    """The best score of a character whose leaves earn `preference` when present.

    Leaves `lead[node]` with the best score of the node's subtree when present, less that when absent.
    """
    weight, total, root = characters.weight[character], 0.0, len(phylogeny.parent) - 1
    for node in range(root + 1):
        lead[node] = characters.absent[character, node] if node < characters.absent.shape[1] else 0.0
    for leaf in range(characters.first_leaf[character], characters.first_leaf[character + 1]):
        lead[characters.genome[leaf]] = preference[leaf]
    for node in range(root):
        if_absent = max(0.0, lead[node] - weight * phylogeny.cost[node, 0])
        lead[np.uint32(phylogeny.parent[node])] += max(lead[node], -weight * phylogeny.cost[node, 1]) - if_absent
        total += if_absent
    return total + max(0.0, lead[root])


@subroutine
def pass_down(characters: Characters, phylogeny: Phylogeny, character: int, lead: np.ndarray) -> None:
    """After `label_tree`: turn `lead` into the same difference over the whole tree."""
    weight = characters.weight[character]
    for node in range(len(phylogeny.parent) - 2, -1, -1):
        gain, loss = weight * phylogeny.cost[node, 0], weight * phylogeny.cost[node, 1]
        above = lead[np.uint32(phylogeny.parent[node])] - max(lead[node], -loss) + max(0.0, lead[node] - gain)
        lead[node] += max(above, -gain) - max(above - loss, 0.0)


def exon_messages(characters: Characters, phylogeny: Phylogeny, preference: np.ndarray) -> np.ndarray:
    """What each exon gains from the trees when all other leaves earn `preference` for being present."""
    message = np.zeros(len(preference) + 1)
    _messages(characters, phylogeny, preference, np.empty(len(phylogeny.parent)), message)
    return message[characters.leaf_of_exon].sum(axis=1)


def leaf_totals(characters: Characters, exon_values: np.ndarray) -> np.ndarray:
    """The sum over each leaf's exons."""
    slots = characters.leaf_of_exon.shape[1]
    return np.bincount(characters.leaf_of_exon.ravel() + 1, exon_values.repeat(slots), len(characters.genome) + 1)[1:]


@kernel
def _messages(
    characters: Characters, phylogeny: Phylogeny, preference: np.ndarray, lead: np.ndarray, message: np.ndarray
) -> None:
    for character in range(len(characters.weight)):
        label_tree(characters, phylogeny, character, preference, lead)
        pass_down(characters, phylogeny, character, lead)
        for leaf in range(characters.first_leaf[character], characters.first_leaf[character + 1]):
            message[leaf] = lead[characters.genome[leaf]] - preference[leaf]
