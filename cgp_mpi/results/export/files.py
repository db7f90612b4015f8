"""Writing the chosen exports into a folder."""

import os
import tempfile
from collections.abc import Collection
from pathlib import Path

from cgp_mpi.core.errors import InputError
from cgp_mpi.results.export.fasta import format_fasta
from cgp_mpi.results.export.gff3 import format_gff3, write_indexed
from cgp_mpi.results.export.gtf import format_gtf
from cgp_mpi.results.export.tsv import exon_event_rows, liftover_rows, ortholog_rows, write_rows
from cgp_mpi.results.gene_set import GeneSet
from cgp_mpi.results.identifiers import safe_names
from cgp_mpi.results.reader import Results
from cgp_mpi.results.selection import Selection, select


def export(results: Results, folder: Path, selection: Selection, extras: Collection[str] = ()) -> list[Path]:
    """Write GFF3 and the `extras` (gtf, proteins, cds, indexed, orthologs, gain_loss, liftover).

    Files appear in `folder` only once all of them are whole. Returns their paths.
    """
    if any(each.is_file() for each in (folder, *folder.parents)):
        raise InputError(f"{folder}: a file is in the way of this folder; choose another")
    gene_sets = select(results, selection)
    stems = dict(zip(results.genomes, safe_names(results.genomes, r"[/\x00-\x1f]"), strict=True))
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=folder) as name:
        staging = Path(name)
        for gene_set in gene_sets:
            _export_genome(results, gene_set, staging, stems[gene_set.genome], extras)
        tables = {
            "orthologs": ortholog_rows(select(results, selection)),
            "gain_loss": exon_event_rows(results, select(results, selection)),
            "liftover": liftover_rows(results, select(results, selection)),
        }
        for table in tables.keys() & extras:
            with open(staging / f"{table}.tsv", "w", encoding="utf-8", newline="") as file:
                write_rows(file, tables[table])
        names = sorted(os.listdir(staging))
        return [(staging / name).replace(folder / name) for name in names]


def _export_genome(results: Results, gene_set: GeneSet, folder: Path, stem: str, extras: Collection[str]) -> None:
    gff3 = format_gff3(gene_set)
    (folder / f"{stem}.gff3").write_bytes("".join([gff3.header, *gff3.lines]).encode())
    if "indexed" in extras:
        write_indexed(gff3, folder / f"{stem}.gff3.gz", gene_set.contigs["length"].max(initial=0))
    if "gtf" in extras:
        (folder / f"{stem}.gtf").write_bytes(format_gtf(gene_set).encode())
    if "proteins" in extras:
        (folder / f"{stem}.proteins.fa").write_bytes(format_fasta(gene_set, results.proteins(gene_set)))
    if "cds" in extras:
        (folder / f"{stem}.cds.fa").write_bytes(format_fasta(gene_set, results.coding_sequences(gene_set)))
