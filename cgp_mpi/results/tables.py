"""Turning genes into the columns of results.h5, on a worker."""

import math
from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np

from cgp_mpi.core.dna import UNKNOWN, reverse_complement
from cgp_mpi.core.genes import Gene, Span, Transcript
from cgp_mpi.results.codons import leading_filler, pack_codons
from cgp_mpi.results.columns import text_column
from cgp_mpi.results.layout import NONE, TABLES, TEXT

Columns = dict[str, np.ndarray]  # by path in the file, such as "genes/strand"


class Assembly(Protocol):
    """A genome's contigs and their bases."""

    @property
    def names(self) -> list[str]: ...

    @property
    def lengths(self) -> np.ndarray: ...

    def number_of(self, name: str, /) -> int | None: ...

    def fetch_spans(self, contig: int, spans: list[Span], /) -> np.ndarray: ...


def typed_columns(table: str, **values: Any) -> Columns:
    """Some columns of a table, with the types that the layout gives them."""
    types = TABLES[table]
    return {
        f"{table}/{name}": text_column(column) if types[name] == TEXT else np.asarray(column, types[name])
        for name, column in values.items()
    }


def tabulate(genes: Sequence[Gene], genome: Assembly) -> Columns:
    """The columns for the genes, in any order, of some whole contigs of one genome."""
    contigs = {name: genome.number_of(name) for name in {gene.transcripts[0].contig for gene in genes}}
    numbers = {name: number for name, number in contigs.items() if number is not None}
    genes = sorted(genes, key=lambda gene: (numbers[gene.transcripts[0].contig], _position(gene)))
    transcripts = [transcript for gene in genes for transcript in gene.transcripts]
    exons = [span for transcript in transcripts for span in transcript.exons or transcript.cds]
    return {
        **_gene_columns(genes, numbers),
        **_transcript_columns(genes, transcripts),
        **_cds_columns(transcripts),
        **typed_columns("exons", start=[start for start, _ in exons], end=[end for _, end in exons]),
        **_sequence_columns(transcripts, genome, numbers),
    }


def _position(gene: Gene) -> tuple[Any, ...]:
    first = gene.transcripts[0]
    start = min((transcript.exons or transcript.cds)[0][0] for transcript in gene.transcripts)
    return start, first.strand, first.cds, first.gene


def _gene_columns(genes: Sequence[Gene], contig_numbers: dict[str, int]) -> Columns:
    return typed_columns(
        "genes",
        id=[gene.transcripts[0].gene if gene.trusted else "" for gene in genes],
        contig=[contig_numbers[gene.transcripts[0].contig] for gene in genes],
        strand=[gene.transcripts[0].strand for gene in genes],
        posterior=[gene.posterior for gene in genes],
        trusted=[gene.trusted for gene in genes],
        source=[gene.source for gene in genes],
        lift_status=[gene.lift_status for gene in genes],
        lift_changes=[gene.lift_changes for gene in genes],
        transcript_count=[len(gene.transcripts) for gene in genes],
    )


def _transcript_columns(genes: Sequence[Gene], transcripts: list[Transcript]) -> Columns:
    return typed_columns(
        "transcripts",
        id=[transcript.name if gene.trusted else "" for gene in genes for transcript in gene.transcripts],
        posterior=[transcript.posterior for transcript in transcripts],
        phase=[transcript.phase for transcript in transcripts],
        has_start=[transcript.has_start for transcript in transcripts],
        has_stop=[transcript.has_stop for transcript in transcripts],
        cds_count=[len(transcript.cds) for transcript in transcripts],
        exon_count=[len(transcript.exons or transcript.cds) for transcript in transcripts],
    )


def _cds_columns(transcripts: list[Transcript]) -> Columns:
    def per_span(attribute: str, missing: Any) -> list[Any]:
        values: list[Any] = []
        for transcript in transcripts:
            known = getattr(transcript, attribute)
            values += known
            values += [missing] * (len(transcript.cds) - len(known))
        return values

    spans = np.array(per_span("cds", None), np.int64).reshape(-1, 2)
    alignment_columns = np.array(per_span("cds_columns", (NONE, NONE)), np.int64).reshape(-1, 2)
    return typed_columns(
        "cds",
        start=spans[:, 0],
        end=spans[:, 1],
        posterior=per_span("cds_posteriors", math.nan),
        intron_posterior=per_span("intron_posteriors", math.nan),
        intron_support=per_span("intron_support", math.nan),
        start_column=alignment_columns[:, 0],
        end_column=alignment_columns[:, 1],
    )


def _sequence_columns(transcripts: list[Transcript], genome: Assembly, contig_numbers: dict[str, int]) -> Columns:
    filler = np.full(2, UNKNOWN, np.uint8)
    leading = leading_filler(np.array([transcript.phase for transcript in transcripts], np.int64))
    lengths = leading + np.array([transcript.cds_length for transcript in transcripts], np.int64)
    trailing = -lengths % 3
    pieces = [filler[:0]]
    for transcript, before, after in zip(transcripts, leading.tolist(), trailing.tolist(), strict=True):
        bases = genome.fetch_spans(contig_numbers[transcript.contig], transcript.cds)
        pieces += filler[:before], bases if transcript.strand > 0 else reverse_complement(bases), filler[:after]
    return {
        **typed_columns("transcripts", codon_count=(lengths + trailing) // 3),
        **typed_columns("sequence", codon=pack_codons(np.concatenate(pieces))),
    }
