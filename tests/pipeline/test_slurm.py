"""The job templates, under a real single-node Slurm on loopback."""

import getpass
import os
import re
import shlex
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.launchers import HANG_SECONDS, execute, mpich

JOBS = Path(__file__).parents[2] / "jobs"
PROGRAMS = ("mungekey", "munged", "slurmctld", "slurmd", "sbatch", "srun", "scontrol", "scancel", "sinfo")
SLURM_CONF = """
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
SlurmUser={user}
SlurmdUser={user}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket={folder}/munge.sock,cred_expire=10
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=1,batch_sched_delay=0
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=127.0.0.1 CPUs=8 RealMemory=32000
PartitionName=debug Nodes=ALL Default=YES State=UP
"""


def free_ports(count):
    with ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


def wait_for(condition):
    deadline = time.monotonic() + HANG_SECONDS
    while not (value := condition()):
        assert time.monotonic() < deadline, "Slurm did not get there"
        time.sleep(0.2)
    return value


@pytest.fixture(scope="module")
def slurm():
    """The environment in which Slurm's commands reach a private cluster."""
    mpich(2)
    path = f"{os.environ['PATH']}{os.pathsep}/usr/sbin"
    if missing := [program for program in PROGRAMS if not shutil.which(program, path=path)]:
        pytest.skip(f"{missing[0]} is missing: install Debian's slurm-wlm and munge")
    if execute("hostname", "--ip-address").stdout.split() != ["127.0.0.1"]:
        pytest.skip("a Slurm on loopback needs this machine's name to resolve to 127.0.0.1")
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))  # short enough for a socket's path
        folder.chmod(0o755)
        for name in ("state", "spool"):
            (folder / name).mkdir()
        (folder / "slurm.conf").write_text(
            SLURM_CONF.format(folder=folder, ports=free_ports(2), user=getpass.getuser())
        )
        environment = {name: value for name, value in os.environ.items() if not name.startswith(("SLURM", "SBATCH"))}
        environment |= {"PATH": path, "SLURM_CONF": str(folder / "slurm.conf"), "SLURM_MPI_TYPE": "pmi2"}

        def start(*command):
            daemon = stack.enter_context(subprocess.Popen(command, env=environment, cwd=folder))
            stack.callback(daemon.terminate)
            return daemon

        execute("mungekey", "--create", f"--keyfile={folder}/key", env=environment, check=True)
        files = [f"--{name}-file={folder}/{name}" for name in ("key", "pid", "seed")]
        munged = start("munged", "--foreground", f"--socket={folder}/munge.sock", *files)
        wait_for(lambda: (folder / "munge.sock").exists() or munged.poll() is not None)
        daemons = [munged, start("slurmctld", "-D"), start("slurmd", "-D", "-N", "localhost")]

        def node_is_idle():
            assert all(daemon.poll() is None for daemon in daemons), "a daemon did not start"
            return execute("sinfo", "--noheader", "--format=%t", env=environment).stdout == "idle\n"

        wait_for(node_is_idle)
        yield environment


def run_job(template, config, results, environment):
    """Submit a template for 2 tasks and wait for its end; return its log."""
    log = config.with_name("job.log")
    options = ["--parsable", "--ntasks=2", f"--output={log}"]
    job = execute("sbatch", *options, JOBS / template, config, results, env=environment, check=True).stdout.strip()

    def final_state():
        state = re.search(r"JobState=(\w+)", execute("scontrol", "show", "job", job, env=environment).stdout)[1]
        if state == "PENDING":  # skip the delay after a requeue
            time.sleep(2)  # Slurm revokes a credential that dates from the second of the requeue
            execute("scontrol", "update", f"job={job}", "StartTime=now", env=environment)
        return state not in ("PENDING", "RUNNING", "COMPLETING") and state

    assert wait_for(final_state) == "COMPLETED", log.read_text()
    return log.read_text()


def exported(results):
    return {path.name: path.read_bytes() for path in results.with_name("results-gff").iterdir()}


@pytest.mark.parametrize("template", ["one-node.sbatch", "many-nodes.sbatch"])
def test_a_template_annotates_and_exports(slurm, config, results, reference, template):
    assert "ranks: 2" in run_job(template, config, results, slurm)
    assert exported(results) == reference.gff


def test_the_preemptible_job_requeues_itself_and_resumes(slurm, config, results, reference, tmp_path):
    mishap = [sys.executable, str(Path(__file__).with_name("mishaps.py")), "time_limit", "3"]
    (tmp_path / "cgp-mpi").write_text(f'#!/bin/sh\nexec {shlex.join(mishap)} "$@"\n')
    (tmp_path / "cgp-mpi").chmod(0o755)
    log = run_job("preemptible.sbatch", config, results, slurm | {"PATH": f"{tmp_path}{os.pathsep}{slurm['PATH']}"})
    assert re.search("stopped by SIGUSR1.*regions are already done", log, re.DOTALL), log
    assert exported(results) == reference.gff


def test_srun_without_mpi_support_is_refused_before_anything_is_written(slurm, config, results):
    process = execute("srun", "--ntasks=2", "--mpi=none", "cgp-mpi", config, env=slurm)
    assert (process.returncode, process.stderr.count("--mpi=pmi2")) == (2, 1)
    assert not list(config.parent.glob("results*"))
