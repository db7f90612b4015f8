"""Following RNA outwards from a CDS's end: along its depth, over its junctions, to where it stops."""

from collections.abc import Callable

import numpy as np

from cgp_mpi.core.genes import Span
from cgp_mpi.evidence.calibration import FLANK
from cgp_mpi.evidence.features import Kind, Source, Stranded
from cgp_mpi.evidence.flank import FIVE, THREE
from cgp_mpi.evidence.hinted import hint_weights
from cgp_mpi.evidence.steps import Steps

_LONGEST_EXON = {FIVE: 3000, THREE: 15_000}  # untranslated bases
_END_KIND = {FIVE: Kind.TRANSCRIPT_START, THREE: Kind.TRANSCRIPT_END}
_BLIND_REACH = {FIVE: 300, THREE: 50}  # bases to a junction, where there is no depth to follow
_MIN_SPLICED = {FIVE: 0.3, THREE: 0.5}  # share of the reads at a junction's near site
_MIN_LEVEL = 0.1  # a junction's reads, as a share of the gene's
_MAX_INTRONS = 6
_OVERHANG = 12  # bases; the least that is known of the exon beyond a junction
_LEVEL_BASES = 200  # over which the level of expression is taken
_END_SHARE = 0.06  # of the level: less depth is outside the transcript
_COVERED = 0.06  # nats for a covered base
_READ_LENGTH = 100  # bases; a gap this long costs a nat for each read of the level
_VALLEY_BASES = 60
_VALLEY_RISE = 3.0  # depth that rises so many times again, after falling by half, is another transcript's
_END_HINT = 6.0  # nats
_MIN_GAIN = 1.0  # nats; with less, the evidence shows no UTR

EndScores = Callable[[int, int], np.ndarray | float]


def trace_utr(evidence: Stranded, side: str, coding: list[Span], limit: int, prior: EndScores) -> list[Span] | None:
    """The untranslated exons as distances up to `limit`, or None if the evidence shows nothing.

    `evidence` and the `coding` exons are in distances too. `prior(near, far)` scores the ends of an exon.
    """
    level = _level(evidence.depth, coding)
    depth = _with_hinted_parts(evidence, level)
    junctions = evidence.select(Kind.INTRON)
    junction_yield = evidence.calibration.junction_yield
    coding_reads = junctions["weight"][junctions["end"] <= 0].max(initial=0)
    least_reads = _MIN_LEVEL * (junction_yield * level if junction_yield else coding_reads)
    junctions = junctions[(junctions["start"] >= 0) & (junctions["end"] + _OVERHANG <= limit)]
    junctions = junctions[(junctions["weight"] >= least_reads) | (junctions["source"] == Source.MANUAL)]
    retained = junction_yield * evidence.depth.mean(junctions["start"], junctions["start"] + FLANK)
    junctions = junctions[junctions["weight"] >= _MIN_SPLICED[side] * (junctions["weight"] + retained)]
    exons: list[Span] = []
    near = 0
    while True:
        gain = _gain(depth, level, near, min(near + _LONGEST_EXON[side], limit), limit)
        reach = near + max(int(np.argmax(gain)) + _OVERHANG, _BLIND_REACH[side] * (level < 1))
        junction = _next_junction(junctions, near + bool(exons), reach)
        if junction is None or len(exons) == _MAX_INTRONS:
            break
        exons.append((near, junction[0]))
        near = junction[1]
        level = min(level, float(depth.mean(np.array([near]), np.array([near + _OVERHANG]))[0]) or level)
    ends = evidence.select(_END_KIND[side])
    if len(ends):
        hinted = Steps.from_intervals(ends["start"] + 1, ends["end"] + 1, _END_HINT * hint_weights(ends))
        gain += hinted.at(near + np.arange(len(gain)))
    if not exons and gain.max() < _MIN_GAIN:
        return None
    shortest = min(_OVERHANG * bool(exons), len(gain) - 1)
    return [*exons, (near, near + shortest + int(np.argmax((gain + prior(near, near + len(gain) - 1))[shortest:])))]


def _level(depth: Steps, coding: list[Span]) -> float:
    """The mean depth of the coding bases that are nearest to the UTR."""
    start, end = np.array(coding[::-1]).T
    taken = np.diff(np.minimum(np.cumsum(end - start), _LEVEL_BASES), prepend=0)
    return float(depth.sum(end - taken, end).sum() / taken.sum())


def _with_hinted_parts(evidence: Stranded, level: float) -> Steps:
    parts = evidence.select(Kind.UTR_PART, Kind.EXON_PART, Kind.EXON)
    parts = parts[(parts["kind"] == Kind.UTR_PART) | (parts["source"] != Source.RNA)]
    if not len(parts):
        return evidence.depth
    return Steps.total([evidence.depth, Steps.from_intervals(parts["start"], parts["end"], max(level, 1))])


def _gain(depth: Steps, level: float, near: int, far: int, limit: int) -> np.ndarray:
    """The log-odds that the exon covers 0, 1, 2... bases from `near`; cut short where another transcript begins."""
    values = depth.at(np.arange(near, far))
    excess = values / (_END_SHARE * max(level, 1)) - 1
    per_base = np.where(excess > 0, _COVERED * np.minimum(excess, 1), excess * level / _READ_LENGTH)
    gain = np.append(0, np.cumsum(per_base))
    covered = int(np.argmax(gain))
    windows = values[: covered // _VALLEY_BASES * _VALLEY_BASES].reshape(-1, _VALLEY_BASES).mean(axis=1)
    lowest = np.minimum.accumulate(windows)
    rises = np.flatnonzero((lowest < level / 2) & (windows > _VALLEY_RISE * (lowest + 2)))
    if not len(windows) or (not len(rises) and near + covered < limit - _OVERHANG):
        return gain
    valley = int(np.argmin(windows[: rises[0] if len(rises) else None]))
    return gain[: (valley + 1) * _VALLEY_BASES]


def _next_junction(junctions: np.ndarray, first: int, last: int) -> Span | None:
    """Of the junctions that leave between two distances, the nearest, or a stronger one that overlaps it."""
    leaving = junctions[(junctions["start"] >= first) & (junctions["start"] <= last)]
    if not len(leaving):
        return None
    rivals = leaving[leaving["start"] < leaving["end"][np.argmin(leaving["start"])]]
    best = rivals[np.argmax(rivals["weight"])]
    return int(best["start"]), int(best["end"])
