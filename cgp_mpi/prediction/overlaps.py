"""Genes that overlap, which one path cannot hold: decoding in layers.

The best path over both strands comes first. Then each strand is decoded alone, and pays for
running into that path's genes on the other strand. Its introns may also pass over that path's
genes on their own strand, and are credited with their scores. Last, the introns that were chosen
are decoded for the genes inside them.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from cgp_mpi.crf.decoding import Biases
from cgp_mpi.crf.exons import IRREGULAR, end_phases, exon_lengths, spliced_sides
from cgp_mpi.crf.graph import SUPPORTED_INTRON, stretch_numbers
from cgp_mpi.crf.paths import best_exons, edge_regrets, forward, sample_exons
from cgp_mpi.crf.sites import IMPOSSIBLE
from cgp_mpi.prediction.layer import Chain, Layer, chain_introns, join_chains, make_layer
from cgp_mpi.prediction.tables import Contigs
from cgp_mpi.prediction.task import Predictor

NESTING_COST = 2.0  # nats for each gene that lies in an intron of another
ANTISENSE_COST = 0.05  # nats for each base that codes on both strands; the reverse of a CDS often looks coding too

# A gene of the path over both strands. Its credit is its score less NESTING_COST, and at least 0.
GUEST = np.dtype([("start", np.int64), ("end", np.int64), ("reverse", np.bool_), ("credit", np.float64)])


class Decoded(NamedTuple):
    layer: Layer
    chains: list[Chain]  # of its best path


def decode_strands(contigs: Contigs, predictor: Predictor) -> Iterator[list[Decoded]]:
    """For each strand, the layers that have genes: the outer one, then that inside its introns."""
    both = make_layer(contigs, predictor.model.genes.final_introns, predictor)
    passed = forward(both.graph.graph, both.best_items, 0.0)
    members, borders = join_chains(both.chains(sample_exons(both.graph, passed)))
    guests = _possible_guests(both, passed.score, members[borders[:-1]], members[borders[1:] - 1])
    contigs = contigs._replace(supported=np.append(contigs.supported, _hosting_introns(both, passed.score, guests)))
    coding = both.exons.take(members)
    for reverse in (False, True):
        strand = contigs.take(np.flatnonzero(both.exons["reverse"] == reverse))
        strand = strand._replace(supported=strand.supported[strand.supported["reverse"] == reverse])
        strand = _charge_overlaps(strand, coding[coding["reverse"] != reverse], guests[guests["reverse"] != reverse])
        outer = _decode_outer(strand, guests[guests["reverse"] == reverse], predictor)
        yield [each for each in (outer, _decode_inner(outer, predictor)) if each.chains]


def _possible_guests(both: Layer, node_scores: np.ndarray, first: np.ndarray, last: np.ndarray) -> np.ndarray:
    """The best path's genes, given the first and last exon of each."""
    graph, guests = both.graph, np.empty(len(first), GUEST)
    guests["start"], guests["end"] = both.exons["start"][first], both.exons["end"][last]
    guests["reverse"] = both.exons["reverse"][first]
    score = node_scores[graph.exon_exit[last]] - node_scores[graph.graph.source[graph.exon_edge[first]]]
    guests["credit"] = np.maximum(score - NESTING_COST, 0)
    return guests


def _hosting_introns(both: Layer, node_scores: np.ndarray, guests: np.ndarray) -> np.ndarray:
    """Introns that would improve the best path if they were credited with the genes that they pass over.

    Each exon is tried with one partner to its left, the best by a running maximum, so time is linear.
    """
    exons, graph, (left, right) = both.exons, both.graph, spliced_sides(both.exons)
    regular = (exons["head"] < IRREGULAR) & (exons["tail"] < IRREGULAR)
    reverse, stretch = exons["reverse"], 6 * stretch_numbers(both.contigs.scored.stretches, exons)
    five, three = (stretch + 3 * reverse + phase for phase in (exons["phase"], end_phases(exons)))
    exits, entries = np.flatnonzero(right & regular), np.flatnonzero(left & regular)
    skipped = np.searchsorted(guests["start"], exons["end"][exits])
    passed = np.searchsorted(guests["end"], exons["start"][entries], side="right")
    credit, slots = np.append(0, np.cumsum(guests["credit"])), len(guests) + 1

    leaving = node_scores[graph.exon_exit[exits]] - credit[skipped]
    exit_group, entry_group = np.where(reverse, five, three)[exits], np.where(reverse, three, five)[entries]
    partner = _best_before(exit_group, exit_group * slots + skipped, leaving, entry_group, entry_group * slots + passed)
    entries, passed, partner = (each[partner >= 0] for each in (entries, passed, partner))

    edges = graph.exon_edge[entries]
    arriving = leaving[partner] + both.best_items[graph.layout.supported - 1] + credit[passed]
    improves = arriving - node_scores[graph.graph.source[edges]] > edge_regrets(graph.graph, both.best_items)[edges]
    introns = np.zeros(np.count_nonzero(improves), SUPPORTED_INTRON)
    introns["start"], introns["end"] = exons["end"][exits[partner[improves]]], exons["start"][entries[improves]]
    introns["reverse"] = reverse[entries[improves]]
    known = both.contigs.supported
    return np.unique(introns[~np.isin(introns["start"] + 1j * introns["end"], known["start"] + 1j * known["end"])])


