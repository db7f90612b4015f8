"""Soft-masked repeats hold no genes, under any shipped model."""

import numpy as np
import pytest

from cgp_mpi.core.dna import decode, encode, reverse_complement
from cgp_mpi.model.files import SHIPPED, load_model
from tests.prediction.running import make_predictor, open_frame, predict
from tests.simulate import NEUTRAL_BASES


def with_transposons(case):
    """A contig with six long open frames, each inside a repeat that is written in the given case."""
    random = np.random.default_rng(1)

    def neutral(length):
        return decode(random.choice(4, length, p=NEUTRAL_BASES).astype(np.uint8))

    frames, contig = open_frame(6000), neutral(4000)
    for number, codons in enumerate((150, 300, 500, 700, 1000, 1000)):
        element = neutral(400) + "CAAAATG" + frames[3000 * number :][: 3 * codons] + "TAA" + neutral(400)
        contig += case(decode(reverse_complement(encode(element))) if number % 2 else element) + neutral(4000)
    return contig


def coding_bases(transcripts):
    return sum(each.cds_length for each in transcripts)


@pytest.mark.parametrize("model", SHIPPED)
def test_masked_open_frames_are_not_genes(model):
    predictor, masked = make_predictor(load_model(model)), with_transposons(str.lower)
    assert coding_bases(predict(predictor, with_transposons(str.upper))) > 5000
    exons = [masked[start:end] for each in predict(predictor, masked) for start, end in each.cds]
    assert [len(exon) for exon in exons if exon.islower()] == []
