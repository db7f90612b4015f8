"""The CRF against the enumeration of all gene structures of tiny sequences."""

from collections import Counter
from itertools import pairwise, product

import numpy as np
import pytest

from cgp_mpi.core.dna import encode, genetic_code
from cgp_mpi.crf.candidates import NO_SITES, screen
from cgp_mpi.crf.decoding import path_transcripts
from cgp_mpi.crf.exons import possible_exons
from cgp_mpi.crf.graph import EXPLICIT_INTRONS
from cgp_mpi.crf.parameters import MIN_INTRON
from cgp_mpi.crf.paths import best_exons, edge_regrets, exon_posteriors, forward, sample_exons
from cgp_mpi.crf.strand import make_piece, read_strands
from tests.crf.naive import (
    LONGEST_EDGE,
    TABLES,
    Exon,
    NaiveCrf,
    as_array,
    as_exons,
    make_case,
    probabilities,
    random_case,
    random_model,
    random_text,
    turned,
)

SEEDS = range(24)


def test_the_cases_hold_every_kind_of_intron():
    kinds = Counter()
    for case in map(random_case, SEEDS):
        naive = case.naive
        for left, right in {pair for genes in case.genes for gene in genes for pair in pairwise(gene)}:
            supported = (left.end, right.start, left.reverse) in naive.supported
            regular = naive.is_regular(left, True) and naive.is_regular(right, False)
            kinds[left.reverse, right.start - left.end > LONGEST_EDGE, supported, regular] += 1
    assert len(kinds) == 2 * 2 * 3


@pytest.mark.parametrize("seed", SEEDS)
def test_exon_scores_are_the_sums_of_their_terms(seed):
    case = random_case(seed)
    assert case.scored.score == pytest.approx([case.naive.exon_score(exon) for exon in case.exons], abs=1e-5)


@pytest.mark.parametrize("seed", SEEDS)
def test_the_best_path_is_the_best_structure(seed):
    case = random_case(seed)
    path, best = best_exons(case.graph, case.items), case.scores.argmax()
    assert forward(case.graph.graph, case.items, 0.0).score[-1] == pytest.approx(case.scores[best])
    assert tuple(case.exons[number] for number in path) == case.paths[best]

    transcripts = path_transcripts(case.scored.exons.take(path), case.scored.stretches, 0, "contig")
    for transcript, gene in zip(transcripts, case.genes[best], strict=True):
        first, last = (gene[-1], gene[0]) if gene[0].reverse else (gene[0], gene[-1])
        assert (transcript.cds, transcript.strand < 0) == ([exon[:2] for exon in gene], first.reverse)
        assert (transcript.has_start, transcript.has_stop) == (first.has_start, last.has_stop)
        assert (transcript.phase + first.phase) % 3 == 0


@pytest.mark.parametrize("temperature", [1.0, 1.6])
@pytest.mark.parametrize("seed", SEEDS)
def test_partition_function_and_exon_posteriors(seed, temperature):
    case, expected = random_case(seed), Counter()
    total = temperature * np.logaddexp.reduce(case.scores / temperature)
    assert forward(case.graph.graph, case.items, temperature).score[-1] == pytest.approx(total)
    for path, probability in zip(case.paths, probabilities(case.scores, temperature), strict=True):
        expected.update(dict.fromkeys(path, probability))
    found = exon_posteriors(case.graph, case.items, temperature)
    assert found == pytest.approx([expected[exon] for exon in case.exons], abs=1e-6)


@pytest.mark.parametrize("seed", SEEDS)
def test_an_exons_regret_is_that_of_its_best_structure(seed):
    case, best = random_case(seed), {}
    for number in np.argsort(case.scores):
        best.update(dict.fromkeys(case.paths[number], case.scores[number]))
    regrets = np.minimum(edge_regrets(case.graph.graph, case.items)[case.graph.exon_edge], 1e6)
    expected = [case.scores.max() - best[exon] if exon in best else 1e6 for exon in case.exons]
    assert regrets == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(("seed", "temperature"), [(0, 1.0), (1, 1.6), (2, 3.0), (3, 0.5)])
