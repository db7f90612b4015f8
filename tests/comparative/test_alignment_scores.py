"""Tracks against naive counts, dN/dS against simulation, and lifting between rows of either direction."""

from itertools import product

import numpy as np
import pytest
from scipy.linalg import expm

from cgp_mpi.comparative.characters import SHORTEST_BRANCH, change_costs
from cgp_mpi.comparative.codons import TRANSITION_BIAS, blosum_acceptance, change_table
from cgp_mpi.comparative.features import BODY, dn_ds, measure_tuples
from cgp_mpi.comparative.homology import end_anchors, find_tuples, leaf_positions, lift_exons
from cgp_mpi.comparative.tracks import BRANCH_LENGTH, CHUNK, GAP_SHARE, SCALE, SUBSTITUTIONS, compute_tracks
from cgp_mpi.core.dna import GAP, UNKNOWN, encode, genetic_code
from cgp_mpi.core.region import FLIPPED, Alignment
from cgp_mpi.core.tree import Tree
from cgp_mpi.crf.exons import EXON, distinct_exons, exons_of_cds, moved
from cgp_mpi.model.files import load_model
from cgp_mpi.prediction.candidates import region_tracks, tuple_features
from tests.crf.naive import as_exons
from tests.prediction.running import clade_tree, load_regions, make_predictor, open_frame
from tests.simulate import simulate_clade

CODE = genetic_code(1)
TREE = Tree(np.array([4, 4, 5, 5, 6, 6, -1], np.int32), np.array([0.03, 0.04, 0.05, 0.06, 0.02, 0.01, 0]))
CHANGES = change_table(blosum_acceptance(), CODE)


def alignment_of(bases, flipped=False):
    """An alignment whose region is one row without gaps, which runs along the columns or against them."""
    columns = np.arange(bases.shape[1], dtype=np.int32)
    placement = np.full(len(columns), FLIPPED * flipped, np.uint8)
    coordinate = np.cumsum(bases != GAP, axis=1, dtype=np.int32)
    return Alignment(bases, coordinate, columns[:: 1 - 2 * flipped].copy(), placement, 2 * columns.astype(np.int64))


def evolve_codons(random, ratio, codons=6000):
    """Rows of the tree's leaves, where a change of amino acid is accepted with probability `ratio`."""
    rows = {6: encode(open_frame(codons)).reshape(-1, 3)}
    for node in range(5, -1, -1):
        rows[node] = row = rows[TREE.parent[node]].copy()
        for codon in random.integers(0, codons, random.poisson(3 * codons * TREE.length[node])):
            new = row[codon].copy()
            new[random.integers(3)] ^= (
                2 if random.random() < TRANSITION_BIAS / (TRANSITION_BIAS + 2) else 1 + 2 * int(random.integers(2))
            )
            before, after = (CODE.amino_acids[each @ [16, 4, 1]] for each in (row[codon], new))
            if before == after or (after != ord("*") and random.random() < ratio):
                row[codon] = new
    return np.stack([rows[leaf].ravel() for leaf in range(4)])


def measure(alignment, start, end, reverse=False, phase=0):
    exons = exons_of_cds([(start, end)], reverse, False, False, -phase % 3)
    return measure_tuples(alignment, compute_tracks(alignment, TREE, CHANGES), TREE, CODE.is_stop, exons)


@pytest.mark.parametrize("ratio", [0.05, 0.2, 0.5, 1.0])
def test_dn_ds_recovers_the_simulated_value(ratio):
    bases = evolve_codons(np.random.default_rng(0), ratio)
    measures = measure(alignment_of(bases), 3, bases.shape[1] - 3)
    assert dn_ds(measures.windows[:, BODY])[0] == pytest.approx(ratio, rel=0.2)


def test_column_tracks_are_parsimony_counts_and_spanned_branch_lengths():
    patterns = np.array(list(product([0, 1, 2, 3, UNKNOWN, GAP], repeat=4)), np.uint8)
    bases = np.ascontiguousarray(np.tile(patterns, (2, 1)).T)
    assert bases.shape[1] > CHUNK
    sums = compute_tracks(alignment_of(bases), TREE, CHANGES).sums
    values, known = (sums[3:] - sums[:-3]) / SCALE, bases < UNKNOWN
    changes = [
        (known[:2] & (bases[:2] != left)).sum(axis=0) + (known[2:] & (bases[2:] != right)).sum(axis=0) + (left != right)
        for left, right in product(range(4), repeat=2)
    ]
    assert values[:, SUBSTITUTIONS].tolist() == np.min(changes, axis=0).tolist()
    lengths = TREE.length[:4] @ known * (known.sum(axis=0) > 1)
    lengths += TREE.length[4:].sum() * (known[:2].any(axis=0) & known[2:].any(axis=0))
    assert values[:, BRANCH_LENGTH] == pytest.approx(lengths, abs=1e-3)
    assert values[:, GAP_SHARE] == pytest.approx(
        (bases == GAP).sum(0) / np.maximum((bases != UNKNOWN).sum(0), 1), abs=1e-3
    )


