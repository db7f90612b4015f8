"""The `cgp-mpi` command as a whole."""

import sys

import pytest

from cgp_mpi import __version__
from cgp_mpi.cli.main import COMMANDS
from tests.launchers import execute

HEAVY = {"numpy", "numba", "h5py", "mpi4py", "Bio"}


@pytest.mark.parametrize("command", [[], *([name] for name in COMMANDS)], ids=str)
def test_help_imports_nothing_heavy(command):
    process = execute(sys.executable, "-X", "importtime", "-m", "cgp_mpi", *command, "--help")
    assert (process.returncode, process.stdout[:6]) == (0, "usage:")
    assert not HEAVY & {line.rpartition("|")[2].strip() for line in process.stderr.splitlines()}


def test_the_version_is_printed():
    assert execute("cgp-mpi", "--version").stdout == f"cgp-mpi {__version__}\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [([], "usage:"), (["missing.yaml"], "missing.yaml"), (["chekc", "config.yaml"], "did you mean 'check'")],
)
def test_a_bad_command_line_gets_a_message_and_status_2(arguments, message, tmp_path):
    process = execute("cgp-mpi", *arguments, cwd=tmp_path)
    assert (process.returncode, process.stdout) == (2, "")
    assert message in process.stderr
    assert "Traceback" not in process.stderr
