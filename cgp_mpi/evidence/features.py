"""What every evidence format is reduced to: a table of features, and read depth by strand."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from cgp_mpi.evidence.steps import NO_STEPS, Steps


class Kind(IntEnum):
    """What a feature claims about its interval."""

    INTRON = 0  # exactly this intron
    DONOR = 1  # a signal lies somewhere inside
    ACCEPTOR = 2
    START = 3
    STOP = 4
    TRANSCRIPT_START = 5
    TRANSCRIPT_END = 6
    EXON = 7  # exactly this exon, coding or not
    CDS = 8  # exactly this coding exon
    EXON_PART = 9  # every base is of this class
    CDS_PART = 10
    UTR_PART = 11
    INTRON_PART = 12
    INTERGENIC_PART = 13
    NONEXON_PART = 14
    GENIC_PART = 15


class Source(IntEnum):
    RNA = 0  # shows transcription and splicing, not translation
    PROTEIN = 1
    MANUAL = 2  # a user's decision
    REPEAT = 3


NO_PHASE = -1
NO_PRIORITY = -1
RELIABLE = 0.5  # `Calibration.reliability` below which RNA is mostly noise

FEATURE = np.dtype(
    [
        ("start", np.int64),
        ("end", np.int64),
        ("kind", np.int8),
        ("source", np.int8),
        ("strand", np.int8),  # +1, -1, or 0 for either
        ("phase", np.int8),  # bases before the first whole codon, or NO_PHASE
        ("priority", np.int16),
        ("weight", np.float32),  # reads, transcripts or proteins that show it
    ]
)
STRANDS = (1, -1, 0)  # the order in which depths are listed


def strand_lane(strand: np.ndarray) -> np.ndarray:
    """The place of each strand in STRANDS."""
    return np.array([2, 0, 1])[strand]


def make_features(start: np.ndarray, end: np.ndarray, kind: Kind, **fields: np.ndarray | float) -> np.ndarray:
    """RNA features of weight 1 on either strand, unless `fields` say otherwise."""
    features = np.zeros(len(start), FEATURE)
    defaults = {"start": start, "end": end, "kind": kind, "phase": NO_PHASE, "priority": NO_PRIORITY, "weight": 1}
    for name, values in (defaults | fields).items():
        features[name] = values
    return features


def pool_features(features: np.ndarray) -> np.ndarray:
    """Sort by start, and join features that differ only in weight."""
    names = [name for name in FEATURE.fields or () if name != "weight"]
    features = features[np.lexsort([features[name] for name in reversed(names)])]
    is_first = np.arange(len(features)) == 0
    for name in names:
        is_first[1:] |= features[name][1:] != features[name][:-1]
    pooled = features[is_first]
    pooled["weight"] = np.bincount(np.cumsum(is_first) - 1, features["weight"])
    return pooled


def pool_introns(introns: np.ndarray) -> np.ndarray:
    """One row for each of a strand's introns, whatever its sources and priorities."""
    return pool_features(make_features(introns["start"], introns["end"], Kind.INTRON, weight=introns["weight"]))


def sum_by_key(keys: np.ndarray, weights: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """For each wanted key, the total weight of the rows that have it."""
    return Steps.from_intervals(keys, keys + 1, weights).at(wanted)


class Calibration(NamedTuple):
    """What a genome's pooled libraries say about themselves."""

    background: float  # depth of sequence that is not expressed
    junction_yield: float  # spliced reads at a real splice site, per unit of depth beside it; 0 if unknown
    has_junctions: bool
    reliability: float  # 1, or less where junctions mostly contradict each other; scales all that RNA says


class Observed(NamedTuple):
    """A genome's evidence on one interval."""

    features: np.ndarray  # FEATURE, sorted by start; they may reach beyond the interval
    depths: tuple[Steps, ...]  # for each of STRANDS; 0 outside the interval
    calibration: Calibration

    def trustworthy(self) -> "Observed":
        """Without the RNA, if it is mostly noise."""
        if self.calibration.reliability >= RELIABLE:
            return self
        return Observed(self.features[self.features["source"] != Source.RNA], (NO_STEPS,) * 3, self.calibration)

    def along(self, strand: int) -> "Stranded":
        """What can lie on one strand, from 5' to 3': on the reverse strand, coordinates are negated."""
        depth = Steps.total([self.depths[STRANDS.index(strand)], self.depths[STRANDS.index(0)]])
        depth = Steps(depth.positions, np.maximum(depth.values - self.calibration.background, 0))
        forward = Stranded(self.features[self.features["strand"] != -strand], depth, self.calibration)
        return forward if strand > 0 else forward.mirrored()


class Stranded(NamedTuple):
    """The evidence for one strand."""

    features: np.ndarray  # FEATURE
    depth: Steps  # above the background
    calibration: Calibration

    def select(self, *kinds: Kind) -> np.ndarray:
        is_chosen = np.zeros(len(Kind), bool)
        is_chosen[list(kinds)] = True
        return self.features[is_chosen[self.features["kind"]]]

    def mirrored(self) -> "Stranded":
        features = self.features.copy()
        features["start"], features["end"] = -self.features["end"], -self.features["start"]
        return Stranded(features, self.depth.mirrored(), self.calibration)

    def cut(self, start: int, end: int) -> "Stranded":
        """Only what bears on an interval."""
        features = self.features[(self.features["end"] > start) & (self.features["start"] < end)]
        return Stranded(features, self.depth.cut(start, end), self.calibration)

    def shifted(self, distance: int) -> "Stranded":
        features = self.features.copy()
        features["start"] += distance
        features["end"] += distance
        return Stranded(features, self.depth.shifted(distance), self.calibration)
