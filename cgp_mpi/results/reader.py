"""Reading results.h5."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

import h5py
import numpy as np

from cgp_mpi.core.errors import InputError
from cgp_mpi.core.genes import Gene
from cgp_mpi.core.intervals import first_rows
from cgp_mpi.core.tree import Tree
from cgp_mpi.formats.names import suggestion
from cgp_mpi.results.codons import LETTERS_OF_CODON, leading_filler
from cgp_mpi.results.columns import Table, texts_of
from cgp_mpi.results.gene_set import GeneSet
from cgp_mpi.results.layout import FORMAT, FORMAT_VERSION, TABLES


class Results:
    """An open results file. Genomes are read one at a time, so memory follows the largest one's genes."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        if not self.path.is_file():
            raise InputError(f"{path}: no such file; give the results.h5 that cgp-mpi wrote")
        self._datasets: dict[str, h5py.Dataset] = {}
        with self._refusing_damage():
            self._file = h5py.File(path, "r", locking=False, rdcc_nbytes=0)
            self._check_format()
            self.program_version: str = self._file.attrs["program_version"].decode()
        self._genomes = self.table("genomes")
        self.genomes = texts_of(self._genomes["name"])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._file.close()

    @property
    def provenance(self) -> dict[str, Any]:
        with self._refusing_damage():
            return {name: json.loads(value[()]) for name, value in self._file["provenance"].items()}

    @property
    def tree(self) -> Tree:
        return Tree(**self.table("tree"))

    def column(self, table: str, name: str, genome: str | None = None) -> np.ndarray:
        """One column: all of it, or the rows of one genome."""
        rows = slice(None) if genome is None else self.rows(table, genome)
        path = f"{table}/{name}"
        with self._refusing_damage():
            if path not in self._datasets:
                self._datasets[path] = self._file[path]
            return self._datasets[path][rows]

    def table(self, table: str, genome: str | None = None) -> Table:
        """Every column of a table: all rows, or those of one genome."""
        return {name: self.column(table, name, genome) for name in TABLES[table]}

    def rows(self, table: str, genome: str) -> slice:
        """Where a genome's rows lie in a table."""
        counts, number = self._genomes[f"{table}_rows"], self.number_of(genome)
        first = int(first_rows(counts)[number])
        return slice(first, first + int(counts[number]))

    def number_of(self, genome: str) -> int:
        if genome not in self.genomes:
            raise InputError(f"{self.path} has no genome {genome!r}; {suggestion(genome, self.genomes)}")
        return self.genomes.index(genome)

    def gene_set(self, genome: str) -> GeneSet:
        """A genome's genes as columns."""
        tables = [self.table(table, genome) for table in ("contigs", "genes", "transcripts", "cds", "exons")]
        with self._refusing_damage():
            return GeneSet.from_stored(genome, *tables)

    def genes(self, genome: str) -> list[Gene]:
        """A genome's genes as objects, by contig and start."""
        return self.gene_set(genome).as_objects()

    def proteins(self, genes: GeneSet) -> list[bytes]:
        """The protein of each transcript, without its stop; X for an ambiguous codon or a stop inside."""
        letters = self.column("genetic_code", "amino_acid").tobytes().replace(b"*", b"X").ljust(256, b"X")
        residues = self.column("sequence", "codon", genes.genome).tobytes().translate(letters)
        transcripts = genes.transcripts
        starts = transcripts["first_codon"] + (transcripts["phase"] > 0)
        lengths = (transcripts["cds_length"] - transcripts["phase"]) // 3 - transcripts["has_stop"]
        return _slices(residues, starts, np.maximum(lengths, 0))

    def coding_sequences(self, genes: GeneSet) -> list[bytes]:
        """The CDS of each transcript, 5' to 3' and with its stop codon, in upper case."""
        bases = LETTERS_OF_CODON.take(self.column("sequence", "codon", genes.genome)).tobytes()
        transcripts = genes.transcripts
        starts = 3 * transcripts["first_codon"] + leading_filler(transcripts["phase"])
        return _slices(bases, starts, transcripts["cds_length"])

    def _check_format(self) -> None:
        if not np.array_equal(self._file.attrs.get("format", b""), np.bytes_(FORMAT)):
            raise InputError(f"{self.path} is an HDF5 file, but not a result of cgp-mpi")
        if (version := int(self._file.attrs["format_version"])) > FORMAT_VERSION:
            raise InputError(
                f"{self.path} has format version {version}, and this cgp-mpi reads up to {FORMAT_VERSION}; "
                "upgrade cgp-mpi"
            )

    @contextmanager
    def _refusing_damage(self) -> Iterator[None]:
        try:
            yield
        except PermissionError as error:
            raise InputError(f"{self.path} cannot be read: permission denied") from error
        except (OSError, KeyError, ValueError, RuntimeError, IndexError) as error:
            raise InputError(
                f"{self.path} is damaged or is not a result of cgp-mpi ({error}); copy it again or rerun cgp-mpi"
            ) from error


def _slices(text: bytes, starts: np.ndarray, lengths: np.ndarray) -> list[bytes]:
    return [text[start:end] for start, end in zip(starts.tolist(), (starts + lengths).tolist(), strict=True)]
