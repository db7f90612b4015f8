"""Stitching: the genes of whole contigs, decoded from the exons that their regions handed on."""

from collections.abc import Sequence

import numpy as np

from cgp_mpi.core.genes import Gene
from cgp_mpi.prediction.isoforms import choose_isoforms
from cgp_mpi.prediction.layer import Decoded
from cgp_mpi.prediction.overlaps import decode_strands
from cgp_mpi.prediction.posteriors import Posteriors
from cgp_mpi.prediction.tables import join_tables
from cgp_mpi.prediction.task import Predictor


def decode_genes(tables: dict[str, np.ndarray], contig_names: Sequence[str], predictor: Predictor) -> list[Gene]:
    """Genes sorted by contig and start, from the rows of one genome's whole contigs."""
    if not len(tables["exons"]):
        return []
    contigs = join_tables(tables)
    numbers = {contig_names[number]: number for number in contigs.numbers.tolist()}
    genes = [
        gene for layers in decode_strands(contigs, predictor) for gene in _strand_genes(layers, contig_names, predictor)
    ]
    return sorted(genes, key=lambda gene: (numbers[gene.transcripts[0].contig], gene.transcripts[0].cds[0]))


def _strand_genes(layers: list[Decoded], contig_names: Sequence[str], predictor: Predictor) -> list[Gene]:
    genes, solved = [], [(Posteriors(layer, predictor.settings.temperature), best) for layer, best, _ in layers]
    for posteriors, best in solved:
        pairs = zip(posteriors.transcripts(best, contig_names), posteriors.of_genes(best), strict=True)
        genes += [Gene([transcript], posterior) for transcript, posterior in pairs]
    filters = predictor.settings.isoform_filters()
    if genes and filters.max_overlapping > 1:
        for posteriors, owners, chains in choose_isoforms(solved, filters, predictor.seed):
            for owner, transcript in zip(owners, posteriors.transcripts(chains, contig_names), strict=True):
                genes[owner].transcripts.append(transcript)
    return genes
