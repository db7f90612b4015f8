"""Alternative transcripts: presets, filters, evidence, and what an isoform must not do."""

import math
from statistics import geometric_mean

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cgp_mpi.prediction import isoforms
from cgp_mpi.prediction.settings import PRESETS, PredictionSettings
from tests.prediction.sketches import INTRON_COST, crowded_loci, decode, drawn, genes_share_a_base, outline

FIRST, CASSETTE, LAST = (1000, 1300), (2000, 2090), (3000, 3300)
START_ODDS = {1000: 0.45, 1030: 0.3, 1060: 0.13, 1090: 0.1, 1120: 0.02}


def uncertain_start():
    return [drawn({(start, 1300): 20 + math.log(odds), LAST: 20}) for start, odds in START_ODDS.items()]


def cassette(log_odds, strand=1):
    return drawn({FIRST: 20, CASSETTE: INTRON_COST + log_odds, LAST: 20}, strand)


@pytest.mark.parametrize(
    ("options", "count"),
    [
        ({}, 1),
        ({"alternatives": "few"}, 2),
        ({"alternatives": "medium"}, 3),
        ({"alternatives": "many"}, 4),
        ({"alternatives": "many", "min_isoform_posterior": 0.11}, 3),
        ({"alternatives": "many", "min_isoform_mean_posterior": 0.6}, 2),
        ({"alternatives": "many", "max_overlapping_transcripts": 1}, 1),
        ({"max_overlapping_transcripts": 9}, 2),
        ({"min_isoform_posterior": 0.4}, 1),
    ],
)
def test_filters_leave_the_likeliest_isoforms_in_order(options, count):
    (gene,) = decode(*uncertain_start(), **options)
    assert [each.cds[0][0] for each in gene.transcripts] == list(START_ODDS)[:count]
    assert [each.posterior for each in gene.transcripts] == pytest.approx(list(START_ODDS.values())[:count], abs=1e-5)


def test_a_filter_replaces_only_its_own_value_of_the_preset():
    assert PredictionSettings(alternatives="medium", min_isoform_posterior=0).isoform_filters() == (0, 0.4, 3)
    assert PredictionSettings(min_isoform_mean_posterior=0.1).isoform_filters() == (0.2, 0.1, 2)


def test_nothing_is_sampled_for_single_transcripts(monkeypatch):
    monkeypatch.delattr(isoforms, "sample_exons")
    assert len(decode(*uncertain_start())) == 1


def test_the_jointly_best_transcript_comes_first_though_another_is_likelier():
    locus = uncertain_start()
    locus[2]["best_score"][0] += 5
    (gene,) = decode(*locus, alternatives="medium")
    assert [each.cds[0][0] for each in gene.transcripts] == [1060, 1000, 1030]


def test_a_likely_path_that_fuses_two_genes_is_no_isoform():
    fused = drawn({(1000, 1270): 20, (3030, 3300): 20 + INTRON_COST - 0.2})
    genes = decode(drawn({FIRST: 20}), drawn({LAST: 20}), fused, alternatives="many")
    assert outline(genes) == [[[FIRST]], [[LAST]]]
    assert 0.5 < genes[0].transcripts[0].posterior < 0.6


def test_the_halves_of_a_gene_are_its_isoforms_and_share_one_track():
    whole = drawn({(1000, 1270): 20, (3030, 3300): 20 + INTRON_COST + 0.2})
    (gene,) = decode(drawn({FIRST: 20}), drawn({LAST: 20}), whole, alternatives="few", min_isoform_mean_posterior=0.4)
    assert sorted(each.cds for each in gene.transcripts[1:]) == [[FIRST], [LAST]]


def test_a_gene_inside_an_intron_has_isoforms_of_its_own():
    host = {(100, 400): 50, (500, 800): 50, (5000, 5300): 50}
    guests = drawn({(1000, 1600): 10}), drawn({(1030, 1600): 9.5})
    genes = decode(drawn(host), *guests, alternatives="many")
    assert outline(genes) == [[list(host)], [[(1000, 1600)], [(1030, 1600)]]]


@pytest.mark.parametrize("strand", [1, -1])
def test_an_unlikely_isoform_is_reported_if_evidence_shows_its_intron(strand):
    def isoforms_with(bonus, preset):
        supported = [(FIRST[1], LAST[0], strand < 0, bonus)]
        return outline(decode(cassette(12, strand), supported=supported, alternatives=preset))[0]

    assert isoforms_with(4, "few") == [[FIRST, CASSETTE, LAST], [FIRST, LAST]]
    assert isoforms_with(1, "many") == isoforms_with(4, "single") == [[FIRST, CASSETTE, LAST]]


def test_an_isoform_that_evidence_shows_comes_before_likelier_ones():
    other_start = drawn({(1030, 1300): 19.9, LAST: 20})
    supported = [(FIRST[1], CASSETTE[0], False, 3.0), (CASSETTE[1], LAST[0], False, 3.0)]
    (found,) = outline(decode(cassette(-15), other_start, supported=supported, alternatives="medium"))
    assert found == [[FIRST, LAST], [FIRST, CASSETTE, LAST], [(1030, 1300), LAST]]


def test_a_read_through_junction_fuses_no_genes():
    fused = drawn({(1000, 1270): 15, (3030, 3300): 15})
    locus = drawn({FIRST: 20}), drawn({LAST: 20}), fused
    assert outline(decode(*locus, supported=[(1270, 3030, False, 5.0)], alternatives="many")) == [[[FIRST]], [[LAST]]]


def test_samples_follow_from_the_seed_and_not_from_the_order_of_rows():
    locus = [drawn({(start, 9000): 20}) for start in range(1200, 8400, 12)]
    options = {"min_isoform_posterior": 0, "min_isoform_mean_posterior": 0, "max_overlapping_transcripts": 20}
    assert decode(*locus, **options) == decode(*locus[::-1], **options) != decode(*locus, seed=1, **options)


@settings(max_examples=60)
@given(crowded_loci(), st.sampled_from(["few", "medium", "many"]))
def test_isoforms_obey_the_filters_and_change_no_representative(locus, preset):
    genes, filters = decode(*locus, alternatives=preset), PRESETS[preset]
    assert [(each.transcripts[:1], each.posterior) for each in genes] == [
        (each.transcripts, each.posterior) for each in decode(*locus)
    ]
    assert not genes_share_a_base(genes)
    for gene, structures in zip(genes, outline(genes), strict=True):
        assert len(set(map(tuple, structures))) == len(structures)
        depths = [sum(cds[0][0] <= other[0][0] < cds[-1][1] for cds in structures) for other in structures]
        assert max(depths) <= filters.max_overlapping
        for each in gene.transcripts[1:]:
            parts = each.cds_posteriors + each.intron_posteriors
            assert min(parts) >= filters.min_posterior and geometric_mean(parts) >= filters.min_mean_posterior
            assert each.strand == gene.transcripts[0].strand
