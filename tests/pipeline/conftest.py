"""One small simulated clade of many regions, and the result of an undisturbed run on it."""

import shutil
from pathlib import Path
from typing import NamedTuple

import pytest
import yaml

from benchmarks.kills import export
from cgp_mpi.results.reader import Results
from tests.launchers import execute
from tests.simulate import simulate_clade

SMALL_REGIONS = {"region_size": 20_000, "region_size_per_genome": 0}


class Reference(NamedTuple):
    folder: Path  # the inputs and config.yaml, without a result
    results: Path
    gff: dict[str, bytes]
    regions: int


@pytest.fixture(scope="session")
def reference(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clade")
    clade = simulate_clade(folder, genomes=4, genes=20, seed=5)
    config = {
        "genomes": {name: path.name for name, path in clade.fastas.items()},
        "alignment": clade.alignment.name,
        "model": "fly",
        "settings": SMALL_REGIONS,
    }
    (folder / "config.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
    results = tmp_path_factory.mktemp("reference") / "results.h5"
    process = execute("cgp-mpi", folder / "config.yaml", "--output", results)
    assert process.returncode == 0, process.stderr
    with Results(results) as opened:
        regions = len(opened.column("convergence", "exact"))
    gff = export(results)
    assert regions >= 8 and all(b"\tCDS\t" in text for text in gff.values())
    return Reference(folder, results, gff, regions)


@pytest.fixture
def config(reference, tmp_path):
    """The config of a fresh copy of the clade, in a folder whose name has a space."""
    return shutil.copytree(reference.folder, tmp_path / "my clade") / "config.yaml"


@pytest.fixture
def results(config):
    return config.with_name("results.h5")
