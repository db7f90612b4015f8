"""Gene and transcript IDs that are unique over all genomes and keep the names of trusted genes."""

import re
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from cgp_mpi.core.intervals import first_rows, owners
from cgp_mpi.results.columns import text_column
from cgp_mpi.results.tables import Columns

_GENERATED = re.compile(rb"(.*)\.g([1-9]\d{0,14})(\.t\d+)?", re.DOTALL)


class Names(NamedTuple):
    """The names that a batch's trusted genes and transcripts ask for, and how many other genes it has."""

    genes: list[bytes]
    transcripts: list[bytes]
    predicted: int


class Naming(NamedTuple):
    """The names that they get, and how the other genes are numbered."""

    genes: list[bytes]
    transcripts: list[bytes]
    prefix: bytes
    numbers_used: int


def list_names(columns: Columns) -> Names:
    genes = columns["genes/id"]
    transcripts, named = _transcript_names(columns, genes), _named_transcripts(columns)
    given = columns["transcripts/id"][named]
    named_genes = genes[genes != b""].tolist()
    return Names(named_genes, np.where(given != b"", given, transcripts[named]).tolist(), len(genes) - len(named_genes))


def plan_identifiers(genome_names: Sequence[str], batches: Sequence[tuple[int, Names]]) -> list[Naming]:
    """The naming of each batch, given its genome and its names.

    Predictions are GENOME.gN and GENOME.gN.tM, numbered past any trusted name of that form. Of equal
    trusted names the first stays, genes before transcripts, and the others become GENOME.NAME.
    """
    prefixes = [name.encode() for name in safe_names(genome_names, r"[^A-Za-z0-9_.+-]")]
    lists = [(genome, names.genes) for genome, names in batches]
    lists += [(genome, names.transcripts) for genome, names in batches]
    unique = _without_clashes(
        [name for _, names in lists for name in names], [prefixes[genome] for genome, names in lists for _ in names]
    )
    used, remaining = _highest_numbers(unique, prefixes), iter(unique)
    granted = [list(islice(remaining, len(names))) for _, names in lists]
    namings = []
    for number, (genome, names) in enumerate(batches):
        namings.append(Naming(granted[number], granted[len(batches) + number], prefixes[genome], used[genome]))
        used[genome] += names.predicted
    return namings


def identifier_columns(columns: Columns, naming: Naming) -> Columns:
    """A batch's IDs, to replace its trusted names, which are empty for predictions."""
    is_predicted = columns["genes/id"] == b""
    genes = np.strings.add(naming.prefix + b".g", _digits(naming.numbers_used + np.cumsum(is_predicted)))
    return {
        "genes/id": _replace(genes, ~is_predicted, naming.genes),
        "transcripts/id": _replace(_transcript_names(columns, genes), _named_transcripts(columns), naming.transcripts),
    }


def safe_names(names: Sequence[str], unsafe: str) -> list[str]:
    """Distinct names in which the characters that match the pattern `unsafe` are underscores."""
    cleaned = [re.sub(unsafe, "_", name) for name in names]
    taken = set(names)
    for index, name in enumerate(names):
        if cleaned[index] != name:
            while cleaned[index] in taken:
                cleaned[index] += "_"
            taken.add(cleaned[index])
    return cleaned


def _transcript_names(columns: Columns, gene_names: np.ndarray) -> np.ndarray:
    """GENE.tM for each transcript."""
    counts = columns["genes/transcript_count"]
    gene = owners(counts)
    isoform = np.arange(len(gene)) - first_rows(counts)[gene] + 1
    return np.strings.add(gene_names[gene], np.strings.add(b".t", _digits(isoform)))


def _named_transcripts(columns: Columns) -> np.ndarray:
    return (columns["transcripts/id"] != b"") | np.repeat(columns["genes/id"] != b"", columns["genes/transcript_count"])


def _without_clashes(names: list[bytes], prefixes: list[bytes]) -> list[bytes]:
    reserved, unique = set(names), {}
    copies: dict[bytes, int] = {}
    for name, prefix in zip(names, prefixes, strict=True):
        if name in unique:
            name = stem = prefix + b"." + name
            while name in reserved:
                copies[stem] = copies.get(stem, 1) + 1
                name = b"%s_%d" % (stem, copies[stem])
            reserved.add(name)
        unique[name] = True
    return list(unique)


def _highest_numbers(names: list[bytes], prefixes: list[bytes]) -> list[int]:
    """For each genome, the highest N among the names that look like its generated IDs."""
    highest = dict.fromkeys(prefixes, 0)
    for match in filter(None, map(_GENERATED.fullmatch, names)):
        if match[1] in highest:
            highest[match[1]] = max(highest[match[1]], int(match[2]))
    return list(highest.values())


def _digits(numbers: np.ndarray) -> np.ndarray:
    distinct, index = np.unique(numbers, return_inverse=True)
    return text_column(map(str, distinct.tolist()))[index]


def _replace(column: np.ndarray, rows: np.ndarray, values: list[bytes]) -> np.ndarray:
    replacements = np.array(values, "S")
    column = column.astype(np.result_type(column, replacements))
    column[rows] = replacements
    return column
