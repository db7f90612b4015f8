"""The figures behind the report's panels."""

from collections import Counter
from typing import Any

import numpy as np

from cgp_mpi.results.columns import Table, take, texts_of
from cgp_mpi.results.layout import NONE
from cgp_mpi.results.reader import Results
from cgp_mpi.results.report.outliers import flag_outliers

Record = dict[str, Any]

PERCENTILES = 5, 25, 50, 75, 95
CURVE_POINTS = 200  # the convergence curves are thinned to this many iterations
WORST_REGIONS = 10


def summarize(results: Results) -> Record:
    aligned, unlifted = results.column("genomes", "aligned_bases"), results.table("unlifted")
    genomes = [
        _describe_genome(results, name, int(aligned[number]), unlifted["status"][unlifted["genome"] == number])
        for number, name in enumerate(results.genomes)
    ]
    flag_outliers(genomes)
    return {
        "file": results.path.name,
        "version": results.program_version,
        "provenance": results.provenance,
        "genomes": genomes,
        "parents": results.tree.parent.tolist(),
        "ortholog_groups": int(results.column("genes", "ortholog_group").max(initial=NONE)) + 1,
        "convergence": _describe_convergence(results.table("convergence"), results.table("traces")),
        **{table: _records(results.table(table)) for table in ("evidence", "timings", "steps")},
    }


def _records(table: Table) -> list[Record]:
    columns = [texts_of(column) if column.dtype.kind == "S" else column.tolist() for column in table.values()]
    return [dict(zip(table, row, strict=True)) for row in zip(*columns, strict=True)]


def _mean(values: np.ndarray) -> float | None:
    return float(values.mean()) if len(values) else None


def _percentiles(values: np.ndarray) -> list[float] | None:
    return np.percentile(values, PERCENTILES).tolist() if len(values) else None


def _describe_genome(results: Results, name: str, aligned_bases: int, unlifted_statuses: np.ndarray) -> Record:
    """Lengths and shares are those of representative transcripts."""
    everything = results.gene_set(name)
    gene_set = everything.select(everything.transcripts["representative"])
    genes, transcripts, cds = gene_set.genes, gene_set.transcripts, gene_set.cds
    bases = int(gene_set.contigs["length"].sum())
    has_intron = np.diff(cds["transcript"]) == 0
    support = cds["intron_support"][~np.isnan(cds["intron_support"])]
    cds_lengths = _percentiles(transcripts["cds_length"])
    return {
        "name": name,
        "bases": bases,
        "contigs": len(gene_set.contigs["length"]),
        "aligned": aligned_bases / bases if bases else None,
        "genes": len(genes["id"]),
        "transcripts": len(everything.transcripts["id"]),
        "median_cds": cds_lengths and cds_lengths[PERCENTILES.index(50)],
        "exons_per_gene": _mean(transcripts["cds_count"]),
        "partial": _mean(~(transcripts["has_start"] & transcripts["has_stop"])),
        "with_orthologs": _mean(genes["ortholog_group"] != NONE),
        "posterior": _mean(cds["posterior"][~np.isnan(cds["posterior"])]),
        "cds_lengths": cds_lengths,
        "exon_lengths": _percentiles(cds["end"] - cds["start"]),
        "intron_lengths": _percentiles((cds["start"][1:] - cds["end"][:-1])[has_intron]),
        "supported_introns": _mean(support > 0),
        "with_utrs": _mean(
            transcripts["end"] - transcripts["start"] > transcripts["cds_end"] - transcripts["cds_start"]
        ),
        "trusted": int(genes["trusted"].sum()),
        "liftover": Counter(texts_of(genes["lift_status"][genes["lift_status"] != b""]) + texts_of(unlifted_statuses)),
    }


def _describe_convergence(regions: Table, traces: Table) -> Record:
    solved = regions["iterations"] > 0
    gaps = _gaps(regions)
    inexact = np.flatnonzero(~regions["exact"])
    worst = inexact[np.argsort(-gaps[inexact], kind="stable")[:WORST_REGIONS]]
    aligned = regions["aligned_bases"]
    return {
        "regions": len(solved),
        "solved_jointly": int(solved.sum()),
        "exact": int((regions["exact"] & solved).sum()),
        "exact_bases": float(aligned[regions["exact"]].sum() / aligned.sum()) if aligned.any() else None,
        "worst": _records(
            take({"region": np.arange(len(gaps)), "gap": gaps, "iterations": regions["iterations"]}, worst)
        ),
        "curve": _records(_curve(regions, traces)) if len(traces["region"]) else [],
    }


def _gaps(table: Table) -> np.ndarray:
    return np.nan_to_num(table["dual"] - table["primal"], posinf=0).clip(0)


def _curve(regions: Table, traces: Table) -> Table:
    """By iteration: the gap summed over regions, and the share of regions that have ended with a proof.

    A region that has ended keeps its final gap.
    """
    region = traces["region"]
    iteration = np.arange(len(region)) - np.searchsorted(region, region)
    final_gaps, lengths = _gaps(regions), np.bincount(region, minlength=len(regions["exact"]))
    gap = np.bincount(iteration, _gaps(traces) - final_gaps[region]) + final_gaps.sum()
    traced = lengths > 0
    exact = np.bincount(lengths[traced] - 1, regions["exact"][traced]).cumsum() / traced.sum()
    curve = {"iteration": np.arange(1, len(gap) + 1), "gap": gap.clip(0), "exact": exact}
    return take(curve, np.unique(np.rint(np.geomspace(1, len(gap), CURVE_POINTS)).astype(int)) - 1)
