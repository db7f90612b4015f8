"""Choosing genomes and transcripts from a results file."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from cgp_mpi.core.errors import InputError
from cgp_mpi.formats.names import suggestion
from cgp_mpi.results.columns import texts_of
from cgp_mpi.results.gene_set import GeneSet
from cgp_mpi.results.reader import Results

_INTERVAL = re.compile(r"(.+):(\d[\d,]{0,20})(?:-|\.\.)(\d[\d,]{0,20})", re.DOTALL)


class Selection(NamedTuple):
    genomes: Sequence[str] = ()  # all if empty
    intervals: Sequence[str] = ()  # CONTIG or CONTIG:FIRST-LAST, 1-based; a gene that overlaps one is kept whole
    min_posterior: float = 0.0  # of a transcript; trusted ones, and those without a posterior, are always kept
    one_per_gene: bool = False


def selected_genomes(results: Results, selection: Selection) -> list[str]:
    numbers = sorted({results.number_of(genome) for genome in selection.genomes})
    return [results.genomes[number] for number in numbers] or results.genomes


def select(results: Results, selection: Selection) -> Iterator[GeneSet]:
    """The chosen transcripts, a genome at a time. A faulty selection is refused at once."""
    genomes = selected_genomes(results, selection)
    if not 0 <= selection.min_posterior <= 1:
        raise InputError(f"the lowest posterior must be between 0 and 1, not {selection.min_posterior}")
    intervals = []
    if selection.intervals:
        contigs = {name for genome in genomes for name in texts_of(results.column("contigs", "name", genome))}
        intervals = [_parse_interval(text, contigs) for text in selection.intervals]
    return (_filter(results.gene_set(genome), selection, intervals) for genome in genomes)


def _parse_interval(text: str, contigs: set[str]) -> tuple[str, int, float]:
    if text in contigs:
        return text, 0, np.inf
    match = _INTERVAL.fullmatch(text)
    if not match or match[1] not in contigs:
        raise InputError(
            f"interval {text!r} is not CONTIG or CONTIG:FIRST-LAST with a contig of the chosen genomes; "
            + suggestion(text.rpartition(":")[0] or text, sorted(contigs))
        )
    first, last = (int(number.replace(",", "")) for number in match.groups()[1:])
    if first > last:
        raise InputError(f"interval {text!r} ends before it starts")
    return match[1], first - 1, last


def _filter(gene_set: GeneSet, selection: Selection, intervals: list[tuple[str, int, float]]) -> GeneSet:
    genes, transcripts = gene_set.genes, gene_set.transcripts
    inside = np.full(len(genes["id"]), not intervals)
    for contig, start, end in intervals:
        on_contig = (gene_set.contigs["name"] == contig.encode())[genes["contig"]]
        inside |= on_contig & (genes["start"] < end) & (genes["end"] > start)
    # Compared as it is printed, so that a threshold copied from a score column keeps that transcript.
    likely = thousandths(transcripts["posterior"]) / 1000 >= selection.min_posterior
    wanted = inside[transcripts["gene"]] & (likely | genes["trusted"][transcripts["gene"]])
    return gene_set.select(wanted & transcripts["representative"] if selection.one_per_gene else wanted)


def thousandths(posteriors: np.ndarray) -> np.ndarray:
    """Posteriors as they are shown: 0 to 1000, or 1001 where there is none."""
    return np.where(np.isnan(posteriors), 1001, np.rint(1000 * np.clip(posteriors, 0, 1))).astype(np.int16)
