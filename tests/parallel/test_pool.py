"""The pool, alone and on real ranks."""

import json
import logging
import os
import pty
import subprocess
import sys
from pathlib import Path

import pytest

from cgp_mpi.parallel.pool import SerialPool
from cgp_mpi.parallel.progress import TimedLines
from cgp_mpi.parallel.tasks import TasksFailed
from tests.launchers import execute, mpich, open_mpi, open_mpi_launcher, open_mpi_library

SCENARIOS = Path(__file__).with_name("pool_scenarios.py")
TASKS = 24
both_mpis = pytest.mark.parametrize("launcher", [mpich, open_mpi])


def alone(_ranks):
    return []


@pytest.fixture
def play(tmp_path):
    """Run a scenario; return the finished process and how many tasks left their mark."""

    def run(prefix, scenario):
        return execute(*prefix, sys.executable, SCENARIOS, scenario, tmp_path), len(list(tmp_path.iterdir()))

    return run


@both_mpis
def test_all_ranks_compute_and_results_come_in_task_order(play, launcher):
    process, _ = play(launcher(3), "ordinary")
    assert process.returncode == 0, process.stderr
    expected = {"squares": [task**2 for task in range(TASKS)], "processes": 3, "empty": [], "single": [3]}
    assert json.loads(process.stdout) == expected
    assert process.stderr.count("said in a task") == 1


@pytest.mark.parametrize(
    ("launcher", "scenario", "text"),
    [
        (alone, "crash", "ZeroDivisionError"),
        (mpich, "crash", "ZeroDivisionError"),
        (open_mpi, "crash", "ZeroDivisionError"),
        (mpich, "unpicklable", "local object"),
        (mpich, "exit", "SystemExit"),
    ],
)
def test_a_failed_task_is_named_and_the_others_finish(play, launcher, scenario, text):
    process, finished = play(launcher(3), scenario)
    assert (process.returncode, finished) == (1, TASKS - 1)
    assert "marking: task 0 failed" in process.stderr
    assert text in process.stderr


def test_by_default_a_failure_starts_no_further_task(play):
    process, finished = play(mpich(2), "crash-fast")
    assert process.returncode == 1
    assert finished < TASKS - 1


@both_mpis
def test_bad_input_on_a_worker_is_one_message_and_status_2(play, launcher):
    process, _ = play(launcher(3), "bad-input")
    assert process.returncode == 2
    assert process.stderr.count("genome.fa, line 3: not DNA") == 1
    assert "Traceback" not in process.stderr


@pytest.mark.parametrize("scenario", ["killed", "driver-crash"])
def test_a_dead_rank_ends_the_job(play, scenario):
    assert play(mpich(3), scenario)[0].returncode != 0


@pytest.mark.parametrize(
    ("launcher", "scenario"),
    [(alone, "worker-usr1"), (mpich, "worker-usr1"), (mpich, "worker-term"), (open_mpi, "worker-usr1")],
)
def test_a_signal_to_any_rank_stops_the_job_with_status_75(play, launcher, scenario):
    process, finished = play(launcher(3), scenario)
    assert process.returncode == 75
    assert finished < TASKS - 1
    assert process.stderr.count("stopped by SIG") == 1


@pytest.mark.parametrize("launcher", [alone, mpich])
def test_a_long_task_does_not_outlast_the_grace_period(play, launcher):
    process, _ = play(launcher(2), "endless-task")
    assert process.returncode == 75
    assert "stopped by SIGUSR1" in process.stderr


@pytest.mark.parametrize(
    "prefix",
    [
        lambda: mpich(1) and open_mpi_launcher(2),
        lambda: ["env", open_mpi_library(), *mpich(2)],
        lambda: mpich(1) and ["env", "SLURM_STEP_NUM_TASKS=4", "SLURM_PROCID=0"],
    ],
    ids=["open-mpi-starts-mpich", "mpich-starts-open-mpi", "srun-without-pmi"],
)
def test_a_launcher_that_does_not_match_the_library_is_refused_with_the_fix(play, prefix):
    process, _ = play(prefix(), "ordinary")
    assert (process.returncode, process.stdout) == (2, "")
    assert process.stderr.count("MPI4PY_LIBMPI") == 1


def test_one_rank_needs_no_mpi_library_even_in_a_batch_script(play):
    process, _ = play(["env", "MPI4PY_LIBMPI=/missing/libmpi.so", "SLURM_NTASKS=8"], "ordinary")
    assert json.loads(process.stdout)["processes"] == 1


def test_several_ranks_without_a_library_are_told_how_to_get_one(play):
    process, _ = play(["env", "MPI4PY_LIBMPI=/missing/libmpi.so", *mpich(2)], "ordinary")
    assert process.returncode == 2
    assert process.stderr.count("pip install mpich") == 1


def test_serial_pool_runs_largest_first_and_returns_in_task_order():
    seen = []
    results = SerialPool().map(str, [1, 2, 3], costs=[5, 1, 9], on_result=lambda *pair: seen.append(pair))
    assert (results, seen) == (["1", "2", "3"], [(2, "3"), (0, "1"), (1, "2")])


def test_every_failed_task_is_listed():
    with pytest.raises(TasksFailed) as failure:
        SerialPool().map(int, ["1", "x", "2", "y"], keep_going=True)
    assert list(failure.value.crashes) == [1, 3]


def test_log_lines_are_spaced_out_and_estimate_the_time_left(caplog):
    caplog.set_level(logging.INFO)
    lines = TimedLines("regions", [1.0] * 1000, clock=iter(range(1001)).__next__)
    for _ in range(1000):
        lines.advance(1.0)
    assert caplog.messages[0] == "regions: 5 of 1000 done (0%), about 0:16:35 left"
    assert 15 < len(caplog.messages) < 25


def test_a_terminal_gets_a_bar():
    program = (
        "import time; from cgp_mpi.parallel import pool, progress; progress.BAR_DELAY_SECONDS = 0;"
        "pool.SerialPool().map(time.sleep, [0.01], 'sleeping')"
    )
    screen, terminal = pty.openpty()
    subprocess.run(
        [sys.executable, "-c", program],
        stderr=terminal,
        check=True,
        env=os.environ | {"TQDM_NCOLS": "80", "TQDM_NROWS": "24"},
    )
    shown = os.read(screen, 4096).decode()
    os.close(screen), os.close(terminal)
    assert "sleeping:   0%|" in shown
