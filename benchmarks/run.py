"""Time cgp-mpi's commands and AUGUSTUS, and add the figures to WORK/figures.json.

usage: python -m benchmarks.run DATA WORK JOB...

A JOB is a name or a glob, such as 'annotate/*'. Without one, the names are listed. docs/benchmarks.md
describes DATA; `python -m benchmarks.publish WORK` writes the figures into the manual.
"""

import argparse
import fcntl
import json
import os
import re
import shutil
from fnmatch import fnmatch
from pathlib import Path

from benchmarks.jobs import JOBS, Bench
from cgp_mpi import __version__

FIGURES = "figures.json"


def describe_machine() -> str:
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    gigabytes = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    name = processor[1] if processor else os.uname().machine
    return f"cgp-mpi {__version__} on {os.cpu_count()} cores of {name} with {gigabytes:.0f} GB"


def record(path: Path, name: str, figures: dict) -> None:
    """Add a job's figures to the file, which other runners may share."""
    with path.open("a+") as file:
        fcntl.lockf(file, fcntl.LOCK_EX)
        file.seek(0)
        known = json.loads(file.read() or "{}")
        file.truncate(0)
        json.dump(known | {name: figures}, file, indent=1)


def run_job(name: str, bench: Bench) -> None:
    folder = bench.work / name
    if folder.exists():
        shutil.rmtree(folder)
    folder.mkdir(parents=True)
    figures = JOBS[name](bench, folder) | {"machine": describe_machine()}
    record(bench.work / FIGURES, name, figures)
    scores = "".join(f"; {genome} F1 {gene:.1f} / {exon:.1f}" for genome, (gene, exon) in figures.get("f1", {}).items())
    cost = "{cpu_seconds:.2f} CPU s, {wall_seconds:.2f} s, {peak_mb:.0f} MB".format(**figures)
    print(f"{name}: {cost}{scores}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("work", type=Path, metavar="WORK", help="a job replaces its own subfolder there")
    parser.add_argument("jobs", nargs="*", metavar="JOB")
    parser.add_argument("--fungal-species", type=Path, metavar="DIR", help="AUGUSTUS's species folder for zymo5")
    args = parser.parse_intermixed_args()
    if not args.jobs:
        print("\n".join(JOBS))
    chosen = {pattern: [name for name in JOBS if fnmatch(name, pattern)] for pattern in args.jobs}
    if unknown := [pattern for pattern, names in chosen.items() if not names]:
        parser.error(f"no job matches {', '.join(unknown)}; give none to list them")
    bench = Bench(args.data.resolve(), args.work.resolve(), args.fungal_species and args.fungal_species.resolve())
    for name in dict.fromkeys(name for names in chosen.values() for name in names):
        run_job(name, bench)


if __name__ == "__main__":
    main()
