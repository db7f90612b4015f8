"""Kill runs at seeded random moments, resume them on other numbers of ranks, and compare the GFF3.

usage: python -m benchmarks.kills CONFIG [--kills 50] [--seed 0]

Needs Linux, and `cgp-mpi`, `h5-to-gff` and a matching `mpiexec` on PATH. A small `region_size` in
the config gives a small clade enough checkpoints.
"""

import argparse
import os
import random
import signal
import subprocess
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

from cgp_mpi.pipeline.work import work_folder_of

MOST_RANKS = 3
SIGNALS = (signal.SIGKILL, signal.SIGKILL, signal.SIGKILL, signal.SIGTERM)
CHECKPOINTS = ("*/*.done", "*/tree", "*/model", "*/region*", "*/batch*", "*/task*")
STAGES = ("homology", "genes", "regions", "training", "liftover", "alignment", "evidence")  # latest first
POLL_SECONDS = 0.005
HANG_SECONDS = 300


def export(results: Path) -> dict[str, bytes]:
    """The GFF3 files of a result, by name."""
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["h5-to-gff", results, "-o", folder], check=True, capture_output=True)
        return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def kill_repeatedly(config: Path, folder: Path, kills: int, seed: int) -> Counter[str]:
    """How many kills landed in each stage. Raises AssertionError if one lost or changed anything."""
    results, chance = folder / "results.h5", random.Random(seed)
    for _ in range(2):  # the first run may compile
        results.unlink(missing_ok=True)
        process = _start(config, results, 1)
        start = time.monotonic()
        assert process.wait(HANG_SECONDS) == 0, "the undisturbed run failed"
    seconds, expected = time.monotonic() - start, export(results)

    stages: Counter[str] = Counter()
    while stages.total() < kills:
        results.unlink()
        saved: dict[Path, int] = {}
        while not results.exists() and stages.total() < kills:
            process = _start(config, results, chance.randint(1, MOST_RANKS))
            if _kill_later(process, chance.uniform(0, seconds), chance):
                stages[_stage(results)] += 1
            earlier, saved = saved, _checkpoints(results)
            assert results.exists() or earlier.items() <= saved.items(), "a checkpoint was lost or made again"
        assert _start(config, results, chance.randint(1, MOST_RANKS)).wait(HANG_SECONDS) == 0, "the resume failed"
        assert export(results) == expected, "the GFF3 differs"
        assert not work_folder_of(results).exists(), "the work folder was left behind"
    return stages


def _start(config: Path, results: Path, ranks: int) -> subprocess.Popen:
    """Start a run, and return once it has taken its lock: before that, it has touched nothing."""
    lock = work_folder_of(results) / "lock"
    launcher = ["mpiexec", "-n", str(ranks)] if ranks > 1 else []
    with open(results.with_name("log"), "a") as log:
        process = subprocess.Popen([*launcher, "cgp-mpi", config, "--output", results], stdout=log, stderr=log)
    while process.poll() is None and not any(_has_open(rank, lock) for rank in _ranks(process.pid)):
        time.sleep(POLL_SECONDS)
    return process


def _kill_later(process: subprocess.Popen, delay: float, chance: random.Random) -> bool:
    """Signal one rank and wait for the job to end. False if it ended before that."""
    number, share = chance.choice(SIGNALS), chance.random()
    with suppress(subprocess.TimeoutExpired):
        assert process.wait(delay) == 0, "a resumed run failed"
        return False
    ranks = _ranks(process.pid)
    with suppress(ProcessLookupError):
        os.kill(ranks[int(share * len(ranks))], number)
    return process.wait(HANG_SECONDS) != 0


def _ranks(process: int) -> list[int]:
    """The descendants of a process that have no children, or the process itself."""
    children: list[str] = []
    with suppress(OSError):
        children = Path(f"/proc/{process}/task/{process}/children").read_text().split()
    return [rank for child in children for rank in _ranks(int(child))] or [process]


def _has_open(process: int, path: Path) -> bool:
    with suppress(OSError):
        return any(link.readlink() == path for link in Path(f"/proc/{process}/fd").iterdir())
    return False


def _checkpoints(results: Path) -> dict[Path, int]:
    work = work_folder_of(results)
    return {path: path.stat().st_mtime_ns for pattern in CHECKPOINTS for path in work.glob(pattern)}


def _stage(results: Path) -> str:
    """The last stage that the work folder shows."""
    if results.exists():
        return "cleaning up"
    begun = {path.name.partition(".")[0] for path in work_folder_of(results).glob("*")}
    return next((name for name in STAGES if name in begun), "genomes")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("config", type=Path)
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        landed = kill_repeatedly(args.config, Path(scratch).resolve(), args.kills, args.seed)
    print(f"{landed.total()} kills lost nothing and changed nothing; by stage: {dict(landed)}")
