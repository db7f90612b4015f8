"""The genes behind the report's pictures, as compressed columns.

A locus is an ortholog group, or a gene that has none.
"""

import base64
import gzip
import json
import logging
from typing import Any

import numpy as np

from cgp_mpi.core.intervals import owners
from cgp_mpi.results.columns import Table, take, texts_of
from cgp_mpi.results.gene_set import GeneSet
from cgp_mpi.results.layout import NONE
from cgp_mpi.results.reader import Results
from cgp_mpi.results.selection import Selection, select, thousandths

log = logging.getLogger(__name__)

PAGE_BUDGET = 24_000_000  # bytes of the page that loci are meant to take
PAGE_LIMIT = 28_000_000  # and may take
# What each usually takes of that, after compression and base64.
BYTES_PER_TRANSCRIPT, BYTES_PER_CDS, BYTES_PER_UTR_EXON = 24, 14, 6


def pack_loci(results: Results, selection: Selection) -> dict[str, Any]:
    """The loci that have a selected gene, whole, for as many as fit into the page."""
    groups = results.column("genes", "ortholog_group")
    locus_of_gene = np.where(groups == NONE, groups.max(initial=NONE) + 1 + np.arange(len(groups)), groups)
    wanted = np.unique(
        np.concatenate([locus_of_gene[_gene_rows(results, genes)] for genes in select(results, selection)])
    )
    everywhere = selection._replace(genomes=(), intervals=())
    sizes = np.zeros(locus_of_gene.max(initial=0) + 1, np.int64)
    for gene_set in select(results, everywhere):
        np.add.at(sizes, locus_of_gene[_gene_rows(results, gene_set)][gene_set.transcripts["gene"]], _sizes(gene_set))
    shown = wanted[np.cumsum(sizes[wanted]) <= PAGE_BUDGET]
    while True:
        columns = _pack_genes(results, everywhere, np.isin(locus_of_gene, shown))
        size = sum(len(column["gzip"]) for column in columns.values())
        if size <= PAGE_LIMIT:
            break
        shown = shown[: len(shown) * PAGE_BUDGET // size]  # long names took more than was expected
    if len(shown) < len(wanted):
        log.warning("The page has room for %d of %d loci; choose others with --interval", len(shown), len(wanted))
    return {"omitted": len(wanted) - len(shown), "columns": columns}


def _pack_genes(results: Results, selection: Selection, is_shown: np.ndarray) -> dict[str, dict[str, str]]:
    parts = [
        _columns(results, genes.select(is_shown[_gene_rows(results, genes)][genes.transcripts["gene"]]))
        for genes in select(results, selection)
    ]
    columns = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    events = results.table("exon_events")
    events = take(events, np.isin(events["family"], columns["cds_family"]))
    columns |= {f"event_{name}": events[name] for name in ("family", "node", "gain", "certain")}
    return {name: _pack(column) for name, column in columns.items()}


def _gene_rows(results: Results, gene_set: GeneSet) -> np.ndarray:
    return results.rows("genes", gene_set.genome).start + gene_set.genes["row"]


def _exons_with_utrs(transcripts: Table) -> np.ndarray:
    """How many exons each transcript has, or 0 where they only repeat its CDS."""
    longer = (transcripts["start"] < transcripts["cds_start"]) | (transcripts["end"] > transcripts["cds_end"])
    return transcripts["exon_count"] * longer


def _sizes(gene_set: GeneSet) -> np.ndarray:
    transcripts = gene_set.transcripts
    spans = BYTES_PER_CDS * transcripts["cds_count"] + BYTES_PER_UTR_EXON * _exons_with_utrs(transcripts)
    return BYTES_PER_TRANSCRIPT + spans


def _columns(results: Results, gene_set: GeneSet) -> Table:
    """What static/loci.js reads. Spans are given from their transcript's start."""
    genes, transcripts, cds = gene_set.genes, gene_set.transcripts, gene_set.cds
    exon_counts = _exons_with_utrs(transcripts)
    exons = take(gene_set.exons, exon_counts[owners(transcripts["exon_count"])] > 0)
    return {
        "gene_genome": np.full(len(genes["id"]), results.number_of(gene_set.genome), np.int32),
        "gene_contig": gene_set.contigs["name"][genes["contig"]],
        **{
            f"gene_{name}": genes[name]
            for name in ("id", "strand", "trusted", "source", "lift_status", "ortholog_group", "transcript_count")
        },
        **{f"transcript_{name}": transcripts[name] for name in ("id", "has_start", "has_stop", "cds_count")},
        "transcript_start": transcripts["start"].astype(np.float64),
        "transcript_length": (transcripts["end"] - transcripts["start"]).astype(np.int32),
        "transcript_posterior": thousandths(transcripts["posterior"]),
        "transcript_exon_count": exon_counts,
        **_spans("cds", cds, transcripts),
        **_spans("exon", exons, transcripts),
        "cds_posterior": thousandths(cds["posterior"]),
        "cds_intron_posterior": thousandths(cds["intron_posterior"]),
        "cds_family": cds["family"],
    }


def _spans(name: str, spans: Table, transcripts: Table) -> Table:
    return {
        f"{name}_offset": (spans["start"] - transcripts["start"][spans["transcript"]]).astype(np.int32),
        f"{name}_length": (spans["end"] - spans["start"]).astype(np.int32),
    }


def _pack(column: np.ndarray) -> dict[str, str]:
    is_text = column.dtype.kind == "S"
    content = json.dumps(texts_of(column)).encode() if is_text else column.tobytes()
    packed = gzip.compress(content, compresslevel=4, mtime=0)
    return {"type": "text" if is_text else column.dtype.name, "gzip": base64.b64encode(packed).decode()}
