"""Gene and transcript IDs that are unique over all genomes and keep the names of trusted genes."""

import re
from collections.abc import Sequence

import numpy as np

from cgp_mpi.core.intervals import first_rows, owners
from cgp_mpi.results.columns import text_column

_GENERATED = re.compile(rb"(.*)\.g([1-9]\d{0,14})(\.t\d+)?", re.DOTALL)


def assign_identifiers(
    genome_names: Sequence[str],
    gene_counts: np.ndarray,
    transcript_counts: np.ndarray,
    gene_names: np.ndarray,
    transcript_names: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The IDs of all genes and all transcripts, given their trusted names (empty for predictions).

    Predictions are GENOME.gN and GENOME.gN.tM, numbered past any trusted name of that form. Of equal
    trusted names the first stays, genes before transcripts, and the others become GENOME.NAME.
    """
    prefixes = _prefixes(genome_names)
    genome_of_gene, gene_of_transcript = owners(gene_counts), owners(transcript_counts)
    named_genes = np.flatnonzero(gene_names != b"")
    named_transcripts = np.flatnonzero((transcript_names != b"") | (gene_names != b"")[gene_of_transcript])
    isoform = np.arange(len(gene_of_transcript)) - first_rows(transcript_counts)[gene_of_transcript] + 1
    suffixes = np.strings.add(b".t", _digits(isoform))

    fallback = np.strings.add(gene_names[gene_of_transcript[named_transcripts]], suffixes[named_transcripts])
    given = transcript_names[named_transcripts]
    names = gene_names[named_genes].tolist() + np.where(given != b"", given, fallback).tolist()
    genomes = genome_of_gene[np.concatenate([named_genes, gene_of_transcript[named_transcripts]])]
    names = _without_clashes(names, prefixes[genomes].tolist())

    numbers = _count_predictions(gene_names == b"", gene_counts) + _highest_numbers(names, prefixes)[genome_of_gene]
    genes = np.strings.add(np.strings.add(prefixes, b".g")[genome_of_gene], _digits(numbers))
    transcripts = np.strings.add(genes[gene_of_transcript], suffixes)
    return (
        _replace(genes, named_genes, names[: len(named_genes)]),
        _replace(transcripts, named_transcripts, names[len(named_genes) :]),
    )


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


def _prefixes(genome_names: Sequence[str]) -> np.ndarray:
    return text_column(safe_names(genome_names, r"[^A-Za-z0-9_.+-]"))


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


def _highest_numbers(names: list[bytes], prefixes: np.ndarray) -> np.ndarray:
    """For each genome, the highest N among the names that look like its generated IDs."""
    highest = dict.fromkeys(prefixes.tolist(), 0)
    for match in filter(None, map(_GENERATED.fullmatch, names)):
        if match[1] in highest:
            highest[match[1]] = max(highest[match[1]], int(match[2]))
    return np.array(list(highest.values()), np.int64)


def _count_predictions(is_predicted: np.ndarray, gene_counts: np.ndarray) -> np.ndarray:
    """The number of predicted genes in the same genome, up to and including each gene."""
    so_far = np.concatenate([[0], np.cumsum(is_predicted)])
    return so_far[1:] - np.repeat(so_far[first_rows(gene_counts)], gene_counts)


def _digits(numbers: np.ndarray) -> np.ndarray:
    distinct, index = np.unique(numbers, return_inverse=True)
    return text_column(map(str, distinct.tolist()))[index]


def _replace(column: np.ndarray, rows: np.ndarray, values: list[bytes]) -> np.ndarray:
    replacements = np.array(values, "S")
    column = column.astype(np.result_type(column, replacements))
    column[rows] = replacements
    return column
