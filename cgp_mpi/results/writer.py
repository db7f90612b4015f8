"""Streaming batches of genes into results.h5."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path

import h5py
import numpy as np

from cgp_mpi import __version__
from cgp_mpi.core.files import replacing
from cgp_mpi.core.intervals import first_rows, owners
from cgp_mpi.core.tree import Tree
from cgp_mpi.results.gain_loss import Carriers, GenomesAt, exon_events, exon_families
from cgp_mpi.results.identifiers import assign_identifiers
from cgp_mpi.results.layout import FORMAT, FORMAT_VERSION, GENOME_TABLES, TABLES
from cgp_mpi.results.orthologs import aligned_ends, ortholog_groups
from cgp_mpi.results.run import Run, run_columns
from cgp_mpi.results.tables import Assembly, Columns, typed_columns

CHUNK_BYTES = 1 << 18
BUFFER_BYTES = 1 << 21  # a column is held in memory until it has this much


def write_results(
    path: Path,
    genomes: Mapping[str, Assembly],
    batches: Iterable[tuple[int, Columns]],
    run: Run,
    genomes_at: GenomesAt | None = None,
    scratch: Path | None = None,
) -> None:
    """Write the file under a temporary name, in `scratch` or beside `path`, and rename it when it is whole.

    `batches` are genome numbers with what `tabulate` gave, in the order of genomes and contigs; they
    are read one at a time, and `run` only after the last. `genomes_at` is None without an alignment.
    """
    with (
        replacing(path, scratch) as temporary,
        open(temporary, "w+b") as stream,
        h5py.File(stream, "w", libver=("v110", "v110"), rdcc_nbytes=0) as file,
    ):
        store = _ColumnStore(file)
        rows = _add_genomes(store, genomes, batches)
        _name_genes(store, list(genomes), rows["genes"])
        _add_homology(store, rows["genes"], run.tree, genomes_at)
        store.append(run_columns(run))
        store.flush()
        _describe(file, run)


class _ColumnStore:
    """Columns that grow. Numbers go to the file as they come; text waits, as its width is not yet known."""

    def __init__(self, file: h5py.File) -> None:
        self._file = file
        self._written: dict[str, h5py.Dataset] = {}
        self._waiting_bytes: dict[str, int] = defaultdict(int)
        self._waiting = {
            f"{table}/{name}": [np.empty(0, kind)] for table in TABLES for name, kind in TABLES[table].items()
        }

    def append(self, columns: Columns) -> None:
        for path, values in columns.items():
            self._waiting[path].append(values)
            self._waiting_bytes[path] += values.nbytes
            if self._waiting_bytes[path] >= BUFFER_BYTES and values.dtype.kind != "S":
                self._write(path)

    def read(self, path: str) -> np.ndarray:
        return np.concatenate(([self._written[path][:]] if path in self._written else []) + self._waiting[path])

    def replace_text(self, path: str, values: np.ndarray) -> None:
        self._waiting[path] = [values]

    def flush(self) -> None:
        for path in self._waiting:
            self._write(path)

    def _write(self, path: str) -> None:
        values = np.concatenate(self._waiting[path])
        self._waiting[path], self._waiting_bytes[path] = [np.empty(0, values.dtype)], 0
        if path in self._written:
            dataset = self._written[path]
            dataset.resize((len(dataset) + len(values),))
            dataset[len(dataset) - len(values) :] = values
        else:
            chunk = max(1, min(len(values), CHUNK_BYTES // values.itemsize))
            self._written[path] = self._file.create_dataset(
                path, data=values, chunks=(chunk,), maxshape=(None,), fletcher32=True
            )


def _add_genomes(
    store: _ColumnStore, genomes: Mapping[str, Assembly], batches: Iterable[tuple[int, Columns]]
) -> dict[str, np.ndarray]:
    """Store contigs and genes, and return how many rows of each table each genome has."""
    rows = {table: np.zeros(len(genomes), np.int64) for table in GENOME_TABLES}
    for number, genome in enumerate(genomes.values()):
        store.append(typed_columns("contigs", name=genome.names, length=genome.lengths))
        rows["contigs"][number] = len(genome.names)
    last_contig = (0, -1)
    for number, columns in batches:
        if len(contigs := columns["genes/contig"]):
            if (number, contigs[0]) <= last_contig:
                raise ValueError("batches must hold whole contigs, in the order of genomes and contigs")
            last_contig = number, contigs[-1]
        store.append(columns)
        for table, count in {path.partition("/")[0]: len(values) for path, values in columns.items()}.items():
            rows[table][number] += count
    store.append(typed_columns("genomes", name=genomes, **{f"{table}_rows": rows[table] for table in rows}))
    return rows


def _name_genes(store: _ColumnStore, genome_names: list[str], gene_counts: np.ndarray) -> None:
    paths = "genes/id", "transcripts/id"
    named = assign_identifiers(genome_names, gene_counts, store.read("genes/transcript_count"), *map(store.read, paths))
    for path, identifiers in zip(paths, named, strict=True):
        store.replace_text(path, identifiers)


def _add_homology(store: _ColumnStore, gene_counts: np.ndarray, tree: Tree, genomes_at: GenomesAt | None) -> None:
    genome_of_gene, transcript_counts = owners(gene_counts), store.read("genes/transcript_count")
    gene_of_exon = np.repeat(owners(transcript_counts), store.read("transcripts/cds_count"))
    strands = store.read("genes/strand")[gene_of_exon]
    ends = aligned_ends(store.read("cds/start_column"), store.read("cds/end_column"), strands)
    groups = ortholog_groups(ends, gene_of_exon, genome_of_gene)
    families = exon_families(ends, store.read("cds/end") - store.read("cds/start"))
    store.append(typed_columns("genes", ortholog_group=groups) | typed_columns("cds", family=families))
    if genomes_at is not None:
        complete = store.read("transcripts/has_start") & store.read("transcripts/has_stop")
        carriers = Carriers(gene_of_exon, genome_of_gene, groups, ~complete[first_rows(transcript_counts)])
        for events in exon_events(ends, families, carriers, tree, genomes_at):
            store.append(events)


def _describe(file: h5py.File, run: Run) -> None:
    file.attrs.update(format=np.bytes_(FORMAT), format_version=FORMAT_VERSION, program_version=np.bytes_(__version__))
    provenance = file.create_group("provenance")
    for name, value in run.provenance.items():
        provenance[name] = np.bytes_(json.dumps(value, default=str))
