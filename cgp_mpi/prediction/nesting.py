"""Genes inside introns: an intron is credited with the scores of its guests, and decoded for them once it is chosen."""

from bisect import bisect_right

import numpy as np

from cgp_mpi.crf.decoding import Biases
from cgp_mpi.crf.exons import IRREGULAR, end_phases, spliced_sides
from cgp_mpi.crf.graph import SUPPORTED_INTRON, stretch_numbers
from cgp_mpi.crf.paths import edge_regrets
from cgp_mpi.crf.sites import IMPOSSIBLE
from cgp_mpi.prediction.layer import Decoded, Layer, chain_introns, decode_layer, join_chains, make_layer, span_keys
from cgp_mpi.prediction.tables import Contigs
from cgp_mpi.prediction.task import Predictor

NESTING_COST = 2.0  # nats for each gene that lies in an intron of another

# A gene that an intron could pass over. Its credit is its score less NESTING_COST, and at least 0;
# a partial gene has none, since it could not lie in an intron.
GUEST = np.dtype([("start", np.int64), ("end", np.int64), ("reverse", np.bool_), ("credit", np.float64)])


def as_guests(decoded: Decoded, unpaid: float) -> np.ndarray:
    """The genes of a best path. `unpaid` is the cost of nesting that the layer's scores lack."""
    (layer, chains, node_scores), graph = decoded, decoded.layer.graph
    members, borders = join_chains(chains)
    first, last, guests = members[borders[:-1]], members[borders[1:] - 1], np.empty(len(chains), GUEST)
    guests["start"], guests["end"] = layer.exons["start"][first], layer.exons["end"][last]
    guests["reverse"] = layer.exons["reverse"][first]
    score = node_scores[graph.exon_exit[last]] - node_scores[graph.graph.source[graph.exon_edge[first]]]
    left, right = spliced_sides(layer.exons)
    guests["credit"] = np.maximum(score - unpaid, 0) * ~(left[first] | right[last])
    return guests


def decode_nested(strand: Contigs, guests: np.ndarray, predictor: Predictor) -> list[Decoded]:
    """The outer layer of one strand, and the inner one if it has exons.

    The `guests` may be fused with parts of their hosts, so others are sought inside the supported introns.
    In posteriors only those that end up in an intron earn credit, so that the rest keep their own posteriors.
    """
    layer = make_layer(strand, predictor.model.genes.final_introns, predictor)
    enclosed = _decode_inside(strand, _best_supported_spans(strand), predictor)
    choices = [guests, *(as_guests(each, 0.0) for each in enclosed)]
    outer = decode_layer(layer._replace(best_items=_credit_hosts(layer, layer.best_items, choices)))
    introns = chain_introns(layer.exons, outer.chains)
    items = _credit_hosts(layer, layer.items, [each[_within(introns, each)] for each in choices])
    return [outer._replace(layer=outer.layer._replace(items=items)), *_decode_inside(strand, introns, predictor)]


def _credit_hosts(layer: Layer, items: np.ndarray, choices: list[np.ndarray]) -> np.ndarray:
    """Give each supported intron the credit of its guests, from whichever table of them offers most."""
    introns, layout = layer.graph.supported, layer.graph.layout
    most = np.zeros(len(introns))
    for guests in choices:
        credit = np.append(0, np.cumsum(guests["credit"]))
        first = np.searchsorted(guests["start"], introns["start"])
        most = np.maximum(most, credit[np.searchsorted(guests["end"], introns["end"], side="right")] - credit[first])
    return items + np.pad(most, (layout.supported, len(items) - layout.openings))


def _best_supported_spans(strand: Contigs) -> np.ndarray:
    """Disjoint supported introns that have an exon inside; of two that overlap, the one with the higher bonus."""
    introns, starts = strand.supported, strand.scored.exons["start"]
    has_exon = np.searchsorted(starts, introns["start"]) < np.searchsorted(starts, introns["end"])
    introns = introns[has_exon & (introns["score"] > 0)]
    borders: list[int] = []
    for start, end, *_ in introns[np.argsort(-introns["score"], kind="stable")].tolist():
        place = bisect_right(borders, start)
        if place % 2 == 0 and place == bisect_right(borders, end):
            borders[place:place] = start, end
    return np.array(borders, np.int64).reshape(-1, 2)


def _decode_inside(strand: Contigs, spans: np.ndarray, predictor: Predictor) -> list[Decoded]:
    """A layer in which each span is a stretch and genes must be complete; none if the spans hold no exon."""
    inside = strand.take(np.flatnonzero(_within(spans, strand.scored.exons)))
    if not len(inside.scored.exons):
        return []
    spans = spans[np.unique(stretch_numbers(spans, inside.scored.exons))]
    inside = inside._replace(scored=inside.scored._replace(stretches=spans, closings=np.zeros(spans.shape)))
    inside = inside.with_scores(Biases(gene=-NESTING_COST).of(inside.scored.exons))
    introns = predictor.model.genes.final_introns._replace(open_end=np.full(2, IMPOSSIBLE))
    return [decode_layer(make_layer(inside, introns, predictor))]


def _within(spans: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Whether each exon or gene lies in one of the ascending spans, clear of its ends."""
    return rows["end"] < np.append(0, spans[:, 1])[np.searchsorted(spans[:, 0], rows["start"])]


def hosting_introns(decoded: Decoded, guests: np.ndarray) -> np.ndarray:
    """Introns that would improve the best path if they were credited with the genes that they pass over.

    Each exon is tried with one partner on each side, the best by a running maximum, so time is linear.
    """
    layer, _, node_scores = decoded
    exons, graph, (left, right) = layer.exons, layer.graph, spliced_sides(layer.exons)
    regular = (exons["head"] < IRREGULAR) & (exons["tail"] < IRREGULAR)
    reverse, stretch = exons["reverse"], 6 * stretch_numbers(layer.contigs.scored.stretches, exons)
    five, three = (stretch + 3 * reverse + phase for phase in (exons["phase"], end_phases(exons)))
    exits, entries = np.flatnonzero(right & regular), np.flatnonzero(left & regular)
    skipped = np.searchsorted(guests["start"], exons["end"][exits])
    passed = np.searchsorted(guests["end"], exons["start"][entries], side="right")
    credit, slots = np.append(0, np.cumsum(guests["credit"])), len(guests) + 1

    edges = graph.exon_edge[entries]
    leaving = node_scores[graph.exon_exit[exits]] - credit[skipped]
    arriving = (
        credit[passed] - node_scores[graph.graph.source[edges]] - edge_regrets(graph.graph, layer.best_items)[edges]
    )
    exit_group, entry_group = np.where(reverse, five, three)[exits], np.where(reverse, three, five)[entries]
    exit_key, entry_key = exit_group * slots + skipped, entry_group * slots + passed
    before = np.append(_best_before(exit_group, exit_key, leaving, entry_group, entry_key), np.arange(len(exits)))
    after = np.append(np.arange(len(entries)), _best_before(-entry_group, -entry_key, arriving, -exit_group, -exit_key))
    before, after = (each[(before >= 0) & (after >= 0)] for each in (before, after))

    improves = leaving[before] + layer.best_items[graph.layout.supported - 1] + arriving[after] > 0
    exits, entries = exits[before[improves]], entries[after[improves]]
    introns = np.zeros(len(exits), SUPPORTED_INTRON)
    introns["start"], introns["end"], introns["reverse"] = exons["end"][exits], exons["start"][entries], reverse[exits]
    new, known = (span_keys(each["start"], each["end"]) for each in (introns, layer.contigs.supported))
    return np.unique(introns[~np.isin(new, known)])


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
