"""A region's exon candidates with their scores: the dear part of prediction, which few settings change."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from cgp_mpi.comparative.codons import change_table
from cgp_mpi.comparative.features import aligned_length, describe_tuples, informativeness, measure_tuples
from cgp_mpi.comparative.homology import end_anchors, find_tuples, leaf_positions, lift_exons
from cgp_mpi.comparative.screening import add_codon_odds
from cgp_mpi.comparative.tracks import Tracks, compute_tracks
from cgp_mpi.core.dna import GeneticCode
from cgp_mpi.core.region import Region
from cgp_mpi.core.stopwatch import Stopwatch
from cgp_mpi.crf.candidates import (
    NO_SITES,
    Scored,
    Strands,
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

    found, parts = [], []
    for piece in pieces:
        strands = read_strands(piece, model.content)
        if tracks:
            add_codon_odds(strands, tracks, model.exons.terms[CODING_TERM])
        found.append(likely_exons(piece, strands, model, code, shortest, sites))
        watch.lap("candidates")
        if not tracks:  # nothing will be lifted in, so the piece need not be read again
            parts.append(_score_piece(region, piece, strands, predictor, found[-1][0], wanted))
            watch.lap("scores")

    positions = leaf_positions(region) if tracks else None
    if positions is not None:
        sources = np.concatenate([wanted, *(exons[posterior >= LIFTED_POSTERIOR] for exons, posterior in found)])
        lifted = distinct_exons(lift_exons(region, positions, sources))
        watch.lap("alignment")
        for piece, (exons, _) in zip(pieces, found, strict=True):
            strands = read_strands(piece, model.content)
            exons = np.concatenate(
                [exons, possible_exons(strands, code.is_stop, _within(piece, lifted), True)], dtype=EXON
            )
            parts.append(_score_piece(region, piece, strands, predictor, exons, wanted))
    scored, owned = (join_scored([part[side] for part in parts]) for side in (0, 1))
    watch.lap("scores")

    alignment_score = np.zeros(len(scored.exons))
    if tracks:
        features, weight, row_of_exon = tuple_features(region, tracks, predictor, scored.exons)
        by_tuple = weight * apply_network(predictor.model.comparative.network, features)
        alignment_score = np.append(by_tuple, 0.0)[row_of_exon]
        watch.lap("alignment")
    return Candidates(region, scored, alignment_score, owned, positions)


def _score_piece(
    region: Region, piece: Piece, strands: Strands, predictor: Predictor, exons: np.ndarray, wanted: np.ndarray
) -> tuple[Scored, Scored]:
    """The piece's part of `Candidates.scored`, with those `wanted` exons that it allows, and of `Candidates.owned`."""
    model, code = predictor.model.genes, predictor.code
    exons = distinct_exons(exons, possible_exons(strands, code.is_stop, _within(piece, wanted), False))
    scored, spans = (
        score_exons(piece, strands, model, code, exons),
        _on_both_strands(owned_stretches(region, piece.stretches)),
    )
    potential = running_features(piece, strands, spans)[0] @ model.final_introns.per_base
    return scored, scored._replace(exons=spans, score=np.zeros(len(spans)), potential=potential)


def region_tracks(region: Region, predictor: Predictor) -> Tracks:
    assert region.alignment
    changes = _changes(predictor.model.comparative.acceptance.tobytes(), predictor.code.amino_acids.tobytes())
    return compute_tracks(region.alignment, predictor.tree, changes)


def tuple_features(
    region: Region, tracks: Tracks, predictor: Predictor, exons: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each tuple the comparative network's input and weight. Then each exon's row; -1 far from any alignment."""
    assert region.alignment
    tuples = find_tuples(end_anchors(region, exons), exons)
    members = exons.take(tuples.first)
    measures = measure_tuples(region.alignment, tracks, predictor.tree, predictor.code.is_stop, members)
    weight = informativeness(aligned_length(measures, members))
    informed = weight > 0
    row = np.where(informed, np.cumsum(informed) - 1, -1)
    return describe_tuples(measures, members)[informed], weight[informed], row[tuples.of_exon]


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
