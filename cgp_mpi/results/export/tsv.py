"""The tables of ortholog groups, exon gains and losses, and liftover."""

import csv
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TextIO

import numpy as np

from cgp_mpi.core.tree import Tree
from cgp_mpi.results.columns import take, texts_of
from cgp_mpi.results.export.features import percent_encode
from cgp_mpi.results.gene_set import GeneSet
from cgp_mpi.results.layout import NONE
from cgp_mpi.results.orthologs import group_name
from cgp_mpi.results.reader import Results

Row = Sequence[Any]


def write_rows(file: TextIO, rows: Iterable[Row]) -> None:
    csv.writer(file, delimiter="\t", lineterminator="\n").writerows(rows)


def ortholog_rows(gene_sets: Iterable[GeneSet]) -> Iterator[Row]:
    """A row for each group and a column for each genome, as in OrthoFinder's Orthogroups.tsv."""
    members: dict[int, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    genomes = []
    for gene_set in gene_sets:
        genomes.append(gene_set.genome)
        names = percent_encode(texts_of(gene_set.genes["id"]), ",")
        for name, group in zip(names, gene_set.genes["ortholog_group"].tolist(), strict=True):
            if group != NONE:
                members[group][gene_set.genome].append(name)
    yield "ortholog_group", *genomes
    for group in sorted(members):
        yield group_name(group), *(", ".join(members[group].get(genome, ())) for genome in genomes)


def branch_names(tree: Tree, genomes: list[str]) -> list[str]:
    """A leaf's name, or mrca(A,B) with the first genome of each subtree."""
    children: dict[int, list[int]] = defaultdict(list)  # the first genome under each child
    for node, parent in enumerate(tree.parent.tolist()):
        children[parent].append(min(children[node], default=node))
    inner = range(len(genomes), len(tree.parent))
    return genomes + [f"mrca({','.join(genomes[leaf] for leaf in sorted(children[node]))})" for node in inner]


def exon_event_rows(results: Results, gene_sets: Iterable[GeneSet]) -> Iterator[Row]:
    """Each gain or loss in a family that the gene sets have, with the first of their exons as an example."""
    events, branches = results.table("exon_events"), branch_names(results.tree, results.genomes)
    wanted, examples = np.unique(events["family"]), {}
    for gene_set in gene_sets:
        wanted, firsts = _first_exons(gene_set.cds["family"], wanted)
        examples.update(_describe_exons(gene_set, firsts))
    yield "event", "branch", "certain", "ortholog_group", "genome", "transcript", "contig", "start", "end", "strand"
    for family, node, gain, certain in zip(
        *(events[name].tolist() for name in ("family", "node", "gain", "certain")), strict=True
    ):
        if family in examples:
            yield "gain" if gain else "loss", branches[node], "yes" if certain else "no", *examples[family]


def _first_exons(families: np.ndarray, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The wanted families that are not among `families`, and the first row of each that is."""
    found, _, firsts = np.intersect1d(wanted, families, return_indices=True)
    return np.setdiff1d(wanted, found, assume_unique=True), firsts


def _describe_exons(gene_set: GeneSet, rows: np.ndarray) -> dict[int, Row]:
    exons = take(gene_set.cds, rows)
    transcripts = take(gene_set.transcripts, exons["transcript"])
    groups = gene_set.genes["ortholog_group"][transcripts["gene"]].tolist()
    descriptions = zip(
        ["" if group == NONE else group_name(group) for group in groups],
        [gene_set.genome] * len(rows),
        texts_of(transcripts["id"]),
        texts_of(gene_set.contigs["name"][transcripts["contig"]]),
        (exons["start"] + 1).tolist(),
        exons["end"].tolist(),
        np.where(transcripts["strand"] > 0, "+", "-").tolist(),
        strict=True,
    )
    return dict(zip(exons["family"].tolist(), descriptions, strict=True))


def liftover_rows(results: Results, gene_sets: Iterable[GeneSet]) -> Iterator[Row]:
    """What became of each source gene in each target genome."""
    unlifted = results.table("unlifted")
    yield "target_genome", "source_gene", "status", "target_gene", "reason"
    for gene_set in gene_sets:
        lifted = take(gene_set.genes, gene_set.genes["source"] != b"")
        for fields in zip(
            *(texts_of(lifted[name]) for name in ("source", "lift_status", "id", "lift_changes")), strict=True
        ):
            yield gene_set.genome, *fields
        lost = take(unlifted, unlifted["genome"] == results.number_of(gene_set.genome))
        for source, status, reason in zip(
            *(texts_of(lost[name]) for name in ("source", "status", "reason")), strict=True
        ):
            yield gene_set.genome, source, status, "", reason