def _best_before(
    groups: np.ndarray, keys: np.ndarray, values: np.ndarray, query_groups: np.ndarray, query_keys: np.ndarray
) -> np.ndarray:
    """For each query, the row with the highest value among those of its group with a lower key; -1 if none.

    Keys must ascend from group to group.
    """
    by_key, by_value = np.argsort(keys, kind="stable"), np.lexsort([values, groups])
    best = np.append(-1, by_value[np.maximum.accumulate(np.argsort(by_value)[by_key])])
    rows = best[np.searchsorted(keys[by_key], query_keys)]
    return np.where(np.append(groups, -1)[rows] == query_groups, rows, -1)


def _charge_overlaps(strand: Contigs, coding: np.ndarray, genes: np.ndarray) -> Contigs:
    """Charge exons for their bases in the other strand's `coding` exons, and introns for its genes."""
    scored, middles = strand.scored, (genes["start"] + genes["end"]) // 2
    ends = np.stack([scored.exons["start"], scored.exons["end"]], axis=1)
    at_borders = np.searchsorted(middles, scored.stretches)
    passed = np.searchsorted(middles, ends) - at_borders[stretch_numbers(scored.stretches, scored.exons), :1]
    scored = scored._replace(
        potential=scored.potential - NESTING_COST * passed,
        closings=scored.closings - NESTING_COST * np.diff(at_borders),
    )
    begun = np.searchsorted(coding["start"], ends)
    overhang = np.maximum(np.append(0, coding["end"])[begun] - ends, 0)
    shared = np.diff(np.append(0, np.cumsum(exon_lengths(coding)))[begun] - overhang)[:, 0]
    return strand._replace(scored=scored).with_scores(-ANTISENSE_COST * shared)


def _decode_outer(strand: Contigs, guests: np.ndarray, predictor: Predictor) -> Decoded:
    """Only the genes that do end up in an intron are credited in posteriors, so that the others keep theirs."""
    layer = make_layer(strand, predictor.model.genes.final_introns, predictor)
    layer = layer._replace(best_items=_credit_hosts(layer, layer.best_items, guests))
    chains = layer.chains(best_exons(layer.graph, layer.best_items))
    hosted = guests[_within(chain_introns(layer.exons, chains), guests)]
    return Decoded(layer._replace(items=_credit_hosts(layer, layer.items, hosted)), chains)


def _credit_hosts(layer: Layer, items: np.ndarray, guests: np.ndarray) -> np.ndarray:
    introns, layout, credit = layer.graph.supported, layer.graph.layout, np.append(0, np.cumsum(guests["credit"]))
    first = np.searchsorted(guests["start"], introns["start"])
    last = np.searchsorted(guests["end"], introns["end"], side="right")
    credited = items.copy()
    credited[layout.supported : layout.openings] += np.maximum(credit[last] - credit[first], 0)
    return credited


def _decode_inner(outer: Decoded, predictor: Predictor) -> Decoded:
    """Each intron of the outer genes is a stretch, in which genes must be complete."""
    spans = chain_introns(outer.layer.exons, outer.chains)
    inside = outer.layer.contigs.take(np.flatnonzero(_within(spans, outer.layer.exons)))
    if not len(inside.scored.exons):
        return Decoded(outer.layer, [])
    spans = spans[np.unique(stretch_numbers(spans, inside.scored.exons))]
    inside = inside._replace(scored=inside.scored._replace(stretches=spans, closings=np.zeros(spans.shape)))
    introns = predictor.model.genes.final_introns._replace(open_end=np.full(2, IMPOSSIBLE))
    layer = make_layer(inside.with_scores(Biases(gene=-NESTING_COST).of(inside.scored.exons)), introns, predictor)
    return Decoded(layer, layer.chains(best_exons(layer.graph, layer.best_items)))


def _within(spans: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Whether each exon or gene lies in one of the ascending spans, clear of its ends."""
    return rows["end"] < np.append(0, spans[:, 1])[np.searchsorted(spans[:, 0], rows["start"])]
