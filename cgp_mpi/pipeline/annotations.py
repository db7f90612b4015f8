"""Trusted annotations, parsed once and then read by contig."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from cgp_mpi.core.dna import GeneticCode
from cgp_mpi.core.genes import Span, Transcript
from cgp_mpi.formats.annotation import read_annotations
from cgp_mpi.formats.bed import read_bed
from cgp_mpi.formats.fasta import Genome
from cgp_mpi.formats.names import require_common_contig
from cgp_mpi.pipeline.values import read_value, writing_values


class AnnotationStore(NamedTuple):
    """A handle on one genome's annotation."""

    path: Path
    contigs: dict[str, int]  # those with transcripts, and where these end in the file
    transcript_count: int
    skipped: Counter[str]  # transcripts by reason
    flawed_contigs: dict[str, int]  # like `contigs`

    def transcripts(self, contig: str) -> list[Transcript]:
        """The contig's complete, intact transcripts, by the start of their CDS."""
        return read_value(self.path, self.contigs[contig]) if contig in self.contigs else []

    def flawed(self, contig: str) -> list[tuple[Transcript, str]]:
        """The contig's part of `Annotation.flawed`."""
        return read_value(self.path, self.flawed_contigs[contig]) if contig in self.flawed_contigs else []

    def skipped_spans(self) -> dict[str, list[Span]]:
        """By contig, the merged extents of the transcripts that were skipped."""
        return read_value(self.path)


def store_annotation(paths: Sequence[Path], genome: Genome, code: GeneticCode, folder: Path) -> AnnotationStore:
    annotation = read_annotations(paths, genome, code)
    by_contig = defaultdict(list)
    for transcript in sorted(annotation.transcripts, key=lambda transcript: transcript.cds[0]):
        by_contig[transcript.contig].append(transcript)
    flawed = defaultdict(list)
    for transcript, fault in annotation.flawed:
        flawed[transcript.contig].append((transcript, fault))
    path = folder / "transcripts"
    with writing_values(path) as write:
        contigs = {contig: write(by_contig[contig]) for contig in genome.names if contig in by_contig}
        flawed_contigs = {contig: write(pairs) for contig, pairs in flawed.items()}
        write(annotation.skipped_spans)
    return AnnotationStore(path, contigs, len(annotation.transcripts), annotation.skipped, flawed_contigs)


def read_exclusions(paths: Sequence[Path], contigs: Sequence[str]) -> dict[str, list[Span]]:
    """The stretches that `training_exclude` lists for a genome with these contigs."""
    for path in paths:
        require_common_contig(path, read_bed(path), contigs)
    return read_bed(*paths)
