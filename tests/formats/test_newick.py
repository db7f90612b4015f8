import io
import logging
from contextlib import suppress
from itertools import combinations

import numpy as np
import pytest
from Bio import Phylo
from hypothesis import given, settings
from hypothesis import strategies as st

from cgp_mpi.core.errors import InputError
from cgp_mpi.formats.newick import read_tree, write_newick
from tests.formats.mutation import damaged

CLEAN = "((a:0.1,b:0.2):0.05,c:0.3);"
NEXUS = """#NEXUS
[a tree = comment; it's here]
BEGIN TAXA; DIMENSIONS NTAX=3; TAXLABELS a b c; END;
Begin trees;
    Translate
        1 b,
        2 'a',
        3 c
    ;
    TREE * 'tree 1' = [&R] ((2[&rate={1,2}]:0.1,1:0.2):[&x=1]0.05,3:0.3);
    tree other = (1,(2,3));
End;
"""


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    def read(text, names="abc"):
        path = tmp_path_factory.getbasetemp() / "tree.nwk"
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        tree, usable = read_tree(path, list(names))
        assert tree.parent[-1] == -1 and (tree.parent[:-1] > np.arange(len(tree.parent) - 1)).all()
        assert np.bincount(tree.parent[:-1]).tolist()[len(names) :] == [2] * (len(names) - 1)
        assert np.isfinite(tree.length).all() and (tree.length >= 0).all()
        return tree, usable

    return read


def distance(tree, first, second):
    total = 0
    while first != second:
        first, second = sorted((first, second))
        total, first = total + tree.length[first], tree.parent[first]
    return total


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN[:-1],
        "\ufeff(\r\n  (a : 0.1,\r\n   b:\t2E-1) :\r\n .05,\r\n  c:0.3\r\n) ;\r\n\r\n",
        "[&R] (('a':0.1[it's; (x)],b:0.2)95/100:0.05,c:0.3)Anc0:0.0;",
        "(((a:0.1,b:0.2)c:0.03,other:0.5):0.02,c:0.3);",
        "((((a:0.1,b:0.2):0.05,c:0.3):0.4,(x:0.1,y:0.1):0.1));",
        CLEAN + "(a,(b,c));",
        CLEAN + "\na a.fa\nb b.fa\nc c.fa\n",
        NEXUS,
        f"#nexus\nbegin trees; tree t={CLEAN} end;",
    ],
    ids=range(10),
)
def test_forms_of_one_tree_agree(read, text):
    tree, usable = read(text)
    assert usable
    assert write_newick(tree, "abc") == CLEAN


def test_odd_names_survive_writing_and_reading(read):
    names = ["1", "2.10", "gal-Gal4", "L.sativa", "it's (a): [b];", "two words"]
    text = "(((((1:0.5,2.10:0.5):0.5,gal-Gal4:0.5):0.5,L.sativa:0.5):0.5,'it''s (a): [b];':0.5):0.5,'two words':0.5);"
    assert write_newick(read(text, names)[0], names) == text


def test_a_space_matches_an_underscore(read):
    assert read("('Homo sapiens':0.1,Mus_musculus:0.2);", ["Mus musculus", "Homo_sapiens"])[0].length[0] == 0.2


def test_extra_leaves_get_one_log_line(read, caplog):
    with caplog.at_level(logging.INFO):
        tree, usable = read(CLEAN, "b")
    assert (write_newick(tree, "b"), usable) == ("b;", True)
    assert len(caplog.records) == 1 and "'a'" in caplog.text


@pytest.mark.parametrize(
    "text",
    [
        "((a,b),c);",
        "((a:0.1,b):0.1,c:0.1);",
        "((a:0,b:0):0,c:0);",
        "((a:1,b:1):1,c:1.0);",
        "((a:6.4,b:6.4):80.6,c:87);",
        "((a:6e6,b:6e6):8e7,c:8.6e7);",
        "((a:-0.1,b:0.1):0.1,c:0.1);",
    ],
)
def test_lengths_that_cannot_be_substitutions_are_flagged(read, text):
    tree, usable = read(text)
    assert not usable
    assert tree.parent.tolist() == [3, 3, 4, 4, -1]


@given(st.randoms(use_true_random=True), st.integers(2, 12))
def test_pruning_and_resolving_polytomies_keep_every_distance(read, random, count):
    nodes = names = [f"g{number}" for number in range(count)]
    while len(nodes) > 1:
        nodes, size = random.sample(nodes, len(nodes)), random.randint(1, 4)
        nodes = [*nodes[size:], "(" + ",".join(f"{node}:{random.uniform(0.01, 1)}" for node in nodes[:size]) + ")"]
    kept = random.sample(names, random.randint(2, count))
    tree, original = read(nodes[0], kept)[0], Phylo.read(io.StringIO(nodes[0]), "newick")
    for first, second in combinations(range(len(kept)), 2):
        assert distance(tree, first, second) == pytest.approx(original.distance(kept[first], kept[second]))


@pytest.mark.parametrize("wrapping", ["{};", "#NEXUS\nbegin trees; tree t = {}; end;"])
def test_a_caterpillar_of_thousands_is_read_and_written(read, wrapping):
    names = [f"g{number}" for number in range(2000)]
    text = "(" * 1999 + "g0" + "".join(f":0.01,{name}:0.02)" for name in names[1:])
    assert write_newick(read(wrapping.format(text), names)[0], names) == text + ";"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "holds no tree"),
        ("#NEXUS\nbegin data; end;", "holds no tree"),
        ("((a,b),C);", "lacks 'c'. Its leaves are 'C', 'a', 'b'"),
        ("((a,b),(c,a));", "'a' more than once"),
        ("((a,b),c", "not a Newick tree"),
        ("((a,b),c));", "not a Newick tree"),
        ("((a,b),c[" + "\\" * 100, "without its partner"),
    ],
)
def test_bad_trees_are_refused(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@settings(max_examples=300)
@given(damaged(CLEAN.encode()) | damaged(NEXUS.encode()))
def test_any_damage_gives_a_binary_tree_or_a_clear_error(read, content):
    with suppress(InputError):
        read(content)
