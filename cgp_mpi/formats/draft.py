"""A transcript as a file describes it, before it has been checked."""

from array import array
from dataclasses import dataclass, field

from cgp_mpi.core.genes import Span


@dataclass(slots=True)
class Draft:
    """Spans are in the file's order, and may repeat, touch or overlap."""

    contig: str
    strand: int  # +1, -1, or 0 if it is unknown or mixed
    name: str
    gene: str = ""
    cds: list[tuple[int, int, int, str]] = field(default_factory=list)  # start, end, phase, the line's own ID
    stop_codon: list[Span] = field(default_factory=list)
    exon_bounds: array = field(default_factory=lambda: array("q"))  # start, end, start...: there are millions
    is_pseudogene: bool = False

    @property
    def exons(self) -> list[Span]:
        return list(zip(self.exon_bounds[::2], self.exon_bounds[1::2], strict=True))
