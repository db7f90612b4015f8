"""Ortholog groups, from the exon ends that genes share in the alignment.

An anchor is an aligned 5' or 3' end of a coding exon that several genes have. Each gene starts with
the label of its most widely shared anchor; then anchors take the commonest label among their genes,
and genes the commonest among their anchors. A fused gene is outvoted at the anchors of one of its
halves, so it joins one group and does not chain two, as it would in connected components.
"""

from typing import NamedTuple

import numpy as np

from cgp_mpi.core.intervals import owners, runs
from cgp_mpi.results.layout import NONE

VOTING_ROUNDS = 2


class ExonEnds(NamedTuple):
    """The aligned ends of all coding exons, in the order of the exons."""

    exon: np.ndarray  # row in /cds
    column: np.ndarray  # as in Transcript.cds_columns: 2 * column + (1 if the transcript runs against the columns)
    is_3_prime: np.ndarray


def aligned_ends(start_columns: np.ndarray, end_columns: np.ndarray, strands: np.ndarray) -> ExonEnds:
    columns = np.stack([start_columns, end_columns], axis=1).ravel()
    aligned = np.flatnonzero(columns != NONE)
    exons = aligned >> 1
    return ExonEnds(exons, columns[aligned], (aligned & 1 == 1) == (strands[exons] > 0))


def ortholog_groups(ends: ExonEnds, gene_of_exon: np.ndarray, genome_of_gene: np.ndarray) -> np.ndarray:
    """The group of each gene, numbered from 0 in order of appearance; NONE without a relative in another genome."""
    groups = np.full(len(genome_of_gene), NONE, np.int32)
    genes, anchors = _memberships(ends, gene_of_exon, len(genome_of_gene))
    if len(genes) == 0:
        return groups
    firsts, sizes = runs(genes)
    members, genes = genes[firsts], owners(sizes)
    labels = np.minimum.reduceat(anchors, firsts)
    for _ in range(VOTING_ROUNDS):
        labels = _commonest(genes, _commonest(anchors, labels[genes])[anchors])

    _, first_member, label_of_member = np.unique(labels, return_index=True, return_inverse=True)
    leader = first_member[label_of_member]
    leads_group = np.zeros(len(members), bool)
    leads_group[leader[genome_of_gene[members] != genome_of_gene[members[leader]]]] = True
    groups[members] = np.where(leads_group[leader], np.cumsum(leads_group)[leader] - 1, NONE)
    return groups


def group_name(group: int) -> str:
    return f"OG{group + 1}"


def _memberships(ends: ExonEnds, gene_of_exon: np.ndarray, gene_count: int) -> tuple[np.ndarray, np.ndarray]:
    """Distinct (gene, anchor) pairs, sorted. Anchors are numbered from the most widely shared one down."""
    pairs = np.sort((2 * ends.column + ends.is_3_prime) * gene_count + gene_of_exon[ends.exon])
    sites, genes = np.divmod(pairs[runs(pairs)[0]], gene_count)
    sizes = runs(sites)[1]
    rank = np.empty(len(sizes), np.int64)
    rank[np.argsort(-sizes, kind="stable")] = np.arange(len(sizes))
    pairs = (genes * len(sizes) + np.repeat(rank, sizes))[np.repeat(sizes > 1, sizes)]
    return np.divmod(np.sort(pairs), len(sizes))


def _commonest(voters: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """For each voter (numbered from 0 without gaps) its commonest label; the lowest wins a tie."""
    limit = int(labels.max()) + 1
    pairs = np.sort(voters * limit + labels)
    firsts, votes = runs(pairs)
    voters, labels = np.divmod(pairs[firsts], limit)
    return np.minimum.reduceat(labels - votes * limit, runs(voters)[0]) % limit
