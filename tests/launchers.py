"""Command prefixes that start several ranks under each MPI."""

import ctypes.util
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

HANG_SECONDS = 300  # allows for a first compilation on a busy machine
OPEN_MPI_OPTIONS = (
    "OMPI_ALLOW_RUN_AS_ROOT=1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1",
    "OMPI_MCA_rmaps_base_oversubscribe=1",
    "PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe",
    "OMPI_MCA_btl=^tcp",
)


def mpich(ranks):
    launcher = Path(sys.executable).with_name("mpiexec.hydra")
    if not launcher.exists():
        pytest.skip("MPICH is missing: install the `mpich` extra")
    return [str(launcher), "-n", str(ranks)]


def open_mpi_launcher(ranks):
    """Open MPI's launcher alone; the ranks load whichever library mpi4py finds first."""
    if not shutil.which("mpirun.openmpi"):
        pytest.skip("Open MPI is missing: install Debian's openmpi-bin")
    return ["env", *OPEN_MPI_OPTIONS, "mpirun.openmpi", "-n", str(ranks)]


def open_mpi_library():
    """The setting that makes mpi4py load Open MPI."""
    if not ctypes.util.find_library("mpi"):
        pytest.skip("Open MPI's library is missing: install Debian's openmpi-bin")
    return "MPI4PY_LIBMPI=libmpi.so.40"


def open_mpi(ranks):
    return ["env", open_mpi_library(), *open_mpi_launcher(ranks)]


def execute(*command, **options):
    """Run a command to its end. A hang fails the test."""
    return subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=HANG_SECONDS, **options)
