"""Running a command as a user would, and what it costs."""

import os
import shlex
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

MOST_REPEATS = 3
REPEAT_SECONDS = 15  # of CPU; no further repeat starts after so much
COMPILATION_NOTICE = "Compiling kernels"


class Usage(NamedTuple):
    cpu_seconds: float  # user and system, of all its processes
    wall_seconds: float
    peak_mb: float  # resident, in its largest process

    def then(self, other: "Usage") -> "Usage":
        cpu, wall = self.cpu_seconds + other.cpu_seconds, self.wall_seconds + other.wall_seconds
        return Usage(cpu, wall, max(self.peak_mb, other.peak_mb))


def run_once(folder: Path, *command: object, **variables: str) -> Usage:
    """Run in `folder`, whose files `stdout` and `stderr` get the output. A failure ends the benchmark.

    GNU time measures, because a direct child would inherit the peak memory of this process.
    """
    words = list(map(str, command))
    environment = os.environ | variables | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    with (folder / "stdout").open("w") as stdout, (folder / "stderr").open("w") as stderr:
        timed = ["time", "--format=%U %S %e %M", "--output=usage", *words]
        status = subprocess.run(timed, cwd=folder, env=environment, stdout=stdout, stderr=stderr).returncode
    if status:
        sys.exit(f"{shlex.join(words)} failed in {folder}:\n{(folder / 'stderr').read_text()[-2000:]}")
    user, system, wall, kilobytes = map(float, (folder / "usage").read_text().split())
    return Usage(user + system, wall, kilobytes / 1024)


def run_repeatedly(folder: Path, *command: object) -> Usage:
    """The median of a few runs, or the one run of a slow command. A first run that compiled does not count."""
    runs = [run_once(folder, *command)]
    if COMPILATION_NOTICE in (folder / "stderr").read_text():
        runs.clear()
    while len(runs) < MOST_REPEATS and sum(run.cpu_seconds for run in runs) < REPEAT_SECONDS:
        runs.append(run_once(folder, *command))
    return sorted(runs)[len(runs) // 2]
