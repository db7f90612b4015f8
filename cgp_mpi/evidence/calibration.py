"""Learning from the pooled libraries themselves how much a missing read means."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cgp_mpi.evidence.features import Calibration, Kind, Source
from cgp_mpi.evidence.steps import Steps

FLANK = 12  # exon bases beside a splice site over which its depth is taken
_GRID = 2.0 ** np.arange(-10, 24, 1 / 8)  # depths, yields and shares are counted in these bins
_BACKGROUND_QUANTILE = 0.2  # of bases; even a compact genome leaves so many unexpressed
_MIN_DEPTH = 4  # reads above the background, beside a site that is sampled
_MIN_SITES = 10
_CLEAN_SHARE = 0.5  # the median spliced read's junction has at least this share, unless most are misaligned


class Sample(NamedTuple):
    """Histograms over `_GRID`, whose first bin holds 0, from one stretch of a genome."""

    bases_by_depth: np.ndarray
    sites_by_yield: np.ndarray
    reads_by_share: np.ndarray  # spliced reads, by their junction's share of those that pass its ends


def sample_evidence(features: np.ndarray, depths: Sequence[Steps], bases: int) -> Sample:
    """Yields are taken at the sites where depth falls by half or more, as it does at a constitutive intron."""
    depth = Steps.total(depths)
    by_depth = _histogram(depth.values[:-1], np.diff(depth.positions))
    by_depth[0] = bases - by_depth[1:].sum()
    introns = features[(features["kind"] == Kind.INTRON) & (features["source"] == Source.RNA)]
    sites, site_of = np.unique(introns["start"], return_inverse=True)
    before, after = depth.mean(sites - FLANK, sites), depth.mean(sites, sites + FLANK)
    is_clear = (before - after >= _MIN_DEPTH) & (after <= before / 2)
    yields = np.bincount(site_of, introns["weight"])[is_clear] / (before - after)[is_clear]
    rivals = Steps.from_intervals(introns["start"], introns["end"], introns["weight"])
    shares = introns["weight"] / np.maximum(rivals.at(introns["start"]), rivals.at(introns["end"] - 1)).clip(_GRID[0])
    return Sample(by_depth, _histogram(yields, np.ones(len(yields))), _histogram(shares, introns["weight"]))


def calibrate(samples: Sequence[Sample]) -> Calibration:
    by_depth, by_yield, by_share = np.sum(samples, axis=0)
    junction_yield = _quantile(by_yield, 0.5) if by_yield.sum() >= _MIN_SITES else 0.0
    reliability = min(_quantile(by_share, 0.5) / _CLEAN_SHARE, 1.0) if by_share.any() else 1.0
    return Calibration(_quantile(by_depth, _BACKGROUND_QUANTILE), junction_yield, bool(by_share.any()), reliability)


def _histogram(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return np.bincount(np.searchsorted(_GRID, values, side="right"), weights, len(_GRID) + 1).astype(float)


def _quantile(histogram: np.ndarray, share: float) -> float:
    return float(np.append(0, _GRID)[np.searchsorted(np.cumsum(histogram), share * histogram.sum())])
