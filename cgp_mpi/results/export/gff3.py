"""GFF3, plain or bgzipped and indexed."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from cgp_mpi.core.intervals import first_rows
from cgp_mpi.results.columns import texts_of
from cgp_mpi.results.export.features import (
    GENE,
    MRNA,
    exon_features,
    format_lines,
    gene_features,
    in_transcript_order,
    percent_encode,
)
from cgp_mpi.results.gene_set import GeneSet
from cgp_mpi.results.layout import NONE
from cgp_mpi.results.orthologs import group_name

TABIX_LIMIT = 1 << 29  # bases; a longer contig needs a CSI index

_KIND_NAMES = "gene", "mRNA", "exon", "CDS", "five_prime_UTR", "three_prime_UTR"
_RESERVED_IN_ATTRIBUTES = "%;=&,"
_RESERVED_IN_CONTIGS = "% "
_PARTIAL = ";partial=true"
_MISSING_ENDS = np.array(
    [
        "",
        f"{_PARTIAL};missing=start_codon",
        f"{_PARTIAL};missing=stop_codon",
        f"{_PARTIAL};missing=start_codon,stop_codon",
    ]
)


class Gff3(NamedTuple):
    header: str
    lines: list[str]  # gene after gene
    contigs: np.ndarray  # of each line
    starts: np.ndarray


def format_gff3(gene_set: GeneSet) -> Gff3:
    names = percent_encode(texts_of(gene_set.contigs["name"]), _RESERVED_IN_CONTIGS)
    names = [f"%{ord(name[0]):X}{name[1:]}" if name.startswith(("#", ">")) else name for name in names]
    regions = [
        f"##sequence-region {names[contig]} 1 {gene_set.contigs['length'][contig]}\n"
        for contig in dict.fromkeys(gene_set.genes["contig"].tolist())
    ]
    features = in_transcript_order(gene_features(gene_set) + exon_features(gene_set))
    gene_ids, transcript_ids = _escaped(gene_set.genes["id"]), _escaped(gene_set.transcripts["id"])
    attributes = np.array([f"Parent={name}" for name in transcript_ids], object)[features["transcript"]]
    attributes[features["kind"] == GENE] = _gene_attributes(gene_set, gene_ids)
    attributes[features["kind"] == MRNA] = _transcript_attributes(gene_set, gene_ids, transcript_ids)
    lines = format_lines(gene_set, features, names, _KIND_NAMES, attributes)
    contigs = gene_set.transcripts["contig"][features["transcript"]]
    return Gff3("".join(["##gff-version 3\n", *regions]), lines, contigs, features["start"])


def write_indexed(gff3: Gff3, path: Path, longest_contig: int) -> None:
    """Write the lines by position to `path`, which ends in .gz, with a tabix or CSI index beside it."""
    import pysam

    order = np.lexsort((gff3.starts, gff3.contigs))
    with pysam.BGZFile(str(path), "wb", None) as file:
        file.write("".join([gff3.header, *np.array(gff3.lines, object)[order].tolist()]).encode())
    pysam.tabix_index(str(path), preset="gff", csi=longest_contig >= TABIX_LIMIT)


def _escaped(column: np.ndarray) -> list[str]:
    return percent_encode(texts_of(column), _RESERVED_IN_ATTRIBUTES)


def _gene_attributes(gene_set: GeneSet, gene_ids: list[str]) -> list[str]:
    genes, transcripts = gene_set.genes, gene_set.transcripts
    complete = (transcripts["has_start"] & transcripts["has_stop"])[first_rows(genes["transcript_count"])]
    return [
        f"ID={name}"
        + (f";ortholog_group={group_name(group)}" if group != NONE else "")
        + ("" if is_complete else _PARTIAL)
        + (";trusted=true" if trusted else "")
        + (f";source_gene={source}" if source else "")
        + (f";lift_status={status}" if status else "")
        for name, group, is_complete, trusted, source, status in zip(
            gene_ids,
            genes["ortholog_group"].tolist(),
            complete.tolist(),
            genes["trusted"].tolist(),
            _escaped(genes["source"]),
            _escaped(genes["lift_status"]),
            strict=True,
        )
    ]


def _transcript_attributes(gene_set: GeneSet, gene_ids: list[str], transcript_ids: list[str]) -> list[str]:
    transcripts = gene_set.transcripts
    flags = _MISSING_ENDS.astype(object)[~transcripts["has_start"] + 2 * ~transcripts["has_stop"]]
    return [
        f"ID={name};Parent={gene_ids[gene]}{flag}"
        for name, gene, flag in zip(transcript_ids, transcripts["gene"].tolist(), flags.tolist(), strict=True)
    ]
