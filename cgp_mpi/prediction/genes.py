"""Stitching: the genes of whole contigs, decoded from the exons that their regions handed on."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from cgp_mpi.core.genes import Gene, Transcript
from cgp_mpi.crf.decoding import long_enough, make_transcript, transcript_borders
from cgp_mpi.crf.graph import GeneGraph
from cgp_mpi.crf.paths import best_exons, edge_posteriors, forward, link_shares
from cgp_mpi.prediction.tables import Contigs, join_tables
from cgp_mpi.prediction.task import Predictor


def decode_genes(tables: dict[str, np.ndarray], contig_names: Sequence[str], predictor: Predictor) -> list[Gene]:
    """Genes sorted by contig and start, from the rows of one genome's whole contigs. Seams leave no trace."""
    if not len(tables["exons"]):
        return []
    contigs, model = join_tables(tables), predictor.model
    scored, introns = contigs.scored, model.genes.final_introns
    graph = scored.graph(introns, predictor.code, contigs.supported)
    biased = scored._replace(score=contigs.best_score + model.biases.of(scored.exons))
    path = best_exons(graph, biased.items(graph, introns))
    borders = transcript_borders(scored.exons.take(path), scored.stretches)
    keep = long_enough(scored.exons.take(path), borders, predictor.settings.min_cds_length)
    chains = [path[first:last] for (first, last), kept in zip(pairwise(borders), keep, strict=True) if kept]

    posteriors = Posteriors(contigs, graph, scored.items(graph, introns), predictor.settings.temperature)
    transcripts, coding = posteriors.transcripts(chains, contig_names), posteriors.coding_probabilities().tolist()
    return [
        Gene([transcript], min(1.0, max(coding[exon] for exon in chain.tolist())))
        for transcript, chain in zip(transcripts, chains, strict=True)
    ]


class Posteriors:
    """Exact probabilities of exons, introns and transcripts on stitched contigs."""

    def __init__(self, contigs: Contigs, graph: GeneGraph, items: np.ndarray, temperature: float) -> None:
        self.contigs, self.graph = contigs, graph
        self.passed = forward(graph.graph, items, temperature)
        self.edges = edge_posteriors(graph.graph, self.passed)
        self.exons = np.minimum(self.edges[graph.exon_edge], 1.0)

    def coding_probabilities(self) -> np.ndarray:
        """For each exon, the probability that its middle base is coding on its strand."""
        exons, coding = self.contigs.scored.exons, np.empty(len(self.exons))
        for reverse in (False, True):
            rows = np.flatnonzero(exons["reverse"] == reverse)
            start, end, weight = exons["start"][rows], exons["end"][rows], self.exons[rows]
            middle, by_end = (start + end) // 2, np.argsort(end, kind="stable")
            begun = np.append(0, np.cumsum(weight))[np.searchsorted(start, middle, side="right")]
            coding[rows] = (
                begun - np.append(0, np.cumsum(weight[by_end]))[np.searchsorted(end[by_end], middle, side="right")]
            )
        return np.maximum(coding, self.exons)

    def transcripts(self, chains: list[np.ndarray], contig_names: Sequence[str]) -> list[Transcript]:
        """The transcripts of chains of exon numbers, each ascending, with their posteriors and columns."""
        if not chains:
            return []
        contigs, graph, members = self.contigs, self.graph, np.concatenate(chains)
        borders = np.cumsum([0, *map(len, chains)])
        exons, share = contigs.scored.exons.take(members), self.passed.share[graph.exon_edge[members]]
        inner = np.delete(np.arange(len(members)), borders[:-1])
        link = np.ones(len(members))
        link[inner] = link_shares(graph, self.passed, members[inner - 1], members[inner])
        entered = np.bincount(graph.graph.source[graph.exon_edge], self.exons)
        introns = np.minimum(link * entered[graph.graph.source[graph.exon_edge[members]]], 1.0).tolist()
        share[borders[1:] - 1] = self.exons[members[borders[1:] - 1]]
        whole = np.multiply.reduceat(share * link, borders[:-1]) * self._outer_shares(members, borders)

        place = np.searchsorted(contigs.offsets, exons["start"][borders[:-1]], side="right") - 1
        rows, posteriors = exons.tolist(), self.exons[members].tolist()
        columns, transcripts = list(map(tuple, contigs.columns[members].tolist())), []
        for (first, last), number, offset, posterior in zip(
            pairwise(borders.tolist()),
            contigs.numbers[place].tolist(),
            contigs.offsets[place].tolist(),
            whole.tolist(),
            strict=True,
        ):
            transcript = make_transcript(rows[first:last], contig_names[number], -offset)
            transcript.posterior, transcript.cds_posteriors = posterior, posteriors[first:last]
            transcript.intron_posteriors, transcript.cds_columns = introns[first + 1 : last], columns[first:last]
            transcripts.append(transcript)
        return transcripts

    def _outer_shares(self, members: np.ndarray, borders: np.ndarray) -> np.ndarray:
        """For each chain, the probability that paths through it have no further exon at an end that is partial."""
        graph, edges, layout = self.graph, self.graph.graph, self.graph.layout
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
