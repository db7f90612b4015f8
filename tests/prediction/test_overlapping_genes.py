"""Genes inside introns and genes that overlap on opposite strands."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cgp_mpi.prediction.nesting import NESTING_COST, _best_before
from tests.prediction.sketches import crowded_loci, decode, drawn, genes_share_a_base, outline

HOST = [(1000, 1300), (1500, 1800), (9000, 9300), (9500, 9800)]
GUEST = [(4000, 4301), (4400, 4699)]
SECOND_GUEST = [(6000, 6600)]
STRANDS = pytest.mark.parametrize("strands", [(1, 1), (1, -1), (-1, 1), (-1, -1)])


def gene(cds, score, strand=1):
    return drawn(dict.fromkeys(cds, score), strand)


def halves(strand, score):
    """Ways to end the host before its long intron and to begin it again after."""
    left, right = {HOST[0]: 20, (1500, 1830): score}, {(8970, 9300): score, HOST[3]: 20}
    return drawn(left, strand), drawn(right, strand)


@STRANDS
@pytest.mark.parametrize("guest_score", [6, 100])
def test_a_host_and_its_guest_are_both_found_whichever_is_stronger(strands, guest_score):
    host, guest = strands
    genes = decode(gene(HOST, 20, host), *halves(host, 12), gene(GUEST, guest_score, guest))
    assert outline(genes) == [[HOST], [GUEST]]
    assert [each.transcripts[0].strand for each in genes] == [host, guest]
    for each in genes:
        assert min(each.posterior, each.transcripts[0].posterior, *each.transcripts[0].intron_posteriors) > 0.98


@STRANDS
def test_one_intron_may_hold_genes_of_both_strands(strands):
    host, guest = strands
    genes = decode(gene(HOST, 20, host), *halves(host, 12), gene(GUEST, 50, guest), gene(SECOND_GUEST, 50, -guest))
    assert outline(genes) == [[HOST], [GUEST], [SECOND_GUEST]]


@STRANDS
def test_neighbours_are_not_joined_over_a_gene_for_less_than_the_cost_of_nesting(strands):
    host, guest = strands
    genes = decode(gene(HOST, 20, host), *halves(host, 18), gene(GUEST, 50, guest))
    assert outline(genes) == [[[HOST[0], (1500, 1830)]], [GUEST], [[(8970, 9300), HOST[3]]]]
    assert genes[1].transcripts[0].posterior > 0.99


@STRANDS
def test_a_supported_intron_joins_what_sequence_alone_would_not(strands):
    host, guest = strands
    locus = gene(HOST, 20, host), *halves(host, 18), gene(GUEST, 50, guest)
    assert outline(decode(*locus, supported=[(1800, 9000, host < 0, 6.0)])) == [[HOST], [GUEST]]


def test_a_supported_intron_frees_a_guest_that_was_fused_with_its_host():
    fused = drawn({HOST[0]: 20, HOST[1]: 20, (6030, 6570): 99, HOST[2]: 20, HOST[3]: 20})
    locus = gene(HOST, 20), gene(SECOND_GUEST, 95), fused
    assert len(decode(*locus)) == 1
    assert outline(decode(*locus, supported=[(1800, 9000, False, 6.0)])) == [[HOST], [SECOND_GUEST]]


def test_a_doubtful_guest_has_the_odds_of_its_score_less_the_cost_of_nesting():
    _, guest = decode(gene(HOST, 20), gene(SECOND_GUEST, NESTING_COST + 1))
    assert guest.posterior == guest.transcripts[0].posterior == pytest.approx(1 / (1 + math.exp(-1)))
    assert outline(decode(gene(HOST, 20), gene(SECOND_GUEST, NESTING_COST - 1))) == [[HOST]]


def test_the_ends_of_opposite_genes_may_overlap():
    left, right = [(1000, 1600)], [(1570, 2170)]
    genes = decode(gene(left, 30), gene(right, 20, -1))
    assert outline(genes) == [[left], [right]]
    assert min(each.posterior for each in genes) > 0.99


def test_the_exons_of_opposite_genes_may_alternate():
    one, other = [(1000, 1300), (2000, 2300)], [(1500, 1800), (2500, 2800)]
    assert outline(decode(gene(one, 20), gene(other, 15, -1))) == [[one], [other]]


def test_the_shadow_of_a_gene_on_the_other_strand_is_no_gene():
    assert outline(decode(gene([(1000, 1900)], 30), gene([(1010, 1880)], 28, -1))) == [[[(1000, 1900)]]]


@given(crowded_loci())
def test_genes_are_sorted_complete_and_share_no_base_on_a_strand(locus):
    genes = decode(*locus)
    transcripts = [each.transcripts[0] for each in genes]
    assert [each.cds[0] for each in transcripts] == sorted(each.cds[0] for each in transcripts)
    assert not genes_share_a_base(genes)
    for each, transcript in zip(genes, transcripts, strict=True):
        assert transcript.has_start and transcript.has_stop and transcript.cds_length % 3 == 0
        assert 0 < transcript.posterior <= min(transcript.cds_posteriors + transcript.intron_posteriors) + 1e-9
        assert max(transcript.cds_posteriors) <= each.posterior <= 1


PLACES = st.lists(st.tuples(st.integers(0, 3), st.integers(0, 9)))


@given(PLACES, PLACES)
def test_the_running_maximum_finds_what_a_search_of_all_pairs_finds(rows, queries):
    (groups, places), (query_groups, query_places) = (np.array(each, int).reshape(-1, 2).T for each in (rows, queries))
    values = np.random.default_rng(0).random(len(rows))
    found = _best_before(groups, 10 * groups + places, values, query_groups, 10 * query_groups + query_places)
    for row, (group, place) in zip(found, queries, strict=True):
        assert row == max(np.flatnonzero((groups == group) & (places < place)), key=values.__getitem__, default=-1)
