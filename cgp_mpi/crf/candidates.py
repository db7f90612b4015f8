"""From a piece of sequence to its likely exons, and from exons to their final single-genome scores."""

from typing import NamedTuple

import numpy as np

from cgp_mpi.core.dna import GeneticCode
from cgp_mpi.crf.exons import EXON, IRREGULAR, exon_kinds, exon_terms, linear_scores
from cgp_mpi.crf.features import Features, describe
from cgp_mpi.crf.graph import NO_INTRONS, GeneGraph, build_graph, item_scores, potential_terms, stretch_numbers
from cgp_mpi.crf.network import apply_network
from cgp_mpi.crf.parameters import ACCEPTOR, DONOR, SITE_KINDS, START, STOP, GeneModel, IntronWeights, Refinement
from cgp_mpi.crf.paths import UNREACHABLE, best_exons, edge_regrets, exon_posteriors
from cgp_mpi.crf.screen import REACH, Limits, screen_exons
from cgp_mpi.crf.sites import IMPOSSIBLE, Sites
from cgp_mpi.crf.strand import Piece, Strand, intron_features, on_strand

SUPPORTED_SITE = np.dtype([("position", np.int64), ("reverse", np.bool_), ("kind", np.uint8), ("score", np.float64)])
NO_SITES = np.empty(0, SUPPORTED_SITE)
SITE_MARGIN = 2.0  # nats by which a spared exon may trail the best of its kind at a supported site

Strands = tuple[Strand, Strand]


class Scored(NamedTuple):
    """Exons with all that their graph's weights need. A potential is a running sum of introns' per-base scores."""

    exons: np.ndarray  # EXON
    score: np.ndarray  # float64[exons]
    potential: np.ndarray  # float64[exons, 2]: at `start` and `end`, on the exon's strand, from its stretch's start
    stretches: np.ndarray  # int64[stretches, 2]
    closings: np.ndarray  # float64[stretches, 2]: the potential at the stretch's end, on each strand

    def take(self, rows: np.ndarray) -> "Scored":
        return self._replace(
            exons=self.exons.take(rows), score=self.score[rows], potential=self.potential.take(rows, 0)
        )

    def graph(self, introns: IntronWeights, code: GeneticCode, supported: np.ndarray = NO_INTRONS) -> GeneGraph:
        return build_graph(self.exons, self.stretches, len(introns.length) - 1, code.is_stop, supported)

    def items(self, graph: GeneGraph, introns: IntronWeights) -> np.ndarray:
        shares = potential_terms(self.exons, self.potential[:, 0], self.potential[:, 1])
        return item_scores(graph, self.score + shares, introns, self.closings)


def join_scored(parts: list[Scored]) -> Scored:
    nothing = Scored(np.empty(0, EXON), np.empty(0), np.empty((0, 2)), np.empty((0, 2), np.int64), np.empty((0, 2)))
    return Scored(*(np.concatenate(arrays, dtype=arrays[0].dtype) for arrays in zip(nothing, *parts, strict=True)))


def screen(strands: Strands, model: GeneModel, code: GeneticCode, shortest: int, supported: np.ndarray) -> np.ndarray:
    """The exons of both strands that come within the model's margin, single ones from `shortest` bases."""
    limits = Limits(float(model.pruning.margin), REACH, shortest)
    found = [screen_exons(strand, model, code.is_stop, _sites_on(strand, supported), limits) for strand in strands]
    return np.concatenate(found, dtype=EXON)


def likely_exons(
    piece: Piece, strands: Strands, model: GeneModel, code: GeneticCode, shortest: int, supported: np.ndarray = NO_SITES
) -> tuple[np.ndarray, np.ndarray]:
    """The exons that survive pruning, and their posteriors under the linear scores.

    `supported` sites get their bonus, and are taken as regular.
    """
    exons = screen(strands, model, code, shortest, supported)
    score = linear_scores(model.exons, exons, exon_terms(strands, model.motifs, code.is_stop, exons))
    if len(supported):
        score += _site_bonuses(exons, supported)
        exons["head"] %= IRREGULAR
        exons["tail"] %= IRREGULAR
    rate, origin = model.introns.per_base[0], piece.stretches[stretch_numbers(piece.stretches, exons), 0]
    potential = rate * np.stack([exons["start"] - origin, exons["end"] - origin], axis=1)
    scored = Scored(exons, score, potential, piece.stretches, rate * np.diff(piece.stretches).repeat(2, axis=1))
    graph = scored.graph(model.introns, code)
    items = scored.items(graph, model.introns)
    posterior = exon_posteriors(graph, items)
    spared = spared_exons(exons, graph, items, supported_site_keys(supported))
    likely = np.flatnonzero((posterior >= model.pruning.posterior) | spared)
    return exons.take(likely), posterior[likely]


