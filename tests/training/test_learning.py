"""Examples, estimates and the gradient, on simulated genes."""

import numpy as np
import pytest

from cgp_mpi.core.dna import encode, genetic_code
from cgp_mpi.core.tasks import run_serially
from cgp_mpi.crf.exons import possible_exons
from cgp_mpi.crf.network import apply_network
from cgp_mpi.crf.parameters import WordOdds
from cgp_mpi.crf.paths import forward
from cgp_mpi.crf.strand import make_piece, read_strands
from cgp_mpi.training import descent
from cgp_mpi.training.counting import add_counts
from cgp_mpi.training.examples import label_piece, organise_genes
from cgp_mpi.training.genes import NETWORKS, count_folds, count_repeats, generative_model
from cgp_mpi.training.lessons import Task, refinement_lesson
from cgp_mpi.training.members import fit_members
from cgp_mpi.training.omissions import mask_omitted_genes
from cgp_mpi.training.repeats import find_repeats
from cgp_mpi.training.scaling import average_networks, standardise
from cgp_mpi.training.shelf import shelve
from cgp_mpi.training.tables import estimate_zones
from tests.simulate import simulate_clade

CODE = genetic_code(1)
WINDOW = 20_011  # cuts through exons in every phase


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    clade = simulate_clade(tmp_path_factory.mktemp("genes"), genomes=2, genes=150, seed=3)
    ((contig, letters),) = clade.sequences[clade.names[0]].items()
    codes = encode(letters)
    known = organise_genes(clade.transcripts[clade.names[0]], {}, lambda _, start, end: codes[start:end])[contig]
    return [label_piece(make_piece(codes[at : at + WINDOW], 0), known, -at) for at in range(0, len(codes), WINDOW)]


@pytest.fixture(scope="module")
def task(examples):
    bounds, folds = count_folds(examples, run_serially)
    odds = WordOdds(estimate_zones(add_counts(folds)), count_repeats(examples, run_serially))
    return Task(generative_model(examples, bounds, add_counts(folds), run_serially), odds, CODE, 102)


def test_genes_cut_by_a_window_keep_their_frame(examples, task):
    cut = 0
    for example in examples:
        strands = read_strands(example.piece, task.model.content)
        assert len(possible_exons(strands, CODE.is_stop, example.exons, True)) == len(example.exons)
        cut += np.count_nonzero(example.exons["start"] == 0)
    assert cut >= 2


def test_counted_background_is_a_distribution(task):
    assert np.exp(task.model.content.background).reshape(-1, 4).sum(axis=1) == pytest.approx(1, abs=1e-4)


def test_gradient_matches_finite_differences(examples, task, tmp_path):
    (shelved,), _ = standardise([shelve(refinement_lesson(task, examples[1]), tmp_path / "lesson")], run_serially)
    lesson, recipe, random = shelved.load(), NETWORKS._replace(dropout=0.0), np.random.default_rng(0)
    space = descent._Space([shelved.load], recipe)
    values = space.initial(random).astype(float)

    def likelihood(values):
        fit = space.unpack(values)
        outputs = [apply_network(network, table) for network, table in zip(fit.networks, lesson.tables, strict=True)]
        items = descent.weigh(lesson, fit.introns, outputs).items(lesson.graph, fit.introns)
        agreement = np.pad(lesson.agreement, (0, len(items) - len(lesson.agreement)))
        rewarded, penalised = (
            forward(lesson.graph.graph, items + each * agreement) for each in (recipe.reward, -recipe.margin)
        )
        return rewarded.score[-1] - penalised.score[-1]

    gradient = np.zeros(len(values))
    descent._add_gradient(lesson, space.unpack(values), space, recipe, np.ones((1, 32)), random, gradient)
    introns = range(space.borders[-4], len(values) - 2)
    for number in [*np.argsort(-np.abs(gradient[: introns.start]))[:200:20], *introns]:
        step = 1e-5 * (np.arange(len(values)) == number)
        slope = (likelihood(values + step) - likelihood(values - step)) / 2e-5
        assert gradient[number] == pytest.approx(slope, rel=0.03, abs=0.03)


def test_averaged_network_takes_raw_features(examples, task, tmp_path):
    raw = [refinement_lesson(task, example) for example in examples[:3]]
    lessons, scalings = standardise([shelve(each, tmp_path / str(n)) for n, each in enumerate(raw)], run_serially)
    members = [fit.networks[-1] for fit in fit_members([lessons] * 2, NETWORKS._replace(epochs=3), 0, run_serially, "")]
    mean = np.mean([apply_network(member, lessons[0].load().tables[-1]) for member in members], axis=0)
    assert apply_network(average_networks(members, scalings[-1]), raw[0].tables[-1]) == pytest.approx(mean, abs=2e-3)


def test_standardised_features_are_centred_over_all_lessons(examples, task, tmp_path):
    raw = [shelve(refinement_lesson(task, example), tmp_path / str(n)) for n, example in enumerate(examples[:3])]
    table = np.concatenate([lesson.load().tables[-1] for lesson in standardise(raw, run_serially)[0]], dtype=float)
    assert table.mean(axis=0) == pytest.approx(0, abs=1e-4)
    assert table.std(axis=0).max() == pytest.approx(1, abs=1e-4)


def test_genes_that_an_annotation_omits_become_unknown(examples):
    assert mask_omitted_genes(examples, CODE, 102, run_serially) is None
    masked = mask_omitted_genes([each._replace(genes=each.genes[::2]) for each in examples], CODE, 102, run_serially)
    pairs = zip(masked, examples, strict=True)
    omitted = np.concatenate([half.agreement(gene[0]) for half, whole in pairs for gene in whole.genes[1::2]])
    assert np.mean(omitted == 0) > 0.9


def test_a_gene_with_many_copies_is_left_out_of_self_training(examples):
    copied = examples[1]._replace(piece=make_piece(examples[1].piece.sequence, 0))
    sample = [*examples[2:], *[copied] * 30]
    kept = find_repeats(sample, run_serially).apply(sample, run_serially)
    assert not kept[-1].genes
    assert sum(len(each.genes) for each in kept) > 0.9 * sum(len(each.genes) for each in examples[2:])
