"""Programs that test_pool.py starts on several ranks: `python pool_scenarios.py SCENARIO FOLDER`."""

import json
import logging
import os
import signal
import sys
import time
from functools import cache, partial
from pathlib import Path

from cgp_mpi.cli.reporting import run_command
from cgp_mpi.core.errors import InputError
from cgp_mpi.parallel import signals
from cgp_mpi.parallel.launch import open_pool

FOLDER = Path(sys.argv[2])
TASKS = 24
BAD_TASK = 0  # goes to rank 1


@cache
def say_once_on_each_rank():
    logging.getLogger("cgp_mpi.test").warning("said in a task")


def tag(ballast, task):
    say_once_on_each_rank()
    return task * task, os.getpid(), len(ballast), b"x" * 300_000


def ordinary(pool):
    results = pool.map(partial(tag, bytes(3_000_000)), range(TASKS), "squares", range(TASKS))
    empty, single = pool.map(abs, []), pool.map(abs, [-3])
    squares, processes = [result[0] for result in results], {result[1] for result in results}
    print(json.dumps({"squares": squares, "processes": len(processes), "empty": empty, "single": single}))


def leave_mark(mishap, task):
    if task == BAD_TASK:
        return mishap()
    time.sleep(0.02)
    (FOLDER / f"done-{task}").touch()


def divide_by_zero():
    return 1 / 0


def refuse():
    raise InputError("genome.fa, line 3: not DNA")


def return_unpicklable():
    return lambda: None


def signal_self(name):
    os.kill(os.getpid(), signal.Signals[name])


def signal_root_and_hang(root):
    os.kill(root, signal.SIGUSR1)
    time.sleep(1000)


def with_mishap(mishap, pool, keep_going=True):
    pool.map(partial(leave_mark, mishap), range(TASKS), "marking", keep_going=keep_going)


SCENARIOS = {
    "ordinary": ordinary,
    "crash": partial(with_mishap, divide_by_zero),
    "crash-fast": partial(with_mishap, divide_by_zero, keep_going=False),
    "unpicklable": partial(with_mishap, return_unpicklable),
    "exit": partial(with_mishap, sys.exit),
    "bad-input": partial(with_mishap, refuse),
    "killed": partial(with_mishap, partial(signal_self, "SIGKILL")),
    "worker-usr1": partial(with_mishap, partial(signal_self, "SIGUSR1")),
    "worker-term": partial(with_mishap, partial(signal_self, "SIGTERM")),
    "endless-task": partial(with_mishap, partial(signal_root_and_hang, os.getpid())),
    "driver-crash": lambda pool: divide_by_zero(),
}


def main():
    with open_pool() as pool:
        SCENARIOS[sys.argv[1]](pool)
    return 0


if __name__ == "__main__":
    signals.GRACE_SECONDS = 1 if sys.argv[1] == "endless-task" else signals.GRACE_SECONDS
    signals.catch_stop_signals()
    sys.exit(run_command("scenario", main))
