"""The gene structure graph: a DAG whose paths from first to last node are the gene structures.

Nodes are exon ends, in order of position. Exons and short introns are edges. Intergenic sequence
and long introns run along lanes, which keeps the number of edges linear. There is an intron lane
for each strand, phase and class of split codon, so that no path splices a stop codon together.

An edge holds no weight, only the index of an item in a vector of scores; see `Layout`.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from cgp_mpi.core.accelerate import kernel, subroutine
from cgp_mpi.crf.exons import IRREGULAR, UNKNOWN_WORD, end_phases, spliced_sides
from cgp_mpi.crf.parameters import MIN_INTRON, IntronWeights

SUPPORTED_INTRON = np.dtype([("start", np.int64), ("end", np.int64), ("reverse", np.bool_), ("score", np.float64)])
NO_INTRONS = np.empty(0, SUPPORTED_INTRON)

EXPLICIT_INTRONS = 24  # into one end; where more are short enough, the longest are scored as their lane's

# An end's key is position * 32 + state. Exits (right ends of exons) sort before entries (left ends).
# A spliced end adds its group, 3 * reverse + phase, to the state.
OPENING, PLAIN_EXIT, SPLICED_EXIT, PLAIN_ENTRY, SPLICED_ENTRY, CLOSING = 0, 1, 2, 16, 17, 31
GROUPS = 6
WORDS = UNKNOWN_WORD + 1


class Layout(NamedTuple):
    """Where each kind of item starts in the vector of scores. The exons come first."""

    lengths: int  # introns by length, the last standing for all longer ones
    supported: int  # the supported introns
    openings: int  # by strand: an intron that a stretch starts in
    closings: int  # by stretch and strand: an intron that a stretch ends in
    lane: int  # along an intron lane; scores 0
    intergenic: int  # scores 0


class Graph(NamedTuple):
    """Edges are grouped by the node that they enter."""

    first_edge: np.ndarray  # int32[nodes + 1]
    source: np.ndarray  # int32[edges]
    item: np.ndarray  # int32[edges]


class GeneGraph(NamedTuple):
    graph: Graph
    layout: Layout
    position: np.ndarray  # int64[nodes]
    exon_edge: np.ndarray  # int32[exons]
    exon_exit: np.ndarray  # int32[exons]: the node that the exon's edge enters
    supported: np.ndarray  # SUPPORTED_INTRON


class _Ends(NamedTuple):
    key: np.ndarray
    word: np.ndarray  # the end's bases of a split codon, as in EXON
    first_exon: np.ndarray  # by end, into `exon`: the exons that exit there
    exon: np.ndarray
    exon_entry: np.ndarray  # by exon: the end at which it is entered


class _Lanes(NamedTuple):
    first: np.ndarray  # int64[GROUPS + 1]
    of_exit: np.ndarray  # int64[GROUPS, WORDS]
    forms_stop: np.ndarray  # bool[lanes, WORDS], by the entry's word


class _Scratch(NamedTuple):
    node_of_end: np.ndarray
    exits: np.ndarray  # int32[GROUPS, ends]: the stretch's spliced exits so far
    exit_count: np.ndarray
    merged: np.ndarray  # by group: how many of its exits have joined a lane
    lane_node: np.ndarray  # by lane: its latest node, or -1


def build_graph(
    exons: np.ndarray, stretches: np.ndarray, longest: int, is_stop: np.ndarray, supported: np.ndarray = NO_INTRONS
) -> GeneGraph:
    """The graph of exons that lie within sorted stretches. Introns of up to `longest` bases are edges."""
    ends, lanes = _find_ends(exons, stretches), _lanes(is_stop.tobytes())
    supported = supported[np.argsort(supported["end"], kind="stable")]
    sizes = [len(exons), longest + 1, len(supported), 2, 2 * len(stretches), 1]
    layout = Layout(*map(int, np.cumsum(sizes)))
    count, most_lanes = len(ends.key), int(np.diff(lanes.first).max())
    edges = len(exons) + count * (EXPLICIT_INTRONS + MIN_INTRON + 2 * most_lanes + 3) + 3 * len(supported)
    graph = Graph(np.zeros(2 * count + 2, np.int32), np.empty(edges, np.int32), np.empty(edges, np.int32))
    exon_edge, exon_exit = np.empty((2, len(exons)), np.int32)
    result = GeneGraph(graph, layout, np.empty(2 * count, np.int64), exon_edge, exon_exit, supported)
    scratch = _Scratch(
        np.empty(count, np.int32),
        np.empty((GROUPS, count), np.int32),
        np.empty(GROUPS, np.int64),
        np.empty(GROUPS, np.int64),
        np.empty(len(lanes.forms_stop), np.int32),
    )
    nodes = _connect(ends, lanes, scratch, result)
    edges = graph.first_edge[nodes]
    graph = Graph(graph.first_edge[: nodes + 1].copy(), graph.source[:edges].copy(), graph.item[:edges].copy())
    return result._replace(graph=graph, position=result.position[:nodes].copy())


def item_scores(graph: GeneGraph, exon_scores: np.ndarray, introns: IntronWeights, closings: np.ndarray) -> np.ndarray:
    """The vector that the edges index.

    Introns' per-base scores are not on their edges. With P the running sum from the stretch's start,
    `exon_scores` must gain P(start) and lose P(end) at spliced ends (see `potential_terms`), and
    `closings[stretch, reverse]` is P at the stretch's end.
    """
    lengths = np.minimum(graph.supported["end"] - graph.supported["start"], len(introns.length) - 1)
    supported = introns.length[lengths] + graph.supported["score"]
    closed = (closings + introns.open_end[::-1]).ravel()
    return np.concatenate([exon_scores, introns.length, supported, introns.open_end, closed, [0.0, 0.0]])


def potential_terms(exons: np.ndarray, at_start: np.ndarray, at_end: np.ndarray) -> np.ndarray:
    """Each exon's share of the per-base scores of its introns, from running sums (or rows of them) at its ends."""
    left, right = spliced_sides(exons)
    return (at_start.T * left - at_end.T * right).T


