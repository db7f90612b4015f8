"""Turning examples into lessons for the linear weights and for the networks of one genome."""

from typing import NamedTuple

import numpy as np

from cgp_mpi.core.dna import GeneticCode
from cgp_mpi.crf.candidates import NO_SITES, Scored, Strands, likely_exons, running_features, screen
from cgp_mpi.crf.exons import end_phases, exon_kinds, exon_lengths, exon_terms, linear_scores
from cgp_mpi.crf.features import describe
from cgp_mpi.crf.network import Network
from cgp_mpi.crf.parameters import ExonWeights, GeneModel, WordOdds
from cgp_mpi.crf.strand import read_strands
from cgp_mpi.training.descent import Lesson
from cgp_mpi.training.examples import Example
from cgp_mpi.training.lengths import length_basis

EXON_KNOTS = 7
TERM_UNITS = np.array([0.3, 0.3, 0.3, 0.3, 0.1, 0.01])  # steps of `ExonWeights.terms` that have like effects


class Task(NamedTuple):
    model: GeneModel  # with tables that were estimated without the example
    odds: WordOdds
    code: GeneticCode
    shortest: int  # CDS, in bases


def linear_lesson(task: Task, example: Example) -> Lesson:
    """A lesson for one linear network, which `bend_weights` adds to the model."""
    strands = read_strands(example.piece, task.model.content)
    exons = screen(strands, task.model, task.code, task.shortest, NO_SITES)
    terms = exon_terms(strands, task.model.motifs, task.code.is_stop, exons)
    bends = _exon_basis(exon_lengths(exons), task.model.exons)[:, None] * np.eye(4)[exon_kinds(exons), :, None]
    phases = np.eye(3)[end_phases(exons)] * ~exons["has_stop"][:, None]
    table = np.hstack([terms * TERM_UNITS, bends.reshape(len(exons), 4 * EXON_KNOTS), phases], dtype=np.float32)
    return _lesson(task, example, strands, exons, terms, [table], np.arange(len(exons))[:, None])


def bend_weights(weights: ExonWeights, fitted: Network) -> ExonWeights:
    terms, bends, phase = np.split(fitted.linear.astype(float), [len(TERM_UNITS), -3])
    length = bends.reshape(4, EXON_KNOTS) @ _exon_basis(np.arange(weights.length.shape[1]), weights).T + fitted.bias
    return weights._replace(
        terms=weights.terms + terms * TERM_UNITS, length=weights.length + length, phase=weights.phase + phase
    )


def refinement_lesson(task: Task, example: Example) -> Lesson:
    """A lesson for the four site networks and the exon network, on the exons that survive pruning."""
    strands = read_strands(example.piece, task.model.content)
    exons, _ = likely_exons(example.piece, strands, task.model, task.code, task.shortest)
    terms = exon_terms(strands, task.model.motifs, task.code.is_stop, exons)
    features = describe(strands, task.model.motifs, task.odds, task.code, exons, terms)
    rows = np.column_stack([features.site_rows, sum(map(len, features.sites)) + np.arange(len(exons))])
    return _lesson(task, example, strands, exons, terms, [*features.sites, features.exons], rows)


def _lesson(
    task: Task,
    example: Example,
    strands: Strands,
    exons: np.ndarray,
    terms: np.ndarray,
    tables: list[np.ndarray],
    rows: np.ndarray,
) -> Lesson:
    potential, closings = running_features(example.piece, strands, exons)
    scored = Scored(exons, linear_scores(task.model.exons, exons, terms), potential, example.piece.stretches, closings)
    introns = task.model.introns
    return Lesson(scored, scored.graph(introns, task.code), example.agreement(exons), tables, rows, example, introns)


def _exon_basis(lengths: np.ndarray, weights: ExonWeights) -> np.ndarray:
    return length_basis(lengths, weights.length.shape[1] - 1, EXON_KNOTS, shortest=12)
