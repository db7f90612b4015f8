"""Reconciling the genomes of a region: what the trees add to each exon's score."""

from typing import NamedTuple

import numpy as np

from cgp_mpi.comparative.characters import change_costs, find_characters
from cgp_mpi.comparative.features import informativeness
from cgp_mpi.comparative.homology import end_anchors, find_tuples
from cgp_mpi.core.convergence import Convergence
from cgp_mpi.core.region import Region
from cgp_mpi.crf.candidates import Scored
from cgp_mpi.crf.paths import edge_regrets
from cgp_mpi.prediction.task import Predictor
from cgp_mpi.solver.characters import FORCED, Phylogeny, exon_messages, leaf_totals
from cgp_mpi.solver.components import split_problem
from cgp_mpi.solver.dual import solve

SHARED_POSTERIOR = 0.05  # an exon this likely in one genome is kept in all
REGRET = 4.0  # nats: the joint problem has the edges whose best path, with the trees' first word, is this near the best
SUREST = 0.98  # no genome's own posterior counts for more in what it tells the others
DAMPING = 0.5  # related genomes repeat each other's evidence, so posteriors get this share of the messages


class Messages(NamedTuple):
    for_posteriors: np.ndarray  # given the other genomes' posteriors
    for_best_path: np.ndarray  # given their jointly optimal paths: each genome's best path is then its own of those
    convergence: Convergence


def shared_exons(region: Region, exons: np.ndarray, posterior: np.ndarray) -> np.ndarray:
    """Whether each exon has a likely homolog."""
    tuples = find_tuples(end_anchors(region, exons), exons)
    return np.isin(tuples.of_exon, tuples.of_exon[posterior >= SHARED_POSTERIOR], kind="table")


def reconcile(
    region: Region,
    positions: np.ndarray,
    scored: Scored,
    posterior: np.ndarray,
    supported: np.ndarray,
    predictor: Predictor,
    guided: bool,
) -> Messages:
    """Near-identical genomes are left almost uncoupled, unless some are `guided` by evidence that the others lack."""
    model, settings, exons = predictor.model, predictor.settings, scored.exons
    coupling, introns = model.comparative.coupling, model.genes.final_introns
    anchors = end_anchors(region, exons)
    characters = find_characters(region, positions, exons, anchors, find_tuples(anchors, exons), coupling)
    costs = change_costs(
        predictor.tree, coupling.gain_rate * settings.gain_rate, coupling.loss_rate * settings.loss_rate
    )
    informed = float(informativeness(predictor.tree.length.sum()))
    phylogeny = Phylogeny(predictor.tree.parent, settings.phylogeny_weight * (1.0 if guided else informed) * costs)
    members = np.diff(characters.first_leaf)
    has_homolog = np.append(members.repeat(members) > 1, False)[characters.leaf_of_exon[:, 0]]
    bonus = min(settings.phylogeny_weight, 1.0) * informed * coupling.presence * has_homolog

    belief = np.clip(leaf_totals(characters, posterior), 1 - SUREST, SUREST)
    hearsay = exon_messages(characters, phylogeny, np.log(belief / (1 - belief)))

    graph = scored.graph(introns, predictor.code, supported)
    items = scored._replace(score=scored.score + bonus + model.biases.of(exons)).items(graph, introns)
    keep = edge_regrets(graph.graph, items + np.pad(hearsay, (0, len(items) - len(exons)))) <= REGRET
    solution = solve(split_problem(graph.graph, items, keep, characters), characters, phylogeny)
    present = leaf_totals(characters, np.bincount(solution.exons, minlength=len(exons)).astype(float))
    settled = exon_messages(characters, phylogeny, FORCED * (2 * present - 1))
    return Messages(DAMPING * hearsay, bonus + settled, solution.convergence)
