"""A genome's pooled evidence on disk, read by interval.

The genome's axis is cut into shards. Each has a file of the features that begin in it, and a file
of depth as steps, one strand after the other.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cgp_mpi.evidence.calibration import Sample, sample_evidence
from cgp_mpi.evidence.features import FEATURE, STRANDS, Calibration, Observed, pool_features
from cgp_mpi.evidence.steps import NO_STEPS, Steps
from cgp_mpi.formats.evidence.runs import Runs, cut_steps, pack_steps
from cgp_mpi.formats.fasta import Genome
from cgp_mpi.synteny.axis import Axis
from cgp_mpi.synteny.blocks import write_arrays

SHARD_BASES = 1 << 22
_LANE = 1 << 30  # positions; no shard is wider, so that three lanes fit 32 bits
_STEP = np.dtype([("position", np.uint32), ("depth", np.float32)])
_HELD = 1 << 20  # rows from runs that wait before they are folded into a shard


class ShardPlan(NamedTuple):
    start: int  # on the axis
    end: int
    bases: int
    stem: Path


class Shard(NamedTuple):
    start: int
    reach: int  # the end of its last step or longest feature
    stem: Path


def plan_shards(genome: Genome, folder: Path) -> list[ShardPlan]:
    axis = Axis([genome])
    # Where the count of bases changes pace along the axis: at each contig's start and end.
    places = np.column_stack([axis.origins[:-1], axis.origins[:-1] + axis.lengths]).ravel()
    bases = np.append(0, np.cumsum(axis.lengths).repeat(2)[:-1])
    by_bases = np.interp(np.arange(0, bases[-1], SHARD_BASES), bases, places).astype(np.int64)
    cuts = np.append(np.union1d(by_bases, np.arange(0, places[-1], _LANE)), places[-1] + 1)
    sizes = np.diff(np.interp(cuts, places, bases)).round().astype(int).tolist()
    bounds = pairwise(cuts.tolist())
    return [ShardPlan(start, end, size, folder / str(start)) for (start, end), size in zip(bounds, sizes, strict=True)]


def write_shard(plan: ShardPlan, sources: Sequence[Runs]) -> tuple[Shard | None, Sample]:
    """Pool the runs of all of a genome's files. A shard without evidence is not written."""
    width = plan.end - plan.start
    features = _pool(rows for runs in sources for rows in runs.features(plan.start, plan.end))
    depths = [_add(part for runs in sources for part in runs.depths(each, plan.start, plan.end)) for each in STRANDS]
    sample = sample_evidence(features, [depth.shifted(plan.start) for depth in depths], plan.bases)
    steps = np.concatenate([pack_steps(depth.shifted(lane * _LANE), _STEP) for lane, depth in enumerate(depths)])
    if not len(features) and not steps["depth"].any():
        return None, sample
    write_arrays(plan.stem.with_suffix(".features"), features)
    write_arrays(plan.stem.with_suffix(".depth"), steps)
    return Shard(plan.start, int(features["end"].max(initial=plan.start + width)), plan.stem), sample


def _pool(parts: Iterable[np.ndarray]) -> np.ndarray:
    held, count = [np.empty(0, FEATURE)], 0
    for part in parts:
        held.append(np.array(part))
        count += len(part)
        if count > _HELD:
            held, count = [pool_features(np.concatenate(held))], 0
    return pool_features(np.concatenate(held))


def _add(parts: Iterable[Steps]) -> Steps:
    held, count = [NO_STEPS], 0
    for part in parts:
        held.append(part)
        count += len(part.positions)
        if count > _HELD:
            held, count = [Steps.total(held)], 0
    return Steps.total(held)


@dataclass(frozen=True)
class EvidenceStore:
    """A small picklable handle."""

    genome: Genome
    shards: tuple[Shard, ...]
    calibration: Calibration

    def reader(self) -> "EvidenceReader":
        return EvidenceReader(self)


class EvidenceReader:
    """Reads many intervals of one store, keeping the last few shards open."""

    def __init__(self, store: EvidenceStore) -> None:
        self._store = store
        self._origins = Axis([store.genome]).origins
        self._starts = [shard.start for shard in store.shards]
        self._reaches = np.maximum.accumulate([0, *(shard.reach for shard in store.shards)])[1:]
        self._open = lru_cache(maxsize=2)(_open_shard)

    def read(self, contig: int, start: int, end: int) -> Observed:
        """The evidence on an interval of a contig, which is moved to begin at 0."""
        start, end = int(self._origins[contig] + start), int(self._origins[contig] + end)
        features: list[np.ndarray] = [np.empty(0, FEATURE)]
        depths: list[list[Steps]] = [[] for _ in STRANDS]
        for shard in self._store.shards[bisect_right(self._reaches, start) : bisect_left(self._starts, end)]:
            rows, reaches, steps = self._open(shard.stem)
            rows = rows[bisect_right(reaches, start) : bisect_left(rows["start"], end)]
            features.append(rows[rows["end"] > start])
            low, high = max(start - shard.start, 0), min(end - shard.start, _LANE)
            for lane, parts in enumerate(depths if low < high else ()):
                part = cut_steps(steps, lane * _LANE + low, lane * _LANE + high)
                parts.append(part.shifted(shard.start + low - start))
        joined = np.concatenate(features)
        joined["start"] -= start
        joined["end"] -= start
        return Observed(joined, tuple(map(Steps.total, depths)), self._store.calibration)


def _open_shard(stem: Path) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    features, path = np.fromfile(stem.with_suffix(".features"), FEATURE), stem.with_suffix(".depth")
    steps = np.asarray(np.memmap(path, _STEP, "r")) if path.stat().st_size else np.empty(0, _STEP)
    return features, np.maximum.accumulate(features["end"]), steps
