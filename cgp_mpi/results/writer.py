"""Streaming batches of genes into results.h5."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

import h5py
import numpy as np

from cgp_mpi import __version__
from cgp_mpi.core.files import replacing
from cgp_mpi.results.layout import FORMAT, FORMAT_VERSION, GENOME_TABLES, TABLES
from cgp_mpi.results.run import Run, run_columns
from cgp_mpi.results.tables import Assembly, Columns, typed_columns

CHUNK_BYTES = 1 << 18
BUFFER_BYTES = 1 << 20  # a column is held in memory until it has this much


class Batches(NamedTuple):
    """The genes of a clade."""

    columns: Iterable[tuple[int, Columns]]  # with their genome, in the order of genomes and contigs
    text_widths: Mapping[str, int]  # the most bytes in each column of text


def write_results(
    path: Path, genomes: Mapping[str, Assembly], batches: Batches, run: Run, scratch: Path | None = None
) -> None:
    """Write the file under a temporary name, in `scratch` or beside `path`, and rename it when it is whole.

    The batches are read one at a time, and `run` only after the last.
    """
    with (
        replacing(path, scratch) as temporary,
        open(temporary, "w+b") as stream,
        h5py.File(stream, "w", libver=("v110", "v110"), rdcc_nbytes=0) as file,
    ):
        store = _ColumnStore(file, batches.text_widths)
        _add_genomes(store, genomes, batches.columns)
        store.append(run_columns(run))
        store.flush()
        _describe(file, run)


class _ColumnStore:
    """Columns that grow. Text whose width is not given must come all at once."""

    def __init__(self, file: h5py.File, text_widths: Mapping[str, int]) -> None:
        self._file = file
        self._written: dict[str, h5py.Dataset] = {}
        self._waiting_rows: dict[str, int] = defaultdict(int)
        types = {f"{table}/{name}": kind for table in TABLES for name, kind in TABLES[table].items()}
        types |= {path: f"S{width}" for path, width in text_widths.items()}
        self._waiting = {path: [np.empty(0, kind)] for path, kind in types.items()}

    def append(self, columns: Columns) -> None:
        for path, values in columns.items():
            self._waiting[path].append(values)
            self._waiting_rows[path] += len(values)
            if self._waiting_rows[path] * self._waiting[path][0].itemsize >= BUFFER_BYTES:
                self._write(path)

    def flush(self) -> None:
        for path in self._waiting:
            self._write(path)

    def _write(self, path: str) -> None:
        values = np.concatenate(self._waiting[path])
        self._waiting[path], self._waiting_rows[path] = [np.empty(0, values.dtype)], 0
        if path in self._written:
            dataset = self._written[path]
            dataset.resize((len(dataset) + len(values),))
            dataset[len(dataset) - len(values) :] = values
        else:
            chunk = max(1, min(len(values), CHUNK_BYTES // values.itemsize))
            self._written[path] = self._file.create_dataset(
                path, data=values, chunks=(chunk,), maxshape=(None,), fletcher32=True
            )


def _add_genomes(store: _ColumnStore, genomes: Mapping[str, Assembly], batches: Iterable[tuple[int, Columns]]) -> None:
    """Store contigs and genes, and how many rows of each table each genome has."""
    names = [name for genome in genomes.values() for name in genome.names]
    lengths = [genome.lengths for genome in genomes.values()]
    store.append(typed_columns("contigs", name=names, length=np.concatenate(lengths)))
    rows = {table: np.zeros(len(genomes), np.int64) for table in GENOME_TABLES}
    rows["contigs"][:] = list(map(len, lengths))
    for number, columns in batches:
        store.append(columns)
        for table in GENOME_TABLES.keys() - {"contigs"}:
            rows[table][number] += len(columns[f"{table}/{next(iter(GENOME_TABLES[table]))}"])
    store.append(typed_columns("genomes", name=genomes, **{f"{table}_rows": rows[table] for table in rows}))


def _describe(file: h5py.File, run: Run) -> None:
    file.attrs.update(format=np.bytes_(FORMAT), format_version=FORMAT_VERSION, program_version=np.bytes_(__version__))
    provenance = file.create_group("provenance")
    for name, value in run.provenance.items():
        provenance[name] = np.bytes_(json.dumps(value, default=str))
