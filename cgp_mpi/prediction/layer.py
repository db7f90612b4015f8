"""A layer: exons of stitched contigs that compete for one path. Genes of different layers may overlap."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from cgp_mpi.crf.decoding import long_enough, transcript_borders
from cgp_mpi.crf.graph import GeneGraph
from cgp_mpi.crf.parameters import IntronWeights
from cgp_mpi.crf.paths import forward, sample_exons
from cgp_mpi.prediction.tables import Contigs
from cgp_mpi.prediction.task import Predictor

Chain = np.ndarray  # the exons of one transcript, as ascending rows of its layer


class Layer(NamedTuple):
    contigs: Contigs
    graph: GeneGraph
    items: np.ndarray  # for posteriors and samples
    best_items: np.ndarray  # for the best path
    min_cds_length: int

    @property
    def exons(self) -> np.ndarray:
        return self.contigs.scored.exons

    def chains(self, path: np.ndarray) -> list[Chain]:
        """The transcripts of a path that are long enough to report."""
        exons = self.exons.take(path)
        borders = transcript_borders(exons, self.contigs.scored.stretches)
        keep = long_enough(exons, borders, self.min_cds_length).tolist()
        return [path[first:last] for (first, last), kept in zip(pairwise(borders.tolist()), keep, strict=True) if kept]


class Decoded(NamedTuple):
    layer: Layer
    chains: list[Chain]  # of its best path
    node_scores: np.ndarray  # of the best path to each node


def decode_layer(layer: Layer) -> Decoded:
    passed = forward(layer.graph.graph, layer.best_items, 0.0)
    return Decoded(layer, layer.chains(sample_exons(layer.graph, passed)), passed.score)


def make_layer(contigs: Contigs, introns: IntronWeights, predictor: Predictor) -> Layer:
    scored = contigs.scored
    graph = scored.graph(introns, predictor.code, contigs.supported)
    biased = scored._replace(score=contigs.best_score + predictor.model.biases.of(scored.exons))
    items, best_items = scored.items(graph, introns), biased.items(graph, introns)
    return Layer(contigs, graph, items, best_items, predictor.settings.min_cds_length)


def join_chains(chains: list[Chain]) -> tuple[np.ndarray, np.ndarray]:
    """All their exons, and the borders: chain i has those from borders[i] to borders[i + 1]."""
    return np.concatenate([np.empty(0, np.int32), *chains]), np.cumsum([0, *map(len, chains)])


def followers(borders: np.ndarray) -> np.ndarray:
    """The places, among joined chains, of the exons that have an intron to their left."""
    return np.delete(np.arange(borders[-1]), borders[:-1])


def chain_introns(exons: np.ndarray, chains: list[Chain]) -> np.ndarray:
    """The start and end of every intron of the chains."""
    members, borders = join_chains(chains)
    right = followers(borders)
    return np.stack([exons["end"][members[right - 1]], exons["start"][members[right]]], axis=1)


def span_keys(start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """One number for each span, to match spans by."""
    return start + 1j * end
