"""The genes of one genome as linked tables."""

import math
from typing import Any, NamedTuple

import numpy as np

from cgp_mpi.core.genes import Gene, Transcript
from cgp_mpi.core.intervals import differs_from_previous, first_rows, owners
from cgp_mpi.results.columns import Table, take, texts_of
from cgp_mpi.results.layout import NONE


class GeneSet(NamedTuple):
    """The stored columns, and some that follow from them.

    genes: start, end, row (among all of the genome's genes).
    transcripts: gene, contig, strand, start, end, cds_start, cds_end, cds_length, first_codon, representative.
    cds: transcript, offset (of its 5' base in the whole CDS), phase.
    exons: transcript.
    `gene` and `transcript` are rows of this set.
    """

    genome: str
    contigs: Table
    genes: Table
    transcripts: Table
    cds: Table
    exons: Table

    @staticmethod
    def from_stored(
        genome: str, contigs: Table, genes: Table, transcripts: Table, cds: Table, exons: Table
    ) -> "GeneSet":
        genes["row"] = np.arange(len(genes["id"]))
        transcripts["first_codon"] = first_rows(transcripts["codon_count"])
        transcripts["representative"] = differs_from_previous(owners(genes["transcript_count"]))
        gene_set = GeneSet(genome, contigs, genes, transcripts, cds, exons)
        gene_set._link()
        gene_set._add_phases()
        return gene_set

    def select(self, wanted: np.ndarray) -> "GeneSet":
        """The transcripts for which `wanted` is true, and their genes."""
        if wanted.all():
            return self
        counts = np.bincount(self.transcripts["gene"][wanted], minlength=len(self.genes["id"]))
        subset = self._replace(
            genes=take(self.genes | {"transcript_count": counts.astype(np.int32)}, counts > 0),
            transcripts=take(self.transcripts, wanted),
            cds=take(self.cds, wanted[self.cds["transcript"]]),
            exons=take(self.exons, wanted[self.exons["transcript"]]),
        )
        subset._link()
        return subset

    def as_objects(self) -> list[Gene]:
        transcripts = self._transcript_objects()
        genes = self.genes
        return [
            Gene(members, posterior, trusted, source, status, changes)
            for members, posterior, trusted, source, status, changes in zip(
                _split(transcripts, genes["transcript_count"]),
                genes["posterior"].tolist(),
                genes["trusted"].tolist(),
                texts_of(genes["source"]),
                texts_of(genes["lift_status"]),
                texts_of(genes["lift_changes"]),
                strict=True,
            )
        ]

    def _link(self) -> None:
        genes, transcripts = self.genes, self.transcripts
        transcripts["gene"] = owners(genes["transcript_count"])
        for name in "contig", "strand":
            transcripts[name] = genes[name][transcripts["gene"]]
        for table, count, prefix in (self.cds, "cds_count", "cds_"), (self.exons, "exon_count", ""):
            table["transcript"] = owners(transcripts[count])
            first = first_rows(transcripts[count])
            transcripts[f"{prefix}start"] = table["start"][first]
            transcripts[f"{prefix}end"] = table["end"][first + transcripts[count] - 1]
        first = first_rows(genes["transcript_count"])
        genes["start"] = np.minimum.reduceat(transcripts["start"], first)
        genes["end"] = np.maximum.reduceat(transcripts["end"], first)

    def _add_phases(self) -> None:
        transcripts, cds = self.transcripts, self.cds
        lengths, owner = cds["end"] - cds["start"], cds["transcript"]
        transcripts["cds_length"] = np.add.reduceat(lengths, first_rows(transcripts["cds_count"]))
        to_left = first_rows(lengths) - first_rows(transcripts["cds_length"])[owner]
        to_right = transcripts["cds_length"][owner] - to_left - lengths
        cds["offset"] = np.where(transcripts["strand"][owner] > 0, to_left, to_right)
        cds["phase"] = (transcripts["phase"][owner] - cds["offset"]) % 3

    def _transcript_objects(self) -> list[Transcript]:
        transcripts, cds = self.transcripts, self.cds
        contig_names, gene_names = texts_of(self.contigs["name"]), texts_of(self.genes["id"])

        def known(name: str) -> list[list[float]]:
            lists = _split(cds[name].tolist(), transcripts["cds_count"])
            return [[value for value in values if not math.isnan(value)] for values in lists]

        spans = _split(_pairs(cds["start"], cds["end"]), transcripts["cds_count"])
        exons = _split(_pairs(self.exons["start"], self.exons["end"]), transcripts["exon_count"])
        columns = _split(_pairs(cds["start_column"], cds["end_column"]), transcripts["cds_count"])
        fields: dict[str, list[Any]] = {
            "contig": [contig_names[contig] for contig in transcripts["contig"]],
            "cds": spans,
            "exons": [[] if whole == coding else whole for whole, coding in zip(exons, spans, strict=True)],
            "name": texts_of(transcripts["id"]),
            "gene": [gene_names[gene] for gene in transcripts["gene"]],
            "cds_posteriors": known("posterior"),
            "intron_posteriors": known("intron_posterior"),
            "intron_support": known("intron_support"),
            "cds_columns": [[] if set(ends) == {(NONE, NONE)} else ends for ends in columns],
            **{name: transcripts[name].tolist() for name in ("strand", "phase", "has_start", "has_stop", "posterior")},
        }
        return [Transcript(**dict(zip(fields, values, strict=True))) for values in zip(*fields.values(), strict=True)]


def _pairs(first: np.ndarray, second: np.ndarray) -> list[tuple[int, int]]:
    return list(zip(first.tolist(), second.tolist(), strict=True))


def _split(values: list[Any], counts: np.ndarray) -> list[list[Any]]:
    return [values[first : first + count] for first, count in _pairs(first_rows(counts), counts)]