@pytest.mark.parametrize(("phase", "extra"), list(product(range(3), repeat=2)))
def test_measures_are_the_same_from_either_strand_of_a_flipped_row(phase, extra):
    bases = evolve_codons(np.random.default_rng(1), 0.2, 1000)
    bases[1, 2100:2104], bases[2, 1900:1950] = GAP, UNKNOWN
    start, end, size = 1920 + phase, 2220 + extra, bases.shape[1]
    along = measure(alignment_of(bases), start, end, False, phase)
    against = measure(alignment_of(bases, flipped=True), size - end, size - start, True, phase)
    assert dn_ds(along.windows[:, BODY])[0] < 0.5
    assert against.windows == pytest.approx(along.windows)
    assert against.third == pytest.approx(along.third)
    assert np.sort(against.frames) == pytest.approx(np.sort(along.frames))
    assert against.rows == pytest.approx(along.rows)


def test_codon_tracks_do_not_depend_on_the_direction_of_the_columns():
    bases = evolve_codons(np.random.default_rng(2), 0.2, 1000)
    bases[2:] = bases[0]  # one changed leaf, so that parsimony has no ties
    turned = np.ascontiguousarray(3 - bases[:, ::-1])
    along, against = (
        measure(alignment_of(bases), 1900, 2300, phase=1),
        measure(alignment_of(turned, True), 1900, 2300, phase=1),
    )
    assert against.windows == pytest.approx(along.windows, abs=1e-2)
    assert against.rows == pytest.approx(along.rows)


def test_change_costs_are_the_log_odds_of_a_two_state_process():
    for length, costs in zip(TREE.length, change_costs(TREE, 0.02, 0.3), strict=True):
        moves = expm(np.array([[-0.02, 0.02], [0.3, -0.3]]) * (length + SHORTEST_BRANCH))
        assert costs == pytest.approx(np.log([moves[0, 0] / moves[0, 1], moves[1, 1] / moves[1, 0]]))


@pytest.fixture(scope="module")
def inverted(tmp_path_factory):
    """A clade, its one region, and each genome's true exons in it, ordered alike."""
    folder = tmp_path_factory.mktemp("inverted")
    clade = simulate_clade(folder, genomes=4, genes=10, inversions=4)
    (region,) = load_regions(clade.fastas, folder, clade.alignment)
    assert (region.alignment.placement & FLIPPED).any()
    truth = []
    for segment, name in zip(region.segments, clade.names, strict=True):
        genes = [
            exons_of_cds(each.cds, each.strand < 0, True, True, 0)[:: each.strand] for each in clade.transcripts[name]
        ]
        truth.append(moved(np.concatenate(genes, dtype=EXON), segment["offset"]))
    return clade, region, truth


@pytest.mark.parametrize("source", range(4))
def test_true_exons_lift_to_their_orthologs(inverted, source):
    _, region, truth = inverted
    lifted = lift_exons(region, leaf_positions(region), truth[source])
    assert sorted(as_exons(lifted)) == sorted(as_exons(distinct_exons(*truth)))


def test_orthologous_exons_and_no_others_form_tuples(inverted):
    _, region, truth = inverted
    exons = np.concatenate(truth, dtype=EXON)
    numbers = find_tuples(end_anchors(region, exons), exons).of_exon.reshape(4, -1)
    assert (numbers == numbers[0]).all() and len(set(numbers[0])) == len(truth[0])


def test_a_tuple_looks_alike_from_each_of_its_members(inverted):
    clade, region, truth = inverted
    predictor = make_predictor(load_model("fly"), clade_tree(clade))
    described = (tuple_features(region, region_tracks(region, predictor), predictor, exons) for exons in truth)
    views = [features[rows] for features, _, rows in described]
    assert np.isfinite(views).all()
    assert np.abs(np.array(views) - views[0]).mean() < 0.05  # indels shift the frame of the flanks
