"""Prediction for one region: from sequence and alignment to the exons that stitching decodes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cgp_mpi.core.convergence import UNCOUPLED, Convergence
from cgp_mpi.core.region import Region
from cgp_mpi.core.stopwatch import Stopwatch
from cgp_mpi.crf.candidates import Scored, intron_site_keys, spared_exons
from cgp_mpi.crf.exons import spliced_sides
from cgp_mpi.crf.graph import NO_INTRONS, stretch_numbers
from cgp_mpi.crf.paths import exon_posteriors
from cgp_mpi.prediction.candidates import Candidates, find_candidates
from cgp_mpi.prediction.guide import Guide
from cgp_mpi.prediction.joint import reconcile, shared_exons
from cgp_mpi.prediction.tables import EMPTY_TABLES, owned_tables
from cgp_mpi.prediction.task import Predictor

KEPT_POSTERIOR = 1e-3  # a less likely exon is not handed on, unless it is spared or a homolog is likely


class RegionResult(NamedTuple):
    tables: dict[str, np.ndarray]  # see prediction.tables
    convergence: Convergence
    seconds: dict[str, float]  # CPU time by stage


def predict_region(region: Region, predictor: Predictor, guides: Sequence[Guide] = ()) -> RegionResult:
    """A pure function. `prediction.genes.decode_genes` turns the tables of all regions into genes."""
    watch = Stopwatch()
    return resolve_region(find_candidates(region, predictor, guides, watch), predictor, guides, watch)


def resolve_region(
    candidates: Candidates, predictor: Predictor, guides: Sequence[Guide] = (), watch: Stopwatch | None = None
) -> RegionResult:
    """The cheap part of `predict_region`: all that depends on the settings' weights and biases."""
    watch, region, settings = watch or Stopwatch(), candidates.region, predictor.settings
    if not len(candidates.scored.stretches):
        return RegionResult(EMPTY_TABLES, UNCOUPLED, dict(watch.seconds))
    scored, introns = _with_potentials(candidates.scored, guides), predictor.model.genes.final_introns
    score = scored.score + settings.alignment_weight * candidates.alignment_score + settings.exon_bias
    score += settings.intron_bias / 2 * np.sum(spliced_sides(scored.exons), axis=0)
    scored = scored._replace(score=score + sum(guide.exon_scores(scored.exons) for guide in guides))
    supported = _supported_introns(guides)

    graph = scored.graph(introns, predictor.code, supported)
    items = scored.items(graph, introns)
    posterior = exon_posteriors(graph, items, settings.temperature)
    keep = spared_exons(scored.exons, graph, items, intron_site_keys(supported))
    keep |= posterior >= KEPT_POSTERIOR
    coupled = candidates.positions is not None and settings.phylogeny_weight > 0
    rows = np.flatnonzero(keep | shared_exons(region, scored.exons, posterior) if coupled else keep)
    scored = scored.take(rows)
    watch.lap("posteriors")

    best_score, convergence = scored.score, UNCOUPLED
    if coupled and candidates.positions is not None and len(rows):
        messages = reconcile(region, candidates.positions, scored, posterior[rows], supported, predictor, bool(guides))
        best_score, convergence = scored.score + messages.for_best_path, messages.convergence
        scored = scored._replace(score=scored.score + messages.for_posteriors)
        watch.lap("solver")
    tables = owned_tables(region, scored, best_score, _with_potentials(candidates.owned, guides), supported)
    return RegionResult(tables, convergence, dict(watch.seconds))


def _supported_introns(guides: Sequence[Guide]) -> np.ndarray:
    """Each intron once, with the sum of the guides' bonuses."""
    introns = np.concatenate([NO_INTRONS, *(guide.introns() for guide in guides)])
    keys = np.column_stack([introns["start"], introns["end"], introns["reverse"]])
    _, first, number = np.unique(keys, axis=0, return_index=True, return_inverse=True)
    distinct = introns[first]
    distinct["score"] = np.bincount(number.ravel(), introns["score"], len(first))
    return distinct


def _with_potentials(scored: Scored, guides: Sequence[Guide]) -> Scored:
    """Add the guides' scores for intron bases."""
    exons, stretches = scored.exons, scored.stretches
    for guide in guides:
        opening = stretches[stretch_numbers(stretches, exons), 0]
        at = [guide.intron_potential(each, exons["reverse"]) for each in (opening, exons["start"], exons["end"])]
        strands = np.tile([False, True], len(stretches))
        low, high = (guide.intron_potential(each.repeat(2), strands).reshape(-1, 2) for each in stretches.T)
        potential = scored.potential + np.stack([at[1] - at[0], at[2] - at[0]], axis=1)
        scored = scored._replace(potential=potential, closings=scored.closings + high - low)
    return scored
