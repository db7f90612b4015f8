"""Sensitivity and specificity of coding sequence at gene, transcript, exon and base level."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from typing import NamedTuple

from cgp_mpi.core.genes import Span, Transcript
from cgp_mpi.core.spans import clip_spans, merge_spans

Strand = tuple[str, int]  # contig and direction
Structure = tuple[str, int, tuple[Span, ...]]


class Level(NamedTuple):
    """Counts at one level. Shares run from 0 to 1, and are 0 where there is nothing to count."""

    found: int  # of the reference's
    expected: int  # in the reference
    right: int  # of those predicted
    predicted: int

    @property
    def sensitivity(self) -> float:
        return self.found / max(self.expected, 1)

    @property
    def specificity(self) -> float:
        """Precision, under gene finding's name for it."""
        return self.right / max(self.predicted, 1)

    @property
    def f1(self) -> float:
        return 2 * self.sensitivity * self.specificity / (self.sensitivity + self.specificity or 1)


class Accuracy(NamedTuple):
    gene: Level
    transcript: Level
    exon: Level
    base: Level


class _Features:
    """The distinct things that some transcripts hold."""

    def __init__(self, transcripts: Iterable[Transcript]) -> None:
        self.genes: dict[Hashable, list[Structure]] = defaultdict(list)
        self.exons: dict[Strand, set[Span]] = defaultdict(set)
        for transcript in transcripts:
            self.genes[_gene_of(transcript)].append(_structure(transcript))
            self.exons[transcript.contig, transcript.strand].update(transcript.cds)
        self.structures = {structure for isoforms in self.genes.values() for structure in isoforms}
        self.coding = {strand: merge_spans(exons) for strand, exons in self.exons.items()}
        self.exon_count = sum(map(len, self.exons.values()))
        self.base_count = sum(map(_length, self.coding.values()))

    def count_genes_in(self, other: "_Features") -> int:
        return sum(not other.structures.isdisjoint(isoforms) for isoforms in self.genes.values())


class Reference:
    """A reference annotation, prepared once to score any number of predictions.

    `unknown` holds, by contig, the stretches whose genes the annotation does not tell.
    """

    def __init__(self, transcripts: Iterable[Transcript], unknown: Mapping[str, list[Span]] | None = None) -> None:
        self._features = _Features(transcripts)
        self._unknown = {contig: merge_spans(spans) for contig, spans in (unknown or {}).items()}

    @property
    def transcript_count(self) -> int:
        """Distinct coding structures."""
        return len(self._features.structures)

    def has(self, transcript: Transcript) -> bool:
        """Whether a reference transcript has exactly this CDS."""
        return _structure(transcript) in self._features.structures

    def has_exon(self, transcript: Transcript, exon: Span) -> bool:
        """Whether a reference transcript has this coding exon of `transcript`."""
        return exon in self._features.exons.get((transcript.contig, transcript.strand), ())

    def can_judge(self, transcript: Transcript) -> bool:
        """False for a prediction that reaches into an unknown stretch and touches no reference CDS."""
        if not clip_spans(self._unknown.get(transcript.contig, []), transcript.cds[0][0], transcript.cds[-1][1]):
            return True
        coding = self._features.coding.get((transcript.contig, transcript.strand), [])
        return any(clip_spans(coding, *span) for span in transcript.cds)

    def score(self, predicted: Iterable[Transcript], isoforms: bool = False) -> Accuracy:
        """Only each gene's first transcript counts, unless `isoforms`. One without a gene name is its own gene."""
        truth = self._features
        ours = _Features(filter(self.can_judge, predicted if isoforms else _first_of_each_gene(predicted)))
        structures = len(truth.structures & ours.structures)
        exons = sum(len(spans & truth.exons.get(strand, set())) for strand, spans in ours.exons.items())
        bases = sum(
            _length(clip_spans(truth.coding.get(strand, []), *span))
            for strand, spans in ours.coding.items()
            for span in spans
        )
        return Accuracy(
            Level(truth.count_genes_in(ours), len(truth.genes), ours.count_genes_in(truth), len(ours.genes)),
            Level(structures, len(truth.structures), structures, len(ours.structures)),
            Level(exons, truth.exon_count, exons, ours.exon_count),
            Level(bases, truth.base_count, bases, ours.base_count),
        )


def evaluate(
    predicted: Iterable[Transcript],
    reference: Iterable[Transcript],
    unknown: Mapping[str, list[Span]] | None = None,
    isoforms: bool = False,
) -> Accuracy:
    return Reference(reference, unknown).score(predicted, isoforms)


def total_accuracy(parts: Iterable[Accuracy]) -> Accuracy:
    """The accuracy over one or more separate genomes or regions."""
    return Accuracy(*(Level(*map(sum, zip(*levels, strict=True))) for levels in zip(*parts, strict=True)))


def _structure(transcript: Transcript) -> Structure:
    return transcript.contig, transcript.strand, tuple(transcript.cds)


def _gene_of(transcript: Transcript) -> Hashable:
    return (transcript.contig, transcript.gene) if transcript.gene else _structure(transcript)


def _first_of_each_gene(transcripts: Iterable[Transcript]) -> Iterable[Transcript]:
    first: dict[Hashable, Transcript] = {}
    for transcript in transcripts:
        first.setdefault(_gene_of(transcript), transcript)
    return first.values()


def _length(spans: list[Span]) -> int:
    return sum(end - start for start, end in spans)
