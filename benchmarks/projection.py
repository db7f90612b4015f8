"""Project the wall time for 12 vertebrate genomes on 16 to 1,024 ranks, from a measured one-rank run.

usage: python -m benchmarks.projection LARGE.h5 [SMALL.h5]

Each round of tasks in the large run is replayed through the real scheduler, grown to the larger input.
Work of rank 0 alone grows with the bases. A small run of the same clade (see enlarge.py) tells its
fixed part from the part that grows; without one, all of it is taken to grow. The projection assumes
a file system that keeps up, and inputs that are plain or bgzipped. It leaves out the launcher's start
and the removal of the work folder, which all ranks share.
"""

import argparse
import math
from typing import NamedTuple

import numpy as np

from benchmarks.simulation import simulate
from cgp_mpi.parallel.channel import LONGEST_NAP_SECONDS
from cgp_mpi.parallel.schedule import working_ranks
from cgp_mpi.results.reader import Results

RANKS = (16, 32, 64, 128, 256, 512, 1024)
GENOMES = 12
AUTOSOME_MB = (248, 242, 198, 190, 182, 171, 159, 145, 138, 134, 135, 133, 114, 107, 102, 90, 83, 80, 59, 64, 47, 51)
CHROMOSOME_MB = (*AUTOSOME_MB, 156, 57)  # about those of a human
CLADE_BASES = GENOMES * sum(CHROMOSOME_MB) * 1e6
SHOWN_SECONDS = 0.2  # a cheaper stage counts, but gets no column
DISPATCH_SECONDS = 2e-4  # of rank 0, for each task
FUNCTION_SECONDS = {"regions": 2e-3, "stitching": 2e-3}  # likewise for each worker: a model of 2.4 MB, at 10 Gbit/s


class Work(NamedTuple):
    """One stage of the projected run."""

    name: str
    root_seconds: float
    rounds: list[tuple[np.ndarray, np.ndarray]]  # the costs and the seconds of each round's tasks

    def cpu_seconds(self) -> float:
        return self.root_seconds + sum(seconds.sum() for _, seconds in self.rounds)

    def wall_seconds(self, ranks: int) -> float:
        wall, delays = self.root_seconds, (LONGEST_NAP_SECONDS, DISPATCH_SECONDS, FUNCTION_SECONDS.get(self.name, 0))
        for costs, seconds in self.rounds:
            runs = simulate(costs.tolist(), seconds.tolist(), working_ranks(ranks), *delays)
            wall += max(run.end for run in runs)
        return wall


class RootCosts(NamedTuple):
    """What rank 0 alone did in a run."""

    bases: int
    seconds: dict[str, float]  # by stage


def root_costs(results: Results) -> RootCosts:
    timings = results.table("timings")
    seconds = dict(zip(np.char.decode(timings["stage"]).tolist(), timings["rank0_seconds"].tolist(), strict=True))
    return RootCosts(int(results.column("contigs", "length").sum()), seconds)


def grow_run(results: Results, small: RootCosts) -> list[Work]:
    large, tasks = root_costs(results), results.table("tasks")
    growth = CLADE_BASES / large.bases
    stages = []
    for row, (name, root_seconds) in enumerate(large.seconds.items()):
        rounds = [tasks["round"] == number for number in np.unique(tasks["round"][tasks["stage"] == row])]
        measured = [(tasks["cost"][rows], tasks["seconds"][rows].astype(float)) for rows in rounds]
        if name in ("start-up", "tree", "training"):  # these do not follow the size of the input
            stages.append(Work(name, root_seconds, measured))
        else:
            grown = [_grow_round(name, *each, growth, len(results.genomes)) for each in measured]
            per_base = max(root_seconds - small.seconds.get(name, 0), 0) / (large.bases - small.bases)
            stages.append(Work(name, root_seconds + per_base * (CLADE_BASES - large.bases), grown))
    return stages


def _grow_round(
    stage: str, costs: np.ndarray, seconds: np.ndarray, growth: float, genomes: int
) -> tuple[np.ndarray, np.ndarray]:
    """Tasks of a whole chromosome or genome get longer; of other tasks there are more."""
    if stage in ("genomes", "stitching"):
        costs = np.tile(np.array(CHROMOSOME_MB, float), GENOMES)
    elif stage != "regions" and len(costs) == genomes:
        costs = np.ones(GENOMES)
    else:
        copies = math.ceil(growth)
        return np.tile(costs, copies), np.tile(seconds, copies) * growth / copies
    return costs, costs / costs.sum() * seconds.sum() * growth


def projection_table(stages: list[Work]) -> str:
    cpu_seconds = sum(stage.cpu_seconds() for stage in stages)
    shown = [stage.name for stage in stages if stage.cpu_seconds() >= SHOWN_SECONDS]
    lines = [
        f"A projection for {CLADE_BASES / 1e9:.0f} Gb, {cpu_seconds:,.0f} CPU s. In wall seconds:\n",
        f"| Ranks | Total | Efficiency | {' | '.join(shown)} |",
        "|--:" * (3 + len(shown)) + "|",
    ]
    for ranks in RANKS:
        walls = {stage.name: stage.wall_seconds(ranks) for stage in stages}
        total, cells = sum(walls.values()), " | ".join(f"{walls[name]:,.1f}" for name in shown)
        lines.append(f"| {ranks:,} | {total:,.0f} | {cpu_seconds / ranks / total:.0%} | {cells} |")
    return "\n".join(lines)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("large", help="the result of an uninterrupted run on one rank, with the kernels compiled")
    parser.add_argument("small", nargs="?", help="likewise, of a smaller input")
    args, baseline = parser.parse_args(), RootCosts(0, {})
    if args.small:
        with Results(args.small) as opened:
            baseline = root_costs(opened)
    with Results(args.large) as opened:
        print(projection_table(grow_run(opened, baseline)))
