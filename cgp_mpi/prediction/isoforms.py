"""Alternative transcripts: those that evidence shows, and the likely ones among sampled paths."""

import zlib
from collections.abc import Iterable, Iterator

import numpy as np

from cgp_mpi.core.genes import Span
from cgp_mpi.crf.paths import UNREACHABLE, best_exons, edge_regrets, sample_exons
from cgp_mpi.prediction.layer import Chain, Layer, chain_introns, join_chains, span_keys
from cgp_mpi.prediction.posteriors import Posteriors
from cgp_mpi.prediction.settings import IsoformFilters
from cgp_mpi.prediction.territories import NO_GENE, Territories

SAMPLES = 200  # paths drawn from each layer
LEAST_BONUS = 2.5  # nats: an intron with a lower bonus from evidence asks for no isoform
NUDGE = 0.01  # nats by which the best path through such an intron is made the best of all
TRIES = 2  # such introns that are tried in a gene, for each transcript that it may have


def choose_isoforms(
    layers: list[tuple[Posteriors, list[Chain]]], filters: IsoformFilters, seed: int
) -> Iterator[tuple[Posteriors, list[int], list[Chain]]]:
    """For each layer of a strand, outer first, given with its best chains: its isoforms and their genes' numbers.

    Genes are numbered by their best chains, through all layers.
    """
    territories = Territories(layers[0][0].layer.exons, filters.max_overlapping)
    numbers = [territories.found_genes(_spans(posteriors.layer, best)) for posteriors, best in layers]
    for (posteriors, best), genes in zip(layers, numbers, strict=True):
        proposed = _propose(posteriors, best, filters, seed)
        owners = [territories.admit(cds, genes) for cds in _spans(posteriors.layer, proposed)]
        rows = [row for row, owner in enumerate(owners) if owner != NO_GENE]
        yield posteriors, [owners[row] for row in rows], [proposed[row] for row in rows]


def _spans(layer: Layer, chains: list[Chain]) -> Iterator[list[Span]]:
    spans = layer.exons[["start", "end"]].tolist()
    return ([spans[row] for row in chain.tolist()] for chain in chains)


def _propose(posteriors: Posteriors, best: list[Chain], filters: IsoformFilters, seed: int) -> list[Chain]:
    """Distinct transcripts other than the `best`, in order of priority: those that evidence shows come first."""
    layer = posteriors.layer
    random = np.random.default_rng([seed, zlib.crc32(layer.exons["start"].tobytes())])
    paths = (sample_exons(layer.graph, posteriors.passed, random) for _ in range(SAMPLES))
    sampled = _distinct(chain for path in paths for chain in layer.chains(path))
    shown = _shown_by_evidence(layer, best, TRIES * filters.max_overlapping)
    return _distinct([*best, *shown, *_likely(posteriors, sampled, filters)])[len(best) :]


def _distinct(chains: Iterable[Chain]) -> list[Chain]:
    """In order of first appearance. They are copies, which let go of the paths that they were cut from."""
    return [np.frombuffer(each, np.int32) for each in dict.fromkeys(chain.tobytes() for chain in chains)]


def _likely(posteriors: Posteriors, chains: list[Chain], filters: IsoformFilters) -> list[Chain]:
    """Those whose exons and introns pass both thresholds, likeliest first."""
    members, borders = join_chains(chains)
    exons, introns, whole = posteriors.of_chains(members, borders)
    lowest = np.minimum.reduceat(np.minimum(exons, introns), borders[:-1])
    mean = np.exp(np.add.reduceat(np.log(exons) + np.log(introns), borders[:-1]) / (2 * np.diff(borders) - 1))
    rows = np.flatnonzero((lowest >= filters.min_posterior) & (mean >= filters.min_mean_posterior))
    return [chains[row] for row in rows[np.argsort(-whole[rows], kind="stable")]]


def _shown_by_evidence(layer: Layer, best: list[Chain], rounds: int) -> Iterator[Chain]:
    """The best transcript through each supported intron that the `best` lack, highest score first.

    A round raises one such intron of every gene just enough to enter the best path.
    """
    introns, layout = layer.graph.supported, layer.graph.layout
    regret = np.full(len(layer.best_items), np.inf)
    np.minimum.at(regret, layer.graph.graph.item, edge_regrets(layer.graph.graph, layer.best_items))
    regret = regret[layout.supported : layout.openings]
    waiting = np.flatnonzero((introns["score"] >= LEAST_BONUS) & (regret < UNREACHABLE))
    waiting = waiting[np.argsort(regret[waiting], kind="stable")]
    keys = span_keys(introns["start"], introns["end"])
    gene = np.searchsorted(layer.exons["end"][[chain[-1] for chain in best]], introns["start"])
    chains = best
    for _ in range(rounds):
        waiting = waiting[~np.isin(keys[waiting], span_keys(*chain_introns(layer.exons, chains).T))]
        if not len(waiting):
            return
        firsts = np.unique(gene[waiting], return_index=True)[1]
        raised, waiting, items = waiting[firsts], np.delete(waiting, firsts), layer.best_items.copy()
        items[layout.supported + raised] += regret[raised] + NUDGE
        chains = _having(layer, layer.chains(best_exons(layer.graph, items)), keys[raised])
        yield from chains


def _having(layer: Layer, chains: list[Chain], intron_keys: np.ndarray) -> list[Chain]:
    """The chains that have one of these introns."""
    owners = np.repeat(np.arange(len(chains)), [len(chain) - 1 for chain in chains])
    is_wanted = np.isin(span_keys(*chain_introns(layer.exons, chains).T), intron_keys)
    return [chains[row] for row in np.unique(owners[is_wanted])]
