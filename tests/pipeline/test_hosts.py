"""Runs across two hosts: network namespaces with names of their own, joined by one link and to nothing else."""

import json
import os
import shlex
import shutil
from contextlib import ExitStack

import pytest

from benchmarks.kills import export
from tests.launchers import execute, mpich, open_mpi

HOSTS = ("192.0.2.1", "192.0.2.2")  # reserved for documentation
LINK = "link0"
# In place of ssh: runs a command on the host that its first argument names.
AGENT = """#!/bin/sh
host=$1; shift
exec ip netns exec {prefix}$host unshare --uts sh -c "hostname $host; $*"
"""


@pytest.fixture
def agent(tmp_path):
    prefix = f"cgp-mpi-{os.getpid()}-"
    spaces = [prefix + host for host in HOSTS]
    with ExitStack() as stack:
        for space in spaces:
            if not shutil.which("ip") or execute("ip", "netns", "add", space).returncode:
                pytest.skip("network namespaces need root on Linux, and Debian's iproute2")
            stack.callback(execute, "ip", "netns", "delete", space)
        execute("ip", "-n", spaces[0], *f"link add {LINK} type veth peer {LINK} netns {spaces[1]}".split(), check=True)
        for space, host in zip(spaces, HOSTS, strict=True):
            for command in (f"address add {host}/24 dev {LINK}", f"link set {LINK} up", "link set lo up"):
                execute("ip", "-n", space, *command.split(), check=True)
        path = tmp_path / "agent"
        path.write_text(AGENT.format(prefix=prefix))
        path.chmod(0o755)
        yield path


def across_with_mpich(agent):
    tcp = ["-genv", "UCX_TLS", "tcp,self"]
    return [*mpich(4), *tcp, "-hosts", ",".join(HOSTS), "-launcher", "rsh", "-launcher-exec", agent]


def across_with_open_mpi(agent):
    options = ["--mca", "plm_rsh_agent", agent, "--mca", "btl", "tcp,self", "-x", "MPI4PY_LIBMPI"]
    return [*open_mpi(4), *options, "--host", ",".join(f"{host}:2" for host in HOSTS)]


@pytest.mark.parametrize("launcher", [across_with_mpich, across_with_open_mpi])
def test_ranks_on_two_hosts_give_the_gff3_of_one(agent, config, results, reference, launcher):
    process = execute(agent, HOSTS[0], shlex.join(map(str, [*launcher(agent), shutil.which("cgp-mpi"), config])))
    assert process.returncode == 0, process.stderr
    assert "ranks: 4" in process.stderr
    assert export(results) == reference.gff
    (link,) = json.loads(execute(agent, HOSTS[1], f"ip -json -statistics link show {LINK}").stdout)
    assert link["stats64"]["rx"]["bytes"] > 1_000_000  # the model, at least
