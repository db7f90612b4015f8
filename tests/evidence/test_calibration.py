import numpy as np
import pytest

from cgp_mpi.evidence.calibration import calibrate, sample_evidence
from cgp_mpi.evidence.features import Kind, make_features
from cgp_mpi.evidence.steps import Steps

BASES = 100_000
STARTS = np.arange(1000, BASES - 1000, 2000)


def calibration_of(introns, background=0.0):
    exons = Steps.from_intervals(np.append(STARTS - 200, STARTS + 100), np.append(STARTS, STARTS + 300), 100.0)
    everywhere = Steps.from_intervals(np.array([0]), np.array([BASES]), background)
    return calibrate([sample_evidence(introns, [exons, everywhere], BASES)])


@pytest.mark.parametrize("background", [0, 3])
def test_background_and_junction_yield_are_recovered(background):
    found = calibration_of(make_features(STARTS, STARTS + 100, Kind.INTRON, weight=60), background)
    assert found == pytest.approx((background, 0.6, True, 1.0), rel=0.1)


def test_junctions_scattered_at_random_are_unreliable():
    start, end = np.sort(np.random.default_rng(0).integers(BASES, size=(2, 500)), axis=0)
    assert calibration_of(make_features(start, end + 20, Kind.INTRON)).reliability < 0.1
