"""Kernels compile once, wherever the cache has to live, and never go stale."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import cgp_mpi
from tests.launchers import execute

KERNEL = """
from cgp_mpi.constant import FACTOR
from cgp_mpi.core.accelerate import kernel

@kernel
def scale(value):
    return FACTOR * value
"""
PROGRAM = (
    "import logging; logging.basicConfig(level='INFO'); from cgp_mpi.scaling import scale;"
    "print(scale(10), sum(scale.stats.cache_misses.values()))"
)
COMMAND = (sys.executable, "-B", "-c", PROGRAM)


@pytest.fixture
def install(tmp_path):
    """Options that run a copy of the core with one kernel, for a user whose home cannot be written."""
    package = tmp_path / "cgp_mpi"
    shutil.copytree(Path(cgp_mpi.__file__).with_name("core"), package / "core")
    (package / "__init__.py").touch()
    (package / "constant.py").write_text("FACTOR = 2\n")
    (package / "scaling.py").write_text(KERNEL)
    (tmp_path / "tmp").mkdir()
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("NUMBA_", "XDG_"))}
    return {"cwd": tmp_path, "env": environment | {"HOME": os.devnull, "TMPDIR": str(tmp_path / "tmp")}}


def test_simultaneous_processes_compile_once_and_say_so_without_writing_to_the_install(install):
    before = set((install["cwd"] / "cgp_mpi").rglob("*"))
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    outputs = [process.communicate() for process in [subprocess.Popen(COMMAND, **pipes, **install) for _ in range(3)]]
    assert sorted(stdout for stdout, _ in outputs) == ["20 0\n", "20 0\n", "20 1\n"]
    assert sum("Compiling kernels" in stderr for _, stderr in outputs) == 1
    assert set((install["cwd"] / "cgp_mpi").rglob("*")) == before


def test_a_change_in_an_imported_file_recompiles(install):
    assert execute(*COMMAND, **install).stdout == "20 1\n"
    (install["cwd"] / "cgp_mpi" / "constant.py").write_text("FACTOR = 3\n")
    assert execute(*COMMAND, **install).stdout == "30 1\n"


def test_a_damaged_cache_is_rebuilt(install):
    execute(*COMMAND, **install)
    next((install["cwd"] / "tmp").rglob("*.nbc")).write_bytes(b"")
    assert [execute(*COMMAND, **install).stdout for _ in range(2)] == ["20 1\n", "20 0\n"]
