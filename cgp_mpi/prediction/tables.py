"""What regions hand to stitching: their owned exons, stretches and supported introns, in contig coordinates."""

from typing import NamedTuple

import numpy as np

from cgp_mpi.comparative.homology import end_anchors, segment_numbers
from cgp_mpi.core.region import MAX_FLANK, Region
from cgp_mpi.crf.candidates import Scored
from cgp_mpi.crf.exons import EXON, exon_keys, moved
from cgp_mpi.crf.graph import SUPPORTED_INTRON, stretch_numbers

_PLACE = [("genome", np.int32), ("contig", np.int32)]
EXON_ROW = np.dtype(
    [
        *_PLACE,
        ("exon", EXON),
        ("score", np.float32),  # for posteriors
        ("best_score", np.float32),  # for the best path
        ("potential", np.float32, 2),  # from the start of the owned stretch that the exon starts in
        ("columns", np.int64, 2),  # as in `Transcript.cds_columns`
    ]
)
STRETCH_ROW = np.dtype([*_PLACE, ("span", np.int64, 2), ("rise", np.float64, 2)])  # of the potential, by strand
INTRON_ROW = np.dtype([*_PLACE, ("intron", SUPPORTED_INTRON)])
EMPTY_TABLES = {
    "exons": np.empty(0, EXON_ROW),
    "stretches": np.empty(0, STRETCH_ROW),
    "introns": np.empty(0, INTRON_ROW),
}

CONTIG_SPACING = 100  # bases left between contigs that are laid end to end


class Contigs(NamedTuple):
    """Contigs of one genome laid end to end, with the stretches of neighbouring segments joined."""

    scored: Scored  # exons sorted by start
    best_score: np.ndarray
    columns: np.ndarray
    supported: np.ndarray
    numbers: np.ndarray  # of the contigs
    offsets: np.ndarray  # where each starts

    def take(self, rows: np.ndarray) -> "Contigs":
        """With only some of the exons."""
        return self._replace(
            scored=self.scored.take(rows), best_score=self.best_score[rows], columns=self.columns[rows]
        )

    def with_scores(self, added: np.ndarray) -> "Contigs":
        """With something added to both scores of each exon."""
        scored = self.scored._replace(score=self.scored.score + added)
        return self._replace(scored=scored, best_score=self.best_score + added)


def owned_tables(
    region: Region, scored: Scored, best_score: np.ndarray, owned: Scored, supported: np.ndarray
) -> dict[str, np.ndarray]:
    """An exon or intron belongs to the segment that owns its lowest base. `owned` is as in `Candidates`."""
    spans = np.stack([owned.exons["start"][::2], owned.exons["end"][::2]], axis=1)
    stretches, shift = _placed(region, spans[:, 0], STRETCH_ROW)
    stretches["span"], stretches["rise"] = spans + shift[:, None], np.diff(owned.potential).reshape(-1, 2)

    segments = region.segments[segment_numbers(region, scored.exons["start"])]
    loaded_end = segments["offset"] + segments["end"] - segments["start"]
    cut_short = (scored.exons["end"] == loaded_end) & (segments["end"] - segments["owned_end"] >= MAX_FLANK)
    rows = np.flatnonzero(_inside(spans, scored.exons["start"]) & ~cut_short)
    kept = scored.take(rows)
    exons, shift = _placed(region, kept.exons["start"], EXON_ROW)
    exons["exon"], exons["score"], exons["best_score"] = moved(kept.exons, shift), kept.score, best_score[rows]
    exons["potential"] = (
        kept.potential - owned.potential[2 * stretch_numbers(spans, kept.exons) + kept.exons["reverse"], :1]
    )
    exons["columns"] = _clade_columns(region, kept.exons)

    supported = np.sort(supported[_inside(spans, supported["start"])], order="start")
    introns, shift = _placed(region, supported["start"], INTRON_ROW)
    introns["intron"] = moved(supported, shift)
    return {"exons": exons, "stretches": stretches, "introns": introns}


def join_tables(tables: dict[str, np.ndarray]) -> Contigs:
    """Put together the rows of whole contigs of one genome, given in any order. There must be a stretch."""
    parts = tables["stretches"]
    parts = parts[np.lexsort([parts["span"][:, 0], parts["contig"]])]
    numbers, first = np.unique(parts["contig"], return_index=True)
    sizes = np.maximum.reduceat(parts["span"][:, 1], first) + CONTIG_SPACING
    offsets = np.cumsum(sizes) - sizes

    def laid_out(rows: np.ndarray) -> np.ndarray:
        return offsets[np.searchsorted(numbers, rows["contig"])]

    spans = parts["span"] + laid_out(parts)[:, None]
    opens = np.append(True, spans[1:, 0] != spans[:-1, 1])
    stretches = np.stack([spans[opens, 0], spans[np.roll(opens, -1), 1]], axis=1)
    before = np.cumsum(parts["rise"], axis=0) - parts["rise"]
    before -= before[opens][np.cumsum(opens) - 1]
    closings = np.add.reduceat(parts["rise"], np.flatnonzero(opens))

    exons = moved(tables["exons"]["exon"], laid_out(tables["exons"]))
    order = np.lexsort([exon_keys(tables["exons"]["exon"]), exons["start"]])
    exons, rows = exons.take(order), tables["exons"].take(order)
    potential = rows["potential"] + before[stretch_numbers(spans, exons), exons["reverse"].astype(int)][:, None]
    scored = Scored(exons, rows["score"].astype(float), potential, stretches, closings)
    supported = np.sort(moved(tables["introns"]["intron"], laid_out(tables["introns"])))
    return Contigs(scored, rows["best_score"].astype(float), rows["columns"], supported, numbers, offsets)


def _inside(spans: np.ndarray, positions: np.ndarray) -> np.ndarray:
    return np.searchsorted(spans.ravel(), positions, side="right") % 2 == 1


def _placed(region: Region, positions: np.ndarray, dtype: np.dtype) -> tuple[np.ndarray, np.ndarray]:
    """Rows that have their genome and contig, and what turns each position into a contig coordinate."""
    segments, rows = region.segments.take(segment_numbers(region, positions)), np.zeros(len(positions), dtype)
    rows["genome"], rows["contig"] = segments["genome"], segments["contig"]
    return rows, segments["start"] - segments["offset"]


def _clade_columns(region: Region, exons: np.ndarray) -> np.ndarray:
    if not region.alignment:
        return np.full((len(exons), 2), -1)
    anchors = end_anchors(region, exons)
    columns = np.where(anchors >= 0, region.alignment.clade_column[anchors >> 1] ^ anchors & 1, -1)
    return np.where(exons["reverse"][:, None], columns[:, ::-1], columns)
