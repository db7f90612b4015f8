"""Species trees in Newick or NEXUS."""

import io
import logging
import math
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from cgp_mpi.core.errors import InputError
from cgp_mpi.core.tree import Tree
from cgp_mpi.formats.names import some_names
from cgp_mpi.formats.text import open_text

logger = logging.getLogger(__name__)

MAX_BRANCH_LENGTH = 2.0  # substitutions per site; genomes any further apart cannot be aligned
MAX_TEXT_LENGTH = 4 << 20  # characters, within which the first tree must end
PLACEHOLDER_LENGTH = 0.1  # substitutions per site, where the file's lengths are unusable
_PLAIN_LABEL = re.compile(r"[^\s()\[\]':;,]+")
_QUOTED_OR_COMMENT = re.compile(r"('[^']*')|\[[^\[\]]*\]")
_NEXUS_TREE = re.compile(r"\bu?tree\s[^=;]*=((?:'[^']*'|[^;'])*)", re.IGNORECASE)
_NEXUS_TRANSLATION = re.compile(r"\btranslate\s((?:'[^']*'|[^;'])*)", re.IGNORECASE)
_NEXUS_WORD = re.compile(r"'((?:[^']|'')*)'|([^\s,']+)")


def read_tree(path: Path, genome_names: Sequence[str]) -> tuple[Tree, bool]:
    """The file's first tree, cut down to the genomes, and whether its lengths can be substitutions per site.

    If they cannot, the tree has placeholder lengths.
    """
    clades, labels = _read_clades(path)
    leaves = _match_leaves(path, labels, genome_names)
    if ignored := [label for clade, label in labels.items() if clade not in leaves]:
        logger.info("%s: ignoring %s, which the config lacks", path, some_names(ignored))
    tree = _binary_tree(clades, leaves)
    usable = len(leaves) == 1 or _are_substitutions(tree, clades)
    if not usable:
        tree.length[:-1] = PLACEHOLDER_LENGTH
    return tree, usable


def write_newick(tree: Tree, names: Sequence[str]) -> str:
    """Of two sister clades, the one with the earlier genome comes first."""
    children: dict[int, list[tuple[int, str]]] = defaultdict(list)
    for node, parent in enumerate(tree.parent.tolist()):
        if node < tree.leaf_count:
            first_genome, text = node, _label(names[node])
        else:
            (first_genome, left), (_, right) = sorted(children.pop(node))
            text = f"({left},{right})"
        children[parent].append((first_genome, f"{text}:{tree.length[node]:.6g}"))
    return text + ";"


def _label(name: str) -> str:
    return name if _PLAIN_LABEL.fullmatch(name) else "'" + name.replace("'", "''") + "'"


def _read_clades(path: Path) -> tuple[list[Any], dict[Any, str]]:
    """Biopython's clades, children before parents, and the label of each leaf."""
    from Bio.Phylo import NewickIO

    with open_text(path) as file:
        text = _QUOTED_OR_COMMENT.sub(r"\1", file.read(MAX_TEXT_LENGTH)).strip()
    text, translation = _unwrap_nexus(text) if text[:6].upper() == "#NEXUS" else (text, {})
    text = re.sub(r"('[^']*')|(:)\s*|;", lambda match: match[1] or match[2] or ";\n", text)
    if stray := re.search(r"['\[\]]", re.sub(r"'[^']*'", "", text).partition(";")[0]):
        raise InputError(f"{path}: the tree has a {stray[0]} without its partner; close the quote or comment")
    try:
        clades = [next(NewickIO.parse(io.StringIO(text))).root]
    except StopIteration:
        raise InputError(f"{path}: holds no tree; write one in Newick, such as ((a,b),c);") from None
    except (NewickIO.NewickError, ValueError) as error:
        raise InputError(f"{path}: is not a Newick tree ({error}); write it like ((a:0.1,b:0.1):0.2,c:0.3);") from None
    for clade in clades:  # grows as it goes: Biopython's own traversal overflows the stack on deep trees
        clades.extend(clade.clades)
    clades.reverse()
    return clades, {clade: translation.get(clade.name, clade.name or "") for clade in clades if not clade.clades}


def _unwrap_nexus(text: str) -> tuple[str, dict[str, str]]:
    """The first tree as Newick, and the translate table. Bio.Nexus recurses, and mangles quoted names."""
    tree, table = _NEXUS_TREE.search(text), _NEXUS_TRANSLATION.search(text)
    words = [quoted.replace("''", "'") or plain for quoted, plain in _NEXUS_WORD.findall(table[1] if table else "")]
    return tree[1] if tree else "", dict(zip(words[::2], words[1::2], strict=False))


def _match_leaves(path: Path, labels: dict[Any, str], genome_names: Sequence[str]) -> dict[Any, int]:
    """The genome number of each leaf that is one. In Newick a space and an underscore are the same."""
    exact = {name: number for number, name in enumerate(genome_names)}
    written = set(labels.values())
    loose = {name.replace(" ", "_"): number for name, number in exact.items() if name not in written}
    numbers = {clade: exact.get(label, loose.get(label.replace(" ", "_"))) for clade, label in labels.items()}
    counts = Counter(numbers.values())
    if missing := [name for name, number in exact.items() if not counts[number]]:
        raise InputError(
            f"{path}: the tree lacks {some_names(missing)}. Its leaves are {some_names(sorted(written), 30)}; "
            "use the config's names (in single quotes if they have spaces), or leave out `tree` to have it estimated"
        )
    if repeated := [name for name, number in exact.items() if counts[number] > 1]:
        raise InputError(f"{path}: the tree has {some_names(repeated)} more than once; keep one leaf for each genome")
    return {clade: number for clade, number in numbers.items() if number is not None}


def _binary_tree(clades: list[Any], leaves: dict[Any, int]) -> Tree:
    """Drop other leaves, join the branches that this leaves in a row, and resolve polytomies with zero lengths.

    A length that the file omits becomes NaN.
    """
    parent = np.full(2 * len(leaves) - 1, -1, np.int32)
    length = np.zeros(len(parent))
    node_of, next_node = dict(leaves), len(leaves)
    for clade in clades:
        for child in (node_of[each] for each in clade.clades if each in node_of):
            if clade in node_of:
                parent[[node_of[clade], child]] = node_of[clade] = next_node
                next_node += 1
            else:
                node_of[clade] = child
        if clade in node_of:
            length[node_of[clade]] += math.nan if clade.branch_length is None else clade.branch_length
    length[-1] = 0
    return Tree(parent, length)


def _are_substitutions(tree: Tree, clades: list[Any]) -> bool:
    """Not if any is missing, negative or too long, or if all are whole numbers or zero."""
    given = [clade.branch_length for clade in clades[:-1] if clade.branch_length is not None]
    in_range = all(0 <= length <= MAX_BRANCH_LENGTH for length in given) and not np.isnan(tree.length).any()
    return bool(in_range and tree.length.any() and not all(length.is_integer() for length in given))