def test_samples_follow_the_heated_distribution(seed, temperature):
    case, random, draws, expected = random_case(seed), np.random.default_rng(0), 5000, Counter()
    for path, probability in zip(case.paths, probabilities(case.scores, temperature), strict=True):
        expected[path] += draws * probability
    passed = forward(case.graph.graph, case.items, temperature)
    seen = Counter(tuple(case.exons[each] for each in sample_exons(case.graph, passed, random)) for _ in range(draws))
    assert set(seen) <= set(expected)
    for path, count in expected.most_common(30):
        assert abs(seen[path] - count) <= 4 * np.sqrt(count) + 1


@pytest.mark.parametrize("table", [1, 2, 6, 22])
@pytest.mark.parametrize("reverse", [False, True])
@pytest.mark.parametrize("intron", [MIN_INTRON, LONGEST_EDGE + 5])
def test_exactly_the_stop_codons_cannot_be_spliced_together(table, reverse, intron):
    model = random_model(np.random.default_rng(0))
    for codon, phase in product(map("".join, product("ACGT", repeat=3)), [1, 2]):
        text = f"ATG{codon[:phase]}GT{'C' * (intron - 4)}AG{codon[phase:]}CCC"
        exons = [
            Exon(0, 3 + phase, False, True, False, 0),
            Exon(3 + phase + intron, len(text), False, False, False, phase),
        ]
        if reverse:
            exons = [
                each._replace(start=len(text) - each.end, end=len(text) - each.start, reverse=True) for each in exons
            ]
        case = make_case(NaiveCrf(turned(text) if reverse else text, model, table), exons, table)
        case.items[:2] += 100
        assert (len(best_exons(case.graph, case.items)) == 2) == (codon not in case.naive.stops)


def test_crowded_donors_each_keep_one_way_to_an_acceptor():
    model = random_model(np.random.default_rng(1))
    model = model._replace(introns=model.introns._replace(length=np.ones(400)))
    naive = NaiveCrf("ATG" + "GTC" * 2 * EXPLICIT_INTRONS + "CAG" * 12 + "TAA", model)
    complete = [exon for exon in naive.exons(floors=False) if not exon.reverse and (exon.has_start or exon.has_stop)]
    case = make_case(naive, complete)
    assert forward(case.graph.graph, case.items).score[-1] == pytest.approx(np.logaddexp.reduce(case.scores))


@pytest.mark.parametrize("seed", SEEDS)
def test_screening_with_a_wide_margin_loses_no_exon(seed):
    random, table = np.random.default_rng(seed), TABLES[seed % len(TABLES)]
    naive = NaiveCrf(random_text(random, 80, gap=seed % 2), random_model(random), table)
    strands = read_strands(make_piece(encode(naive.text), 0), naive.model.content)
    found = screen(strands, naive.model, genetic_code(table), 12, NO_SITES)
    expected = [exon for exon in naive.exons() if not (exon.has_start and exon.has_stop and exon.end - exon.start < 12)]
    assert sorted(as_exons(found)) == sorted(expected)


@pytest.mark.parametrize("seed", range(6))
def test_possible_exons_are_those_with_their_signals_and_an_open_frame(seed):
    random, table = np.random.default_rng(seed), TABLES[seed]
    naive = NaiveCrf(random_text(random, 40, gap=seed % 2), random_model(random), table)
    flags, ends = [False, True], range(len(naive.text) + 1)
    every = [row for row in product(ends, ends, flags, flags, flags, range(3)) if row[0] < row[1]]
    strands = read_strands(make_piece(encode(naive.text), 0), naive.model.content)
    found = possible_exons(strands, genetic_code(table).is_stop, as_array(every), True)
    assert sorted(as_exons(found)) == sorted(naive.exons(floors=False))
