"""Loci drawn by hand: exons with given scores and no sequence, and introns that all cost the same."""

from functools import cache
from itertools import chain, combinations

import numpy as np
from hypothesis import strategies as st

from cgp_mpi.crf.decoding import Biases
from cgp_mpi.crf.exons import exon_keys, exons_of_cds
from cgp_mpi.crf.parameters import IntronWeights
from cgp_mpi.model.files import load_model
from cgp_mpi.prediction.genes import decode_genes
from cgp_mpi.prediction.tables import EXON_ROW, INTRON_ROW, STRETCH_ROW
from tests.prediction.running import make_predictor

LENGTH = 30_000
INTRON_COST = 3.0


@cache
def plain_model():
    model = load_model("fly")
    introns = IntronWeights(np.full(101, -INTRON_COST), np.zeros(5), np.full(2, -100.0))
    return model._replace(genes=model.genes._replace(introns=introns, refinement=None), biases=Biases())


def drawn(scores, strand=1):
    """The exons of a complete transcript, from their scores by span."""
    rows = np.zeros(len(scores), EXON_ROW)
    rows["exon"] = exons_of_cds(sorted(scores), strand < 0, True, True, 0)
    rows["score"] = rows["best_score"] = [scores[span] for span in sorted(scores)]
    rows["columns"] = -1
    return rows


def decode(*transcripts, supported=(), seed=0, **settings):
    """`supported` lists start, end, reverse and bonus. An exon that is drawn twice has its first score."""
    exons = np.concatenate(transcripts)
    tables = {
        "exons": exons[np.sort(np.unique(exon_keys(exons["exon"]), return_index=True)[1])],
        "stretches": np.array([(0, 0, (0, LENGTH), (0, 0))], STRETCH_ROW),
        "introns": np.array([(0, 0, intron) for intron in supported], INTRON_ROW),
    }
    return decode_genes(tables, ["chr1"], make_predictor(plain_model(), **settings)._replace(seed=seed))


def outline(genes):
    return [[transcript.cds for transcript in gene.transcripts] for gene in genes]


def genes_share_a_base(genes):
    """On one strand."""
    coding = [
        {(each.strand, base) for each in gene.transcripts for base in chain(*(range(*span) for span in each.cds))}
        for gene in genes
    ]
    return any(one & other for one, other in combinations(coding, 2))


@st.composite
def crowded_loci(draw):
    """Transcripts of both strands that share, overlap and enclose each other's exons."""
    transcripts = []
    for _ in range(draw(st.integers(1, 8))):
        slots = draw(st.sets(st.integers(1, 14), min_size=1, max_size=4))
        spans = [(300 * slot, 300 * slot + draw(st.sampled_from([120, 150]))) for slot in sorted(slots)]
        transcripts.append(drawn({span: draw(st.floats(-2, 12)) for span in spans}, draw(st.sampled_from([1, -1]))))
    return transcripts
