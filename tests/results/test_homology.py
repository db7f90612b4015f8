from itertools import product
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cgp_mpi.core.genes import Gene, Transcript
from cgp_mpi.core.tree import Tree
from cgp_mpi.pipeline import homology
from cgp_mpi.results.gain_loss import place_changes
from cgp_mpi.results.reader import Results
from tests.results.sample import write_sample

A1, A2, A3, B1, B2 = (100, 200), (300, 400), (500, 600), (1000, 1100), (1200, 1300)


def gene(*spans, strand=1, aligned=True):
    """A gene in a genome whose every base lies in the alignment column of the same number."""
    columns = [(2 * start + (strand < 0), 2 * (end - 1) + (strand < 0)) for start, end in spans]
    return Gene([Transcript("c", strand, list(spans), cds_columns=columns if aligned else [])])


@pytest.fixture
def analyse(tmp_path):
    def analyse(*genomes, unaligned=()):
        def genomes_at(columns):
            return np.tile([number not in unaligned for number in range(len(genomes))], (len(columns), 1))

        genes = {f"s{number}": members for number, members in enumerate(genomes)}
        sample = write_sample(tmp_path, {name: {"c": "A" * 2000} for name in genes}, genes, genomes_at=genomes_at)
        with Results(sample.path) as results:
            events = results.table("exon_events")
            starts = results.column("cds", "start")[events["cds_row"]]
            groups = [results.column("genes", "ortholog_group", name).tolist() for name in genes]
            return groups, set(zip(starts, events["node"], events["gain"], events["certain"], strict=True))

    return analyse


def test_genes_of_one_locus_form_a_group_on_either_strand(sample):
    with Results(sample.path) as results:
        assert results.column("genes", "ortholog_group").tolist() == [*range(18)] * 4


@pytest.mark.parametrize(("apart", "fused"), [(2, 1), (3, 2), (10, 1)])
def test_fused_genes_do_not_chain_two_groups(analyse, apart, fused):
    fusion = gene(A1, A2, (500, 590), (1010, 1100), B2)
    groups, _ = analyse(*[[gene(A1, A2, A3), gene(B1, B2)]] * apart, *[[fusion]] * fused)
    assert groups == [[0, 1]] * apart + [[0]] * fused


def test_both_halves_of_a_split_gene_join_the_group(analyse):
    assert analyse([gene(A1, A2, A3)], [gene(A1, A2, A3)], [gene(A1), gene(A3)])[0] == [[0], [0], [0, 0]]


def test_antisense_unaligned_and_same_genome_genes_are_not_orthologs(analyse):
    groups, _ = analyse([gene(A1), gene(B1), gene(B1, B2)], [gene(A1, strand=-1)], [gene(A1, aligned=False)])
    assert groups == [[-1, -1, -1], [-1], [-1]]


def test_losses_and_gains_fall_on_their_branches(analyse):
    with_middle, without, longer = [gene(A1, A2, A3)], [gene(A1, A3)], [gene(A1, A2, A3, B1)]
    assert analyse(without, without, longer, with_middle, with_middle)[1] == {
        (300, 5, False, True),
        (1000, 2, True, True),
    }


def test_a_partial_gene_has_lost_nothing(analyse):
    whole, partial = [gene(A1, A2, A3)], gene(A1, A2)
    partial.transcripts[0].has_stop = False
    assert analyse(whole, [partial], whole)[1] == set()


def test_an_unaligned_genome_has_lost_nothing(analyse):
    whole = [gene(A1, A2, A3)]
    assert analyse(whole, [], whole, unaligned=[1])[1] == set()


@pytest.mark.parametrize("middle", [[(300, 391)], [(312, 421)], [(300, 330), (370, 400)]])
def test_shifted_boundaries_and_new_introns_are_not_losses(analyse, middle):
    whole = [gene(A1, A2, A3)]
    assert analyse(whole, [gene(A1, *middle, A3)], whole) == ([[0], [0], [0]], set())


@st.composite
def rearranged_genes(draw):
    """A gene whose exons lie anywhere in the alignment, in either direction, or nowhere."""
    spans, columns = [], []
    for number in range(draw(st.integers(1, 3))):
        first, length = 10 * draw(st.integers(0, 40)), draw(st.sampled_from([6, 12, 30]))
        spans.append((100 * number, 100 * number + length))
        low, high = 2 * first, 2 * (first + length - 1)
        columns.append(draw(st.sampled_from([(low, high), (low, high), (high + 1, low + 1), (low, -1), (-1, -1)])))
    return Gene([Transcript("c", 1, spans, has_stop=draw(st.booleans()), cds_columns=columns)])


@given(st.lists(st.lists(rearranged_genes(), max_size=6), min_size=2, max_size=4), st.integers(20, 600))
def test_homology_is_the_same_however_the_columns_are_cut(tmp_path_factory, genomes, cells):
    def genomes_at(columns):
        return (columns[:, None] + np.arange(len(genomes))) % 5 > 0

    def found():
        genes, folder = {f"s{number}": each for number, each in enumerate(genomes)}, tmp_path_factory.mktemp("cut")
        sample = write_sample(folder, {name: {"c": "A" * 300} for name in genes}, genes, genomes_at=genomes_at)
        with Results(sample.path) as results:
            labels = results.column("genes", "ortholog_group"), results.column("cds", "family")
            return [column.tolist() for column in (*labels, *results.table("exon_events").values())]

    whole = found()
    with patch.multiple(homology, RANGE_CELLS=cells, TASK_EXONS=1):
        assert found() == whole


@st.composite
def trees(draw):
    leaves = draw(st.integers(1, 6))
    parents, roots = [-1] * (2 * leaves - 1), list(range(leaves))
    for node in range(leaves, len(parents)):
        for _ in range(2):
            parents[roots.pop(draw(st.integers(0, len(roots) - 1)))] = node
        roots.append(node)
    return Tree(np.array(parents), np.ones(len(parents)))


@given(trees(), st.data())
def test_parsimony_agrees_with_enumeration(tree, data):
    observed = [data.draw(st.sampled_from([(0,), (1,), (0, 1)])) for _ in range(tree.leaf_count)]
    histories = [
        {(node, states[node]) for node, parent in enumerate(tree.parent[:-1]) if states[node] != states[parent]}
        for states in product(*observed, *[(0, 1)] * (tree.leaf_count - 1))
    ]
    fewest = min(map(len, histories))
    shortest = [history for history in histories if len(history) == fewest]
    present, absent = (np.array([[states == (state,)] for states in observed]) for state in (1, 0))
    _, nodes, gains, certain = place_changes(present, absent, tree)
    assert set(zip(nodes, gains, strict=True)) in shortest
    assert set(zip(nodes[certain], gains[certain], strict=True)) == set.intersection(*shortest)
