"""Transcripts and genes, whether read from an annotation or predicted."""

from dataclasses import dataclass, field

Span = tuple[int, int]  # 0-based, half-open, on the contig's forward strand


@dataclass(slots=True)
class Transcript:
    """A protein-coding transcript. Lists of spans, and the lists that follow them, ascend on both strands."""

    contig: str
    strand: int  # +1 or -1
    cds: list[Span]  # the stop codon included
    exons: list[Span] = field(default_factory=list)  # with UTRs; empty where none is known
    phase: int = 0  # bases before the first whole codon; not 0 only without a start
    has_start: bool = True
    has_stop: bool = True
    name: str = ""  # empty for a prediction, which is named when results are written
    gene: str = ""  # likewise
    posterior: float = 1.0
    cds_posteriors: list[float] = field(default_factory=list)  # empty in an annotation
    intron_posteriors: list[float] = field(default_factory=list)  # between CDS spans
    # For the lowest and highest base of each CDS span: 2 * (column in the whole alignment), plus 1
    # where the transcript runs against the columns; -1 if unaligned. Homologous ends have equal values.
    cds_columns: list[tuple[int, int]] = field(default_factory=list)
    intron_support: list[float] = field(default_factory=list)  # reads for each intron; empty without evidence

    @property
    def introns(self) -> list[Span]:
        """The introns between CDS spans."""
        return [(left[1], right[0]) for left, right in zip(self.cds, self.cds[1:], strict=False)]

    @property
    def cds_length(self) -> int:
        return sum(end - start for start, end in self.cds)


@dataclass(slots=True)
class Gene:
    """A gene of the result. Its representative transcript comes first."""

    transcripts: list[Transcript]
    posterior: float = 1.0
    trusted: bool = False  # kept from the genome's own annotation, with its names
    source: str = ""  # for a lifted gene: the trusted gene that it comes from, as GENOME:ID
    lift_status: str = ""  # for a lifted gene: identical, changed or partial
    lift_changes: str = ""  # for one that is not identical: what differs from its source