def stretch_numbers(stretches: np.ndarray, exons: np.ndarray) -> np.ndarray:
    return np.searchsorted(stretches[:, 0], exons["start"], side="right") - 1


def _find_ends(exons: np.ndarray, stretches: np.ndarray) -> _Ends:
    reverse, (left, right) = exons["reverse"], spliced_sides(exons)
    five, three = exons["phase"] + 3 * reverse, end_phases(exons) + 3 * reverse
    entries = exons["start"] * 32 + np.where(left, SPLICED_ENTRY + np.where(reverse, three, five), PLAIN_ENTRY)
    exits = exons["end"] * 32 + np.where(right, SPLICED_EXIT + np.where(reverse, five, three), PLAIN_EXIT)
    keys, end_of = np.unique(
        np.concatenate([entries, exits, (stretches * 32 + [OPENING, CLOSING]).ravel()]), return_inverse=True
    )
    entry_of, exit_of = end_of[: len(exons)], end_of[len(exons) : 2 * len(exons)]
    word = np.zeros(len(keys), np.uint8)
    word[entry_of] = np.where(reverse, exons["tail"], exons["head"])
    word[exit_of] = np.where(reverse, exons["head"], exons["tail"])
    first_exon = np.concatenate([[0], np.cumsum(np.bincount(exit_of, minlength=len(keys)))])
    by_exit = np.sort(exit_of << 32 | np.arange(len(exons))) & 0xFFFFFFFF
    return _Ends(keys, word, first_exon, by_exit, entry_of)


@cache
def _lanes(is_stop: bytes) -> _Lanes:
    """Exits share a lane when the same entries would complete a stop codon after them."""
    stops = np.frombuffer(is_stop, bool)
    first, of_exit, rows = [0], [], []
    for group in range(GROUPS):
        reverse, phase = divmod(group, 3)
        forms_stop = np.zeros((WORDS, WORDS), bool)
        if phase:
            forms_stop[: 4**phase, : 4 ** (3 - phase)] = stops.reshape(4**phase, -1)
        classes, class_of = np.unique(forms_stop.T if reverse else forms_stop, axis=0, return_inverse=True)
        of_exit.append(first[-1] + class_of.ravel())
        first.append(first[-1] + len(classes))
        rows.append(classes)
    return _Lanes(np.array(first), np.array(of_exit), np.concatenate(rows))


@subroutine
def _add_edge(graph: Graph, edges: int, source: int, item: int) -> int:
    graph.source[edges], graph.item[edges] = source, item
    return edges + 1


@subroutine
def _first_at_least(values: np.ndarray, target: int) -> int:
    low, high = 0, len(values)
    while low < high:
        middle = (low + high) // 2
        if values[middle] < target:
            low = middle + 1
        else:
            high = middle
    return low


@subroutine
def _extend_lanes(ends: _Ends, lanes: _Lanes, scratch: _Scratch, out: GeneGraph, entry: int, nodes: int) -> int:
    """Move the exits that are too far for an edge to `entry` onto their lanes; return the number of nodes."""
    position, group = ends.key[entry] >> 5, (ends.key[entry] & 31) - SPLICED_ENTRY
    longest = out.layout.supported - out.layout.lengths - 1
    first = last = scratch.merged[group]
    while last < scratch.exit_count[group]:
        length = position - (ends.key[scratch.exits[group, last]] >> 5)
        if length < MIN_INTRON or (length < longest and scratch.exit_count[group] - last <= EXPLICIT_INTRONS):
            break
        last += 1
    scratch.merged[group] = last
    for lane in range(lanes.first[group], lanes.first[group + 1] if last > first else 0):
        edges = out.graph.first_edge[nodes]
        for slot in range(first, last):
            end = scratch.exits[group, slot]
            if lanes.of_exit[group, ends.word[end]] == lane:
                item = out.layout.lengths + min(position - (ends.key[end] >> 5), longest)
                edges = _add_edge(out.graph, edges, scratch.node_of_end[end], item)
        if edges > out.graph.first_edge[nodes]:
            if scratch.lane_node[lane] >= 0:
                edges = _add_edge(out.graph, edges, scratch.lane_node[lane], out.layout.lane)
            scratch.lane_node[lane], out.position[nodes] = nodes, position
            nodes += 1
            out.graph.first_edge[nodes] = edges
    return nodes


