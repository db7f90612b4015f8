"""`cgp-mpi`, with a mishap in one region: `python mishaps.py MISHAP REGION ARGUMENTS...`."""

import os
import signal
import subprocess
import sys
import time

from cgp_mpi.cli.main import main
from cgp_mpi.parallel.signals import raise_if_stop_requested
from cgp_mpi.pipeline import regions


def crash():
    raise ZeroDivisionError("on purpose")


def stop():
    os.kill(os.getpid(), signal.SIGUSR1)


def kill():
    os.kill(os.getpid(), signal.SIGKILL)


def terminate_launcher():
    """Send SIGTERM to the mpiexec that started this rank, by way of its proxy."""
    with open(f"/proc/{os.getppid()}/stat") as status:
        os.kill(int(status.read().rpartition(")")[2].split()[1]), signal.SIGTERM)
    _await_stop()


def time_limit():
    """Warn the batch script as Slurm does before the time limit, in the job's first run only."""
    if "SLURM_RESTART_COUNT" not in os.environ:
        subprocess.run(["scancel", "--batch", "--signal=USR1", os.environ["SLURM_JOB_ID"]], check=True)
        _await_stop()


def _await_stop():
    for _ in range(1000):
        raise_if_stop_requested()
        time.sleep(0.05)


def predict_with_mishap(region, *arguments, predict=regions.predict_region):
    if region.number == int(sys.argv[2]):
        globals()[sys.argv[1]]()
    return predict(region, *arguments)


if __name__ == "__main__":
    regions.predict_region = predict_with_mishap
    sys.exit(main(sys.argv[3:]))
