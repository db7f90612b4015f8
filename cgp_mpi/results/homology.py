"""Ortholog groups, exon families and their gains and losses, worked out a few clusters of genes at a time.

A cluster is a connected set of genes whose coding exons cover common alignment columns. No group or family reaches
beyond one, so the result is the same however clusters are put together. Until all are done, a row of /genes or /cds is
known by its key, and a group or family by the key of its first member, its leader.
"""

import numpy as np

from cgp_mpi.core.intervals import expand_ranges, first_rows, owners, runs
from cgp_mpi.core.tree import Tree
from cgp_mpi.results.columns import Table, take
from cgp_mpi.results.gain_loss import Carriers, GenomesAt, connect, covered_stretches, exon_events, exon_families
from cgp_mpi.results.layout import NONE
from cgp_mpi.results.orthologs import ExonEnds, aligned_ends, ortholog_groups
from cgp_mpi.results.tables import Columns, typed_columns

ROW_BITS = 32  # a key is (batch << ROW_BITS) + the row in that batch
_ROW_MASK = (1 << ROW_BITS) - 1
LABELS = {"genes": "ortholog_group", "cds": "family"}  # the column that each table gets

Relations = dict[str, Table]  # genes, cds and exon_events, each sorted by its column `key`


def aligned_exons(columns: Columns, batch: int, genome: int) -> Table:
    """What matters of a batch's coding exons, for those with an aligned end."""
    transcript_counts = columns["genes/transcript_count"]
    gene = np.repeat(owners(transcript_counts), columns["transcripts/cds_count"])
    complete = columns["transcripts/has_start"] & columns["transcripts/has_stop"]
    exons = {
        "key": (batch << ROW_BITS) + np.arange(len(gene)),
        "gene": (batch << ROW_BITS) + gene,
        "genome": np.full(len(gene), genome, np.int32),
        "strand": columns["genes/strand"][gene],
        "partial": ~complete[first_rows(transcript_counts)][gene],
        "length": columns["cds/end"] - columns["cds/start"],
        "start_column": columns["cds/start_column"],
        "end_column": columns["cds/end_column"],
    }
    return take(exons, np.flatnonzero((exons["start_column"] != NONE) | (exons["end_column"] != NONE)))


def split_by_columns(exons: Table, width: int) -> dict[int, Table]:
    """For each range of `width` columns, the genes that may cover one of them; `crosses` marks those in several."""
    firsts, sizes = runs(exons["gene"])
    ends = _ends(exons)
    column, reach = ends.column >> 1, exons["length"][ends.exon]
    lowest = np.maximum(column - reach, 0) // width
    counts = (column + reach) // width + 1 - lowest
    pairs = np.sort(expand_ranges(lowest, counts) * len(firsts) + np.repeat(owners(sizes)[ends.exon], counts))
    ranges, genes = np.divmod(pairs[runs(pairs)[0]], len(firsts))
    exons = exons | {"crosses": np.repeat(np.bincount(genes) > 1, sizes)}
    members = {int(ranges[first]): genes[first : first + count] for first, count in zip(*runs(ranges), strict=True)}
    return {number: take(exons, expand_ranges(firsts[each], sizes[each])) for number, each in members.items()}


def find_clusters(exons: Table) -> np.ndarray:
    """A number for the cluster of each exon, as far as these exons show it."""
    ends, sizes = _ends(exons), runs(exons["gene"])[1]
    gene, stretch = owners(sizes), len(sizes) + covered_stretches(ends, exons["length"][ends.exon])
    return connect(gene[ends.exon], stretch, int(stretch.max()) + 1)[gene]


def relate(exons: Table, tree: Tree, genomes_at: GenomesAt) -> Relations:
    """The leaders and the events of whole clusters, whose exons come in any order and may be repeated."""
    exons = take(exons, np.unique(exons["key"], return_index=True)[1])
    firsts, sizes = runs(exons["gene"])
    ends, gene_of_exon, genome_of_gene = _ends(exons), owners(sizes), exons["genome"][firsts]
    groups = ortholog_groups(ends, gene_of_exon, genome_of_gene)
    families = exon_families(ends, exons["length"])
    carriers = Carriers(gene_of_exon, genome_of_gene, groups, exons["partial"][firsts])
    exon, node, gain, certain = exon_events(ends, families, carriers, tree, genomes_at)
    return {
        "genes": _with_leaders(exons["gene"][firsts], groups),
        "cds": _with_leaders(exons["key"], families),
        "exon_events": {"key": exons["key"][exon], "node": node, "gain": gain, "certain": certain},
    }


def leaders_of(relations: Relations) -> Table:
    """The leaders of the groups and of the families, by the table that they are rows of."""
    return {name: relations[name]["key"][relations[name]["key"] == relations[name]["leader"]] for name in LABELS}


def homology_columns(columns: Columns, relations: Relations | None, leaders: Table, first_cds_row: int) -> Columns:
    """The columns that a batch gains from its rows of the relations. `leaders` are those of the clade, sorted."""
    labels = {name: np.full(len(columns[path]), NONE) for name, path in (("genes", "genes/id"), ("cds", "cds/end"))}
    added: Columns = {}
    if relations:
        for name, numbers in labels.items():
            numbers[relations[name]["key"] & _ROW_MASK] = np.searchsorted(leaders[name], relations[name]["leader"])
        events = take(relations["exon_events"], np.argsort(relations["exon_events"]["key"], kind="stable"))
        rows = events.pop("key") & _ROW_MASK
        added = typed_columns("exon_events", family=labels["cds"][rows], cds_row=first_cds_row + rows, **events)
    for name, numbers in labels.items():
        added |= typed_columns(name, **{LABELS[name]: numbers})
    return added


def _ends(exons: Table) -> ExonEnds:
    return aligned_ends(exons["start_column"], exons["end_column"], exons["strand"])


def _with_leaders(keys: np.ndarray, labels: np.ndarray) -> Table:
    """The rows that have a label, given labels that are numbered in order of appearance."""
    keys, labels = keys[labels != NONE], labels[labels != NONE]
    return {"key": keys, "leader": keys[runs(np.maximum.accumulate(labels))[0]][labels]}
