"""Adding UTRs to the genes of a contig. No CDS changes, and no UTR reaches another gene's CDS."""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from cgp_mpi.core.genes import Gene, Span, Transcript
from cgp_mpi.core.spans import merge_spans
from cgp_mpi.evidence.features import Observed, Stranded
from cgp_mpi.evidence.flank import FIVE, THREE, Fetch, Flank
from cgp_mpi.evidence.utr_model import UtrModel, end_scores, predict_utr
from cgp_mpi.evidence.utr_trace import trace_utr

_REACH = 200_000  # bases from a CDS, introns included
_WINDOW = 500_000  # bases


class Contig(NamedTuple):
    length: int
    fetch: Fetch
    read: Callable[[int, int], Observed] | None  # the evidence on an interval, moved to begin at 0


def add_utrs(genes: Sequence[Gene], contig: Contig, model: UtrModel | None) -> None:
    """Set `exons` of the predicted transcripts. Evidence decides where it shows a UTR, and the model elsewhere."""
    spans = [(*span, number) for number, gene in enumerate(genes) for each in gene.transcripts for span in each.cds]
    neighbours = _Neighbours(np.array(spans).reshape(-1, 3), contig.length)
    windows = _Windows(contig.read, contig.length) if contig.read else None
    for number, gene in enumerate(genes):
        known: dict[tuple[Flank, str], list[Span]] = {}
        for transcript in () if gene.trusted else gene.transcripts:
            utrs = []
            for side, is_complete in ((FIVE, transcript.has_start), (THREE, transcript.has_stop)):
                flank = Flank.of(transcript, side)
                if is_complete and (flank, side) not in known:
                    found = _find_utr(transcript, side, neighbours.room(flank, number), contig.fetch, windows, model)
                    known[flank, side] = [flank.to_contig(near, far) for near, far in found if far > near]
                utrs += known[flank, side] if is_complete else []
            transcript.exons = merge_spans(transcript.cds + utrs) if utrs else []


def _find_utr(
    transcript: Transcript, side: str, limit: int, fetch: Fetch, windows: "_Windows | None", model: UtrModel | None
) -> list[Span]:
    flank = Flank.of(transcript, side)
    if windows and limit:
        coding = flank.from_contig(transcript.cds)
        evidence = windows.outwards(flank, transcript.strand, max(coding[0][0], -_REACH), limit)
        prior = partial(end_scores, model, side, flank, fetch) if model else lambda near, far: 0.0
        if traced := trace_utr(evidence, side, coding, limit, prior):
            return traced
    return predict_utr(model, side, flank, fetch, limit) if model and limit else []


class _Windows:
    """A contig's evidence, read for many neighbouring genes at once."""

    def __init__(self, read: Callable[[int, int], Observed], length: int) -> None:
        self._read, self._length = read, length
        self._window = lru_cache(maxsize=2)(self._load)

    def outwards(self, flank: Flank, strand: int, near: int, far: int) -> Stranded:
        """The evidence of a strand between two distances, which are within `_REACH`."""
        origin = flank.direction * flank.boundary
        evidence = self._window(flank.boundary // _WINDOW)[strand, flank.direction]
        return evidence.cut(origin + near, origin + far).shifted(-origin)

    def _load(self, number: int) -> dict[tuple[int, int], Stranded]:
        """By strand and direction; coordinates are the contig's, times the direction."""
        start, end = max(number * _WINDOW - _REACH, 0), min((number + 1) * _WINDOW + _REACH, self._length)
        observed, views = self._read(start, end).trustworthy(), {}
        for strand in (1, -1):
            evidence = observed.along(strand).shifted(strand * start)
            views[strand, strand], views[strand, -strand] = evidence, evidence.mirrored()
        return views


class _Neighbours:
    """The coding spans of a contig's genes, in each direction."""

    def __init__(self, spans: np.ndarray, length: int) -> None:
        self._ends = {1: length, -1: 0}
        self._rows = {1: spans, -1: np.column_stack([-spans[:, 1], -spans[:, 0], spans[:, 2]])}
        self._rows = {direction: rows[np.argsort(rows[:, 0])] for direction, rows in self._rows.items()}
        self._reaches = {direction: np.maximum.accumulate(rows[:, 1]) for direction, rows in self._rows.items()}

    def room(self, flank: Flank, gene: int) -> int:
        """The distance from a CDS's end to the next CDS of another gene, or to the contig's end."""
        position, rows = flank.direction * flank.boundary, self._rows[flank.direction]
        room = min(self._ends[flank.direction] - position, _REACH)
        for start, end, owner in rows[np.searchsorted(self._reaches[flank.direction], position, side="right") :]:
            if owner != gene and end > position:
                return int(np.clip(start - position, 0, room))
        return room
