"""The scripts that enlarge a clade and project a run onto many ranks."""

import sys
from pathlib import Path

import numpy as np
import pytest

from benchmarks.projection import CLADE_BASES, RootCosts, Work, grow_run, root_costs
from cgp_mpi.results.reader import Results
from tests.launchers import execute


def test_an_enlarged_clade_is_valid_and_has_more_and_longer_contigs(config, reference, tmp_path):
    enlarge = (sys.executable, "-m", "benchmarks.enlarge", config, tmp_path / "large", "--times", 2, "--joined", 3)
    execute(*enlarge, cwd=Path(__file__).parents[2], check=True)
    log = execute("cgp-mpi", "check", tmp_path / "large" / "config.yaml", check=True).stderr
    with Results(reference.results) as results:
        lengths, aligned = results.column("contigs", "length"), results.column("genomes", "aligned_bases")
    assert f"with {6 * lengths.sum():,} bases; contigs: {2 * len(lengths)}" in log
    assert f"covering {aligned.sum() / lengths.sum():.1%}" in log


def test_growing_a_run_scales_the_time_of_its_regions_by_the_bases(reference):
    with Results(reference.results) as results:
        stages = {stage.name: stage for stage in grow_run(results, RootCosts(0, {}))}
        growth, timings = CLADE_BASES / root_costs(results).bases, results.table("timings")
    measured = timings["seconds"][timings["stage"] == b"regions"][0]
    assert stages["regions"].cpu_seconds() == pytest.approx(measured * growth, rel=1e-3)


def test_projected_time_is_the_serial_part_plus_the_shared_one():
    stage = Work("regions", 5.0, [(np.ones(2550), np.full(2550, 10.0))])
    assert stage.wall_seconds(256) == pytest.approx(5 + 100, abs=1)