@subroutine
def _add_introns(ends: _Ends, lanes: _Lanes, scratch: _Scratch, out: GeneGraph, entry: int, edges: int) -> int:
    """Add the edges into a spliced entry from its lanes and from the exits near it."""
    position, group, word = ends.key[entry] >> 5, (ends.key[entry] & 31) - SPLICED_ENTRY, ends.word[entry]
    for lane in range(lanes.first[group], lanes.first[group + 1]):
        if scratch.lane_node[lane] >= 0 and not lanes.forms_stop[lane, word]:
            edges = _add_edge(out.graph, edges, scratch.lane_node[lane], out.layout.lane)
    for slot in range(scratch.merged[group], scratch.exit_count[group]):
        end = scratch.exits[group, slot]
        length = position - (ends.key[end] >> 5)
        if length >= MIN_INTRON and not lanes.forms_stop[lanes.of_exit[group, ends.word[end]], word]:
            edges = _add_edge(out.graph, edges, scratch.node_of_end[end], out.layout.lengths + length)
    return edges


@subroutine
def _add_supported(
    ends: _Ends, lanes: _Lanes, scratch: _Scratch, out: GeneGraph, entry: int, number: int, first: int, edges: int
) -> int:
    """Give a supported intron its edge into `entry`, in place of a plain one among the edges from `first`."""
    intron, group = out.supported[number], (ends.key[entry] & 31) - SPLICED_ENTRY
    key = intron["start"] * 32 + SPLICED_EXIT + group
    end = _first_at_least(ends.key, key)
    if intron["reverse"] != (group >= 3) or intron["end"] - intron["start"] < MIN_INTRON or ends.key[end] != key:
        return edges
    if lanes.forms_stop[lanes.of_exit[group, ends.word[end] % IRREGULAR], ends.word[entry] % IRREGULAR]:
        return edges
    for edge in range(first, edges):
        if out.graph.source[edge] == scratch.node_of_end[end]:
            out.graph.item[edge] = out.layout.supported + number
            return edges
    return _add_edge(out.graph, edges, scratch.node_of_end[end], out.layout.supported + number)


@kernel
def _connect(ends: _Ends, lanes: _Lanes, scratch: _Scratch, out: GeneGraph) -> int:
    """Give every end a node and its entering edges; return the number of nodes."""
    graph, layout = out.graph, out.layout
    nodes, intergenic, opening, opened_at, stretch, next_supported = 0, -1, 0, 0, -1, 0
    for end in range(len(ends.key)):
        position, state = ends.key[end] >> 5, ends.key[end] & 31
        is_spliced_entry, regular = SPLICED_ENTRY <= state < CLOSING, ends.word[end] < IRREGULAR
        if is_spliced_entry:
            nodes = _extend_lanes(ends, lanes, scratch, out, end, nodes)
        edges = first = int(graph.first_edge[nodes])
        if state in (OPENING, PLAIN_EXIT, PLAIN_ENTRY, CLOSING):
            if intergenic >= 0:
                edges = _add_edge(graph, edges, intergenic, layout.intergenic)
            intergenic = nodes
        for slot in range(ends.first_exon[end], ends.first_exon[end + 1]):
            exon = ends.exon[slot]
            out.exon_edge[exon], out.exon_exit[exon] = edges, nodes
            edges = _add_edge(graph, edges, scratch.node_of_end[ends.exon_entry[exon]], exon)
        if state == OPENING:
            opening, opened_at, stretch = nodes, position, stretch + 1
            for group in range(GROUPS):
                scratch.exit_count[group] = scratch.merged[group] = 0
            for lane in range(len(scratch.lane_node)):
                scratch.lane_node[lane] = -1
        elif state == CLOSING:
            for group in range(GROUPS):
                item = layout.closings + 2 * stretch + group // 3
                for slot in range(scratch.exit_count[group]):
                    edges = _add_edge(graph, edges, scratch.node_of_end[scratch.exits[group, slot]], item)
        elif SPLICED_EXIT <= state < PLAIN_ENTRY and regular:
            group = state - SPLICED_EXIT
            scratch.exits[group, scratch.exit_count[group]] = end
            scratch.exit_count[group] += 1
        elif is_spliced_entry:
            if regular:
                edges = _add_edge(graph, edges, opening, layout.openings + (state - SPLICED_ENTRY) // 3)
                edges = _add_introns(ends, lanes, scratch, out, end, edges)
            while next_supported < len(out.supported) and out.supported[next_supported]["end"] < position:
                next_supported += 1
            number = next_supported
            while number < len(out.supported) and out.supported[number]["end"] == position:
                if out.supported[number]["start"] > opened_at:
                    edges = _add_supported(ends, lanes, scratch, out, end, number, first, edges)
                number += 1
        scratch.node_of_end[end], out.position[nodes] = nodes, position
        nodes += 1
        graph.first_edge[nodes] = edges
    return nodes
