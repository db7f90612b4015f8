"""Choosing the rates and weights of gain and loss, by how well every genome then matches the annotated one."""

from itertools import product

import numpy as np

from cgp_mpi.comparative.homology import end_anchors
from cgp_mpi.comparative.parameters import Coupling
from cgp_mpi.core.region import Region
from cgp_mpi.crf.exons import EXON
from cgp_mpi.crf.strand import make_piece
from cgp_mpi.prediction.candidates import find_candidates
from cgp_mpi.prediction.genes import decode_genes
from cgp_mpi.prediction.region import resolve_region
from cgp_mpi.prediction.task import Predictor
from cgp_mpi.training.examples import ContigGenes, label_piece

BROKEN_COST = 0.1  # nats; little, because the tuple network has seen what is broken
RATES = [(0.3, 0.3), (0.1, 1.0)]
WEIGHTS = [(0.2, 0.1), (0.4, 0.05), (0.4, 0.2)]  # with more, a few broken assemblies pull exons out of a good one
PRESENCES = [0.5, 1.0, 1.5]
COUPLINGS = [
    Coupling(*rates, *weights, BROKEN_COST, presence) for rates, weights, presence in product(RATES, WEIGHTS, PRESENCES)
]


def try_couplings(region: Region, predictor: Predictor, genome: int, known: dict[int, ContigGenes]) -> np.ndarray:
    """For each of COUPLINGS, twice the right exons, and the judged ones plus the known ones.

    Their ratio is an exon F1, in which `genome` weighs as much as all others together.
    An exon is judged if both its ends are aligned to known sequence of `genome`,
    and right if a known exon has the same columns. `known` is by contig number.
    """
    true_pairs, judged_columns = _known_columns(region, genome, known)
    candidates, totals = find_candidates(region, predictor), np.zeros((len(COUPLINGS), 2))
    genomes, names = (
        np.unique(region.segments["genome"]),
        [str(each) for each in range(region.segments["contig"].max() + 1)],
    )
    for total, coupling in zip(totals, COUPLINGS, strict=True):
        model = predictor.model._replace(comparative=predictor.model.comparative._replace(coupling=coupling))
        trial = predictor._replace(model=model)
        tables = resolve_region(candidates, trial).tables
        for each in genomes:
            genes = decode_genes({name: rows[rows["genome"] == each] for name, rows in tables.items()}, names, trial)
            pairs = (
                np.array([pair for gene in genes for pair in gene.transcripts[0].cds_columns], int).reshape(-1, 2) >> 1
            )
            pairs = np.sort(pairs[np.isin(pairs, judged_columns).all(axis=1)], axis=1)
            right, weight = (
                sum(tuple(pair) in true_pairs for pair in pairs.tolist()),
                len(genomes) - 1 if each == genome else 1,
            )
            total += weight * 2 * right, weight * (len(pairs) + len(true_pairs))
    return totals


def _known_columns(region: Region, genome: int, known: dict[int, ContigGenes]) -> tuple[set[tuple], np.ndarray]:
    """In the whole alignment's columns: the ends of the known exons, and all known sequence."""
    assert region.alignment
    exons, is_known = [np.empty(0, EXON)], np.zeros(len(region.sequence), bool)
    for segment in region.segments[region.segments["genome"] == genome]:
        if genes := known.get(segment["contig"]):
            shift = int(segment["offset"] - segment["start"])
            low, high = segment["owned_start"] + shift, segment["owned_end"] + shift
            example = label_piece(make_piece(region.sequence[low:high], low), genes, shift)
            exons.append(example.exons)
            bases = np.arange(low, high)
            is_known[low:high] = ~example.unknown.overlap(bases, bases + 1)
    anchors, columns = end_anchors(region, np.concatenate(exons, dtype=EXON)), region.alignment.clade_column >> 1
    pairs = np.sort(columns[anchors[anchors.min(axis=1) >= 0] >> 1], axis=1)
    return set(map(tuple, pairs.tolist())), np.unique(
        columns[region.alignment.column[is_known & (region.alignment.column >= 0)]]
    )
