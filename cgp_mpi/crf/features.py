"""What the networks see of a table of exons: a row for each exon, and one for each distinct site."""

from typing import NamedTuple

import numpy as np

from cgp_mpi.core.dna import GeneticCode
from cgp_mpi.crf.exon_features import EXON_FEATURES, describe_exons
from cgp_mpi.crf.parameters import ACCEPTOR, DONOR, SITE_KINDS, START, STOP, Motifs, WordOdds
from cgp_mpi.crf.site_features import SITE_FEATURES, describe_sites
from cgp_mpi.crf.strand import Strand, on_strand

POSITION_BITS = 40


class Features(NamedTuple):
    exons: np.ndarray  # float32[exons, EXON_FEATURES]
    sites: tuple[np.ndarray, ...]  # by kind: float32[sites, SITE_FEATURES]
    site_rows: np.ndarray  # int64[exons, 2]: of the 5' and 3' site, counting through the kinds in order


def describe(
    strands: tuple[Strand, Strand],
    motifs: Motifs,
    odds: WordOdds,
    code: GeneticCode,
    exons: np.ndarray,
    terms: np.ndarray,
) -> Features:
    reverse = exons["reverse"]
    kinds = np.stack([np.where(exons["has_start"], START, ACCEPTOR), np.where(exons["has_stop"], STOP, DONOR)], axis=1)
    ends = np.stack(
        [np.where(reverse, exons["end"], exons["start"]), np.where(reverse, exons["start"], exons["end"])], axis=1
    )
    keys, rows = np.unique((2 * kinds + reverse[:, None]) << POSITION_BITS | ends, return_inverse=True)
    sites = np.zeros((len(keys), SITE_FEATURES), np.float32)
    borders = np.searchsorted(keys, np.arange(2 * SITE_KINDS + 1) << POSITION_BITS)
    for group in range(2 * SITE_KINDS):
        part, strand = slice(borders[group], borders[group + 1]), strands[group % 2]
        describe_sites(
            strand, motifs, odds.zones, group // 2, on_strand(strand, keys[part] % (1 << POSITION_BITS)), sites[part]
        )

    described = np.zeros((len(exons), EXON_FEATURES), np.float32)
    for strand, opposite in (strands, strands[::-1]):
        describe_exons(strand, opposite, odds.repeats, code, exons, terms, described)
    return Features(described, tuple(np.split(sites, borders[2:-1:2])), rows.reshape(-1, 2))
