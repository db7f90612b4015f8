"""Genes that overlap, which one path cannot hold: decoding in layers.

The best path over both strands comes first. Then each strand is decoded alone. It pays for running
into that path's genes on the other strand, and may nest those on its own (see prediction.nesting).
"""

from collections.abc import Iterator

import numpy as np

from cgp_mpi.crf.exons import exon_lengths
from cgp_mpi.crf.graph import stretch_numbers
from cgp_mpi.prediction.layer import Decoded, decode_layer, join_chains, make_layer
from cgp_mpi.prediction.nesting import NESTING_COST, as_guests, decode_nested, hosting_introns
from cgp_mpi.prediction.tables import Contigs
from cgp_mpi.prediction.task import Predictor

ANTISENSE_COST = 0.05  # nats for each base that codes on both strands; the reverse of a CDS often looks coding too


def decode_strands(contigs: Contigs, predictor: Predictor) -> Iterator[list[Decoded]]:
    """For each strand, the layers that have genes: the outer one, then that inside its introns."""
    both = decode_layer(make_layer(contigs, predictor.model.genes.final_introns, predictor))
    exons, guests = both.layer.exons, as_guests(both, NESTING_COST)
    coding, introns = (
        exons.take(join_chains(both.chains)[0]),
        np.append(contigs.supported, hosting_introns(both, guests)),
    )
    for reverse in (False, True):
        strand = contigs.take(np.flatnonzero(exons["reverse"] == reverse))
        strand = strand._replace(supported=introns[introns["reverse"] == reverse])
        strand = _charge_overlaps(strand, coding[coding["reverse"] != reverse], guests[guests["reverse"] != reverse])
        yield [each for each in decode_nested(strand, guests[guests["reverse"] == reverse], predictor) if each.chains]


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
