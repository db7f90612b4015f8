"""A region's exon candidates with their scores: the dear part of prediction, which few settings change."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from cgp_mpi.comparative.codons import change_table
from cgp_mpi.comparative.features import describe_tuples, measure_tuples
from cgp_mpi.comparative.homology import end_anchors, find_tuples, leaf_positions, lift_exons
from cgp_mpi.comparative.screening import add_codon_odds
from cgp_mpi.comparative.tracks import ALIGNED, Tracks, compute_tracks
from cgp_mpi.core.dna import GeneticCode
from cgp_mpi.core.region import Region
from cgp_mpi.core.stopwatch import Stopwatch
from cgp_mpi.crf.candidates import (
    NO_SITES,
    Scored,
    join_scored,
    likely_exons,
    running_features,
    score_exons,
)
from cgp_mpi.crf.exons import CODING_TERM, EXON, distinct_exons, possible_exons
from cgp_mpi.crf.network import apply_network
from cgp_mpi.crf.strand import Piece, read_strands
from cgp_mpi.prediction.guide import Guide
from cgp_mpi.prediction.pieces import owned_stretches, region_pieces
from cgp_mpi.prediction.task import Predictor

LIFTED_POSTERIOR = 0.003  # under the linear scores: an exon this likely in one genome is a candidate in all


class Candidates(NamedTuple):
    region: Region
    scored: Scored  # by each genome's own sequence; sorted by start
    alignment_score: np.ndarray  # float64[exons]
    owned: Scored  # each owned stretch as an exon on either strand, for the potentials at its ends
    positions: np.ndarray | None  # `leaf_positions`, with an alignment


def find_candidates(
    region: Region, predictor: Predictor, guides: Sequence[Guide] = (), watch: Stopwatch | None = None
) -> Candidates:
    watch, model, code = watch or Stopwatch(), predictor.model.genes, predictor.code
    pieces, shortest = region_pieces(region), predictor.settings.min_cds_length
    sites = np.concatenate([NO_SITES, *(guide.sites() for guide in guides)])
    wanted = distinct_exons(np.empty(0, EXON), *(guide.exons() for guide in guides))
    tracks = region_tracks(region, predictor) if region.alignment else None
    watch.lap("alignment")

    found = []
    for piece in pieces:
        strands = read_strands(piece, model.content)
        if tracks:
            add_codon_odds(strands, tracks, model.exons.terms[CODING_TERM])
        found.append(likely_exons(piece, strands, model, code, shortest, sites))
    watch.lap("candidates")

    positions, lifted = None, np.empty(0, EXON)
    if region.alignment:
        positions = leaf_positions(region)
        sources = np.concatenate([wanted, *(exons[posterior >= LIFTED_POSTERIOR] for exons, posterior in found)])
        lifted = distinct_exons(lift_exons(region, positions, sources))
        watch.lap("alignment")

    scored, owned = [], []
    for piece, (exons, _) in zip(pieces, found, strict=True):
        strands = read_strands(piece, model.content)
        extra = [
            possible_exons(strands, code.is_stop, _within(piece, each), each is lifted) for each in (lifted, wanted)
        ]
        scored.append(score_exons(piece, strands, model, code, distinct_exons(exons, *extra)))
        spans = _on_both_strands(owned_stretches(region, piece.stretches))
        potential = running_features(piece, strands, spans)[0] @ model.final_introns.per_base
        owned.append(scored[-1]._replace(exons=spans, score=np.zeros(len(spans)), potential=potential))
    candidates = join_scored(scored)
    watch.lap("scores")

    alignment_score = np.zeros(len(candidates.exons))
    if tracks:
        features, row_of_exon = tuple_features(region, tracks, predictor, candidates.exons)
        alignment_score = np.append(apply_network(predictor.model.comparative.network, features), 0.0)[row_of_exon]
        watch.lap("alignment")
    return Candidates(region, candidates, alignment_score, join_scored(owned), positions)


def region_tracks(region: Region, predictor: Predictor) -> Tracks:
    assert region.alignment
    changes = _changes(predictor.model.comparative.acceptance.tobytes(), predictor.code.amino_acids.tobytes())
    return compute_tracks(region.alignment, predictor.tree, changes)


def tuple_features(
    region: Region, tracks: Tracks, predictor: Predictor, exons: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The comparative network's input for each tuple, and each exon's row; -1 far from any alignment."""
    assert region.alignment
    tuples = find_tuples(end_anchors(region, exons), exons)
    members = exons.take(tuples.first)
    measures = measure_tuples(region.alignment, tracks, predictor.tree, predictor.code.is_stop, members)
    informed = (measures.around > 0) | (measures.windows[:, 0, ALIGNED] > 0)
    row = np.where(informed, np.cumsum(informed) - 1, -1)
    return describe_tuples(measures, members)[informed], row[tuples.of_exon]


@lru_cache(maxsize=1)
def _changes(acceptance: bytes, amino_acids: bytes) -> np.ndarray:
    letters = np.frombuffer(amino_acids, np.uint8)
    return change_table(np.frombuffer(acceptance).reshape(26, 26), GeneticCode(letters, letters == ord("*")))


def _within(piece: Piece, exons: np.ndarray) -> np.ndarray:
    return exons[slice(*np.searchsorted(exons["start"], [piece.offset, piece.offset + len(piece.sequence)]))]


def _on_both_strands(spans: np.ndarray) -> np.ndarray:
    exons = np.zeros(2 * len(spans), EXON)
    exons["start"], exons["end"] = spans.repeat(2, axis=0).T
    exons["reverse"][1::2] = True
    return exons
