"""Probabilities of exons, introns, transcripts and genes, from one forward-backward pass over a layer."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from cgp_mpi.core.genes import Transcript
from cgp_mpi.crf.decoding import make_transcript
from cgp_mpi.crf.paths import edge_posteriors, forward, link_shares
from cgp_mpi.prediction.layer import Chain, Layer, followers, join_chains


class ChainPosteriors(NamedTuple):
    """Of chains joined end to end; see `join_chains`."""

    exons: np.ndarray
    introns: np.ndarray  # to the left of each exon; 1 for the first of a chain
    transcripts: np.ndarray


class Posteriors:
    def __init__(self, layer: Layer, temperature: float) -> None:
        self.layer = layer
        self.passed = forward(layer.graph.graph, layer.items, temperature)
        self.edges = edge_posteriors(layer.graph.graph, self.passed)
        self.exons = np.minimum(self.edges[layer.graph.exon_edge], 1.0)

    def of_chains(self, members: np.ndarray, borders: np.ndarray) -> ChainPosteriors:
        """Exact. A transcript's is the flow through its last exon, times the shares on the way back to its first."""
        graph, right, last = self.layer.graph, followers(borders), borders[1:] - 1
        link = np.ones(len(members))
        link[right] = link_shares(graph, self.passed, members[right - 1], members[right])
        entry = graph.graph.source[graph.exon_edge]
        introns = np.ones(len(members))
        introns[right] = link[right] * np.bincount(entry, self.exons)[entry[members[right]]]
        share = self.passed.share[graph.exon_edge[members]]
        share[last] = self.exons[members[last]]
        whole = np.multiply.reduceat(share * link, borders[:-1]) * self._outer_shares(members, borders)
        return ChainPosteriors(self.exons[members], np.minimum(introns, 1.0), whole)

    def of_genes(self, chains: list[Chain]) -> list[float]:
        """For each chain, the highest probability that the middle base of one of its exons is coding.

        That is a lower bound on the probability that its span has any coding base on its strand.
        """
        (members, borders), start, end = join_chains(chains), self.layer.exons["start"], self.layer.exons["end"]
        middle, by_end = (start[members] + end[members]) // 2, np.argsort(end, kind="stable")
        begun = np.append(0, np.cumsum(self.exons))[np.searchsorted(start, middle, side="right")]
        ended = np.append(0, np.cumsum(self.exons[by_end]))[np.searchsorted(end[by_end], middle, side="right")]
        return np.maximum.reduceat(np.clip(begun - ended, self.exons[members], 1.0), borders[:-1]).tolist()

    def transcripts(self, chains: list[Chain], contig_names: Sequence[str]) -> list[Transcript]:
        """The chains in their contigs' coordinates, with their posteriors and alignment columns."""
        contigs, (members, borders) = self.layer.contigs, join_chains(chains)
        of_exons, of_introns, of_transcripts = (each.tolist() for each in self.of_chains(members, borders))
        exons, columns = self.layer.exons.take(members), list(map(tuple, contigs.columns[members].tolist()))
        place = np.searchsorted(contigs.offsets, exons["start"][borders[:-1]], side="right") - 1
        rows, numbers, offsets = exons.tolist(), contigs.numbers[place].tolist(), contigs.offsets[place].tolist()
        transcripts = []
        for i, (first, last) in enumerate(pairwise(borders.tolist())):
            transcript = make_transcript(rows[first:last], contig_names[numbers[i]], -offsets[i])
            transcript.posterior, transcript.cds_posteriors = of_transcripts[i], of_exons[first:last]
            transcript.intron_posteriors, transcript.cds_columns = of_introns[first + 1 : last], columns[first:last]
            transcripts.append(transcript)
        return transcripts

    def _outer_shares(self, members: np.ndarray, borders: np.ndarray) -> np.ndarray:
        """For each chain, the probability that paths through it have no further exon at an end that is partial."""
        graph = self.layer.graph
        edges, layout = graph.graph, graph.layout
        opened, closed = np.ones((2, len(graph.position)))
        opening = np.flatnonzero((edges.item >= layout.openings) & (edges.item < layout.closings))
        opened[np.searchsorted(edges.first_edge, opening, side="right") - 1] = self.passed.share[opening]
        closing = np.flatnonzero((edges.item >= layout.closings) & (edges.item < layout.lane))
        left = np.bincount(graph.exon_exit, self.exons, len(closed))[edges.source[closing]]
        closed[edges.source[closing]] = np.minimum(self.edges[closing] / np.maximum(left, 1e-300), 1.0)
        return (
            opened[edges.source[graph.exon_edge[members[borders[:-1]]]]]
            * closed[graph.exon_exit[members[borders[1:] - 1]]]
        )
