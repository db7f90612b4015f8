"""The species tree as arrays."""

from typing import NamedTuple

import numpy as np


class Tree(NamedTuple):
    """A rooted binary tree. Nodes 0 to k-1 are the genomes, in the config's order.

    Every node comes before its parent, so the root is last. One genome gives a tree of one node.
    """

    parent: np.ndarray  # int32[nodes], -1 at the root
    length: np.ndarray  # float64[nodes], substitutions per site on the branch above; 0 at the root

    @property
    def leaf_count(self) -> int:
        return (len(self.parent) + 1) // 2