def spared_exons(exons: np.ndarray, graph: GeneGraph, items: np.ndarray, supported_keys: np.ndarray) -> np.ndarray:
    """Whether overlapping genes or minor isoforms may need each exon, however unlikely it is beside its rivals.

    Such are the exons on the best path of their strand alone, and the best of each kind at a supported site.
    """
    spared = np.zeros(len(exons), bool)
    for reverse in (False, True):
        alone = items.copy()
        np.putmask(alone[: len(exons)], exons["reverse"] != reverse, IMPOSSIBLE)
        spared[best_exons(graph, alone)] = True
    if len(supported_keys):
        regret = edge_regrets(graph.graph, items)[graph.exon_edge]
        for keys in site_keys(exons):
            rows = np.flatnonzero(np.isin(keys, supported_keys) & (regret < UNREACHABLE))
            groups = 4 * keys[rows] + exon_kinds(exons.take(rows))
            best = _best_by_key(groups, -regret[rows])
            spared[rows] |= regret[rows] + best.score[np.searchsorted(best.key, groups)] <= SITE_MARGIN
    return spared


def score_exons(piece: Piece, strands: Strands, model: GeneModel, code: GeneticCode, exons: np.ndarray) -> Scored:
    terms = exon_terms(strands, model.motifs, code.is_stop, exons)
    score = linear_scores(model.exons, exons, terms)
    if model.refinement:
        features = describe(strands, model.motifs, model.refinement.odds, code, exons, terms)
        score = model.refinement.scale * (score + refine(model.refinement, features))
    at_ends, closings = running_features(piece, strands, exons)
    per_base = model.final_introns.per_base
    return Scored(exons, score, at_ends @ per_base, piece.stretches, closings @ per_base)


def refine(refinement: Refinement, features: Features) -> np.ndarray:
    """The networks' correction to each exon's linear score."""
    pairs = zip(refinement.sites, features.sites, strict=True)
    sites = np.concatenate([apply_network(network, rows) for network, rows in pairs])
    return apply_network(refinement.exons, features.exons) + sites[features.site_rows].sum(axis=1)


def running_features(piece: Piece, strands: Strands, exons: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`Scored.potential` and `Scored.closings` before weighting: each has a last axis of intron features."""
    borders = np.stack([intron_features(strand, piece.stretches.ravel()) for strand in strands], axis=1)
    opening, closing = borders[::2], borders[1::2]
    at_ends = np.empty((len(exons), 2, borders.shape[2]))
    for strand in strands:
        rows = np.flatnonzero(exons["reverse"] == strand.reverse)
        mine = exons.take(rows)
        origin = opening[stretch_numbers(piece.stretches, mine), int(strand.reverse)]
        at_ends[rows, 0] = intron_features(strand, mine["start"]) - origin
        at_ends[rows, 1] = intron_features(strand, mine["end"]) - origin
    return at_ends, closing - opening


def site_keys(exons: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Integers that identify each exon's 5' site and its 3' site; see `supported_site_keys`."""
    reverse = exons["reverse"]
    five, three = np.where(reverse, exons["end"], exons["start"]), np.where(reverse, exons["start"], exons["end"])
    return (
        (2 * five + reverse) * SITE_KINDS + np.where(exons["has_start"], START, ACCEPTOR),
        (2 * three + reverse) * SITE_KINDS + np.where(exons["has_stop"], STOP, DONOR),
    )


def supported_site_keys(sites: np.ndarray) -> np.ndarray:
    return (2 * sites["position"] + sites["reverse"]) * SITE_KINDS + sites["kind"]


def intron_site_keys(introns: np.ndarray) -> np.ndarray:
    """Those of the donors and acceptors of supported introns."""
    reverse = introns["reverse"]
    low = (2 * introns["start"] + reverse) * SITE_KINDS + np.where(reverse, ACCEPTOR, DONOR)
    high = (2 * introns["end"] + reverse) * SITE_KINDS + np.where(reverse, DONOR, ACCEPTOR)
    return np.concatenate([low, high])


def _best_by_key(keys: np.ndarray, scores: np.ndarray) -> Sites:
    order = np.argsort(-scores, kind="stable")
    distinct, first = np.unique(keys[order], return_index=True)
    return Sites(distinct, scores[order[first]])


def _site_bonuses(exons: np.ndarray, supported: np.ndarray) -> np.ndarray:
    sites = _best_by_key(supported_site_keys(supported), supported["score"])
    keys = np.stack(site_keys(exons))
    nearest = np.minimum(np.searchsorted(sites.key, keys), len(sites.key) - 1)
    return np.where(sites.key[nearest] == keys, sites.score[nearest], 0.0).sum(axis=0)


def _sites_on(strand: Strand, supported: np.ndarray) -> Sites:
    mine = supported[supported["reverse"] == strand.reverse]
    positions = on_strand(strand, mine["position"])
    inside = np.searchsorted(strand.stretches.ravel(), positions, side="right") % 2 == 1
    return _best_by_key((positions * SITE_KINDS + mine["kind"])[inside], mine["score"][inside])
