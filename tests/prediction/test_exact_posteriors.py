"""Posteriors of exons, introns and whole transcripts against the enumeration of all gene structures."""

from collections import Counter
from itertools import chain, pairwise

import numpy as np
import pytest

from cgp_mpi.crf.decoding import Biases
from cgp_mpi.model.files import load_model
from cgp_mpi.prediction import region
from cgp_mpi.prediction.layer import Layer
from cgp_mpi.prediction.posteriors import Posteriors
from cgp_mpi.prediction.tables import Contigs
from tests.crf.naive import NaiveCrf, probabilities, random_case, random_model, random_text
from tests.prediction.running import make_predictor, stitch, whole_region


def feature_probabilities(structures, scores, temperature):
    """By exon, by intron with its strand and phase, and by tuple of exons."""
    totals = Counter()
    for genes, probability in zip(structures, probabilities(scores, temperature), strict=True):
        for feature in [*genes, *chain(*genes), *(intron_of(*pair) for gene in genes for pair in pairwise(gene))]:
            totals[feature] += probability
    return totals


def intron_of(left, right):
    return left.end, right.start, left.reverse, (left if left.reverse else right).phase


def check_transcript(transcript, gene, expected):
    assert transcript.cds == [exon[:2] for exon in gene]
    assert transcript.posterior == pytest.approx(expected[gene], abs=1e-5)
    assert transcript.cds_posteriors == pytest.approx([expected[exon] for exon in gene], abs=1e-5)
    introns = [expected[intron_of(*pair)] for pair in pairwise(gene)]
    assert transcript.intron_posteriors == pytest.approx(introns, abs=1e-5)


@pytest.mark.parametrize("seed", range(12))
def test_every_possible_transcript_has_its_exact_posteriors(seed):
    case, temperature = random_case(seed), [1.0, 2.0, 3.0][seed % 3]
    expected, genes = feature_probabilities(case.genes, case.scores, temperature), sorted(set(chain(*case.genes)))
    contigs = Contigs(*[None] * len(Contigs._fields))._replace(
        scored=case.scored, columns=np.zeros((len(case.exons), 2), int), numbers=np.array([0]), offsets=np.array([0])
    )
    chains = [np.array([case.exons.index(exon) for exon in gene]) for gene in genes]
    layer = Layer(contigs, case.graph, case.items, case.items, 3)
    transcripts = Posteriors(layer, temperature).transcripts(chains, ["chr1"])
    for transcript, gene in zip(transcripts, genes, strict=True):
        check_transcript(transcript, gene, expected)


@pytest.mark.parametrize("seed", range(8))
def test_without_pruning_the_prediction_of_one_strand_is_the_best_of_all_structures(seed, monkeypatch):
    monkeypatch.setattr(region, "KEPT_POSTERIOR", 0.0)
    random = np.random.default_rng(seed)
    naive = NaiveCrf(random_text(random, 40, gap=seed % 4 == 3), random_model(random))
    structures, scores = naive.structures([exon for exon in naive.exons() if exon.reverse == seed % 2])
    expected = feature_probabilities(structures, scores, 1.0)
    model = load_model("fly")._replace(genes=naive.model, biases=Biases())
    predictor = make_predictor(model, min_cds_length=3)
    result = region.predict_region(whole_region(naive.text), predictor)
    result.tables["exons"] = result.tables["exons"][result.tables["exons"]["exon"]["reverse"] == seed % 2]
    for transcript, gene in zip(stitch([result], predictor), structures[scores.argmax()], strict=True):
        check_transcript(transcript, gene, expected)
