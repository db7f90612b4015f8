"""Sequence that is hard on a gene finder gives valid genes, from linearly many candidates."""

import numpy as np
import pytest

from cgp_mpi.core.dna import encode, reverse_complement, translate
from cgp_mpi.crf.parameters import INITIAL, INTERNAL, TERMINAL
from cgp_mpi.model.files import load_model
from cgp_mpi.prediction.candidates import find_candidates
from cgp_mpi.prediction.region import resolve_region
from tests.prediction.running import make_predictor, open_frame, predict, stitch, structures, whole_region

UNITS = {
    "open frame": open_frame(33_400),
    "lower case": open_frame(2000).lower(),
    "starts": "ATG",
    "starts and donors": "CAAAATGGTAAGT",
    "microsatellite": "CAG",
    "dense GT and AG": "GTAG",
    "frameless splice sites": "CAGGTG",
    "good splice sites": "TTTCTTTTCAGGCCAAGGTGAGT",
    "coding repeat": open_frame(57),
    "homopolymer": "A",
    "unknown": "N",
    "scattered N": "GCN",
    "many gaps": "ATGGCCAAGGTAAG" + "N" * 10,
}


@pytest.fixture(scope="module")
def predictor():
    return make_predictor(load_model("fly"))


def check_translation(transcript, text, code):
    bases = encode("".join(text[start:end] for start, end in transcript.cds))
    bases = (bases if transcript.strand > 0 else reverse_complement(bases))[transcript.phase :]
    protein = translate(bases, code)
    assert protein.find("*") == (len(protein) - 1 if transcript.has_stop else -1)
    assert protein.startswith("M") or not transcript.has_start
    assert 0 <= transcript.posterior <= 1 + 1e-9


@pytest.mark.parametrize("kind", UNITS)
def test_candidates_stay_linear_and_genes_valid(predictor, kind):
    for length in (10_000, 100_000 if kind == "open frame" else 40_000):
        text = "CAAAATG" * (kind != "unknown") + (UNITS[kind] * (length // len(UNITS[kind]) + 1))[:length]
        candidates = find_candidates(whole_region(text), predictor)
        assert len(candidates.scored.exons) <= 2 * length
        for transcript in stitch([resolve_region(candidates, predictor)], predictor):
            check_translation(transcript, text, predictor.code)


def test_an_open_frame_of_100_kb_is_a_gene(predictor):
    predictor = make_predictor(predictor.model, intron_bias=-20)
    (gene,) = predict(predictor, "ATTA" * 100 + "CAAAATG" + UNITS["open frame"] + "TAA" + "ATTA" * 100)
    assert gene.cds_length > 80_000 and gene.has_stop


@pytest.mark.parametrize("contigs", [["A"], ["N"], ["ATG"], ["ATGTAA", "", "GT", "AG", "NNA", "ANNNNNNNNNNA"]])
def test_tiny_contigs_have_no_genes(predictor, contigs):
    assert predict(predictor, *contigs) == []


@pytest.mark.parametrize("table", [1, 2, 6])
def test_genes_of_random_scraps_translate(table):
    random, predictor = np.random.default_rng(table), make_predictor(load_model("fly"), table=table, exon_bias=8)
    letters = list("ACGT" * 20 + "acgtN")
    contigs = ["".join(random.choice(letters, length)) for length in [*range(1, 30), *random.integers(100, 900, 60)]]
    transcripts = predict(predictor, *contigs)
    assert len(transcripts) > 5
    for transcript in transcripts:
        check_translation(transcript, contigs[int(transcript.contig[3:]) - 1], predictor.code)


@pytest.mark.parametrize("rare", [[INTERNAL], [INTERNAL, INITIAL, TERMINAL]])
def test_single_exons_survive_pruning_in_a_model_with_few_introns(predictor, rare):
    genes = predictor.model.genes
    length = genes.exons.length - 25 * np.isin(np.arange(4), rare)[:, None]
    genes = genes._replace(exons=genes.exons._replace(length=length), refinement=None)
    text = ("ATTA" * 100 + "CAAAATG" + open_frame(150) + "TAA") * 3 + "ATTA" * 100
    unpruned = genes._replace(pruning=genes.pruning._replace(margin=100.0))
    found, expected = (
        predict(make_predictor(predictor.model._replace(genes=each)), text) for each in (genes, unpruned)
    )
    assert structures(found) == structures(expected) and len(found) == 3
