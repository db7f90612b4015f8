"""Write the figures of benchmarks.run into docs/benchmarks.md and the README.

usage: python -m benchmarks.publish WORK
"""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path

from benchmarks.jobs import HARD_LENGTHS, HARD_UNITS, JOBS
from benchmarks.pages import BENCHMARKS_PAGE, ROOT, renew, table
from benchmarks.run import FIGURES

Figures = dict[str, dict]  # by job

HEADLINES = {
    "fly": "Fly alone",
    "human": "Human alone",
    "vert8": "8 vertebrates",
    "zymo5": "5 fungi",
    "zymo13": "13 whole fungal genomes",
}
STAGED_CASES = ("fly", "human", "vert8", "cftr12", "zymo5", "zymo13")
OWN_TABLES = ("annotate", "two-ranks", "genomes", "hard", "augustus")
SHOWN_SHARE = 0.01  # of a run's CPU time; a stage below it in every run gets no row


def group(figures: Figures, prefix: str) -> Figures:
    """The jobs of one kind in their usual order, by the rest of their names."""
    names = [name for name in JOBS if name in figures and name.startswith(f"{prefix}/")]
    return {name.removeprefix(f"{prefix}/"): figures[name] for name in names}


def _seconds(seconds: float) -> str:
    return f"{seconds:,.{2 if seconds < 1 else 1 if seconds < 100 else 0}f}"


def _cost(job: dict) -> list[str]:
    return [_seconds(job["cpu_seconds"]), f"{job['peak_mb']:,.0f}"]


def _f1(job: dict) -> str:
    named = len(job["f1"]) > 1
    return "; ".join(f"{f'{name} ' * named}{gene:.1f} / {exon:.1f}" for name, (gene, exon) in job["f1"].items())


def _speed_ratio(ours: dict, peer: dict) -> str:
    return f"{peer['cpu_seconds'] / ours['cpu_seconds']:,.0f}"


def _after_start(job: dict) -> float:
    return sum(seconds for stage, seconds in job["stages"].items() if stage != "start-up")


def _pairs(figures: Figures) -> Iterator[tuple[dict, dict]]:
    ours = group(figures, "annotate")
    return ((ours[peer["case"]], peer) for peer in group(figures, "augustus").values() if peer["case"] in ours)


def headline_table(figures: Figures) -> str:
    """Beside the most accurate run of AUGUSTUS on each set."""
    rows = []
    for case, ours in group(figures, "annotate").items():
        if case in HEADLINES:
            peers = [peer for _, peer in _pairs(figures) if peer["case"] == case]
            peer = max(peers, key=lambda job: sum(map(sum, job["f1"].values())), default=None)
            beside = [_f1(peer), _seconds(peer["cpu_seconds"]), _speed_ratio(ours, peer)] if peer else [""] * 3
            name = f"{HEADLINES[case]}, {ours['bases'] / 1e6:.1f} Mb"
            rows.append([name, _f1(ours), _seconds(ours["cpu_seconds"]), *beside])
    return table(["Input", "Gene / exon F1", "CPU s", "AUGUSTUS: F1", "CPU s", "Times faster"], rows)


def peer_table(figures: Figures) -> str:
    rows = [
        [
            f"`{peer['case']}`",
            " ".join(f"`{option}`" for option in peer["options"]),
            *(cell for job in (peer, ours) for cell in (_f1(job), *_cost(job))),
            _speed_ratio(ours, peer),
        ]
        for ours, peer in _pairs(figures)
    ]
    header = ["Case", "Options", "AUGUSTUS: F1", "CPU s", "MB", "cgp-mpi: F1", "CPU s", "MB", "Times faster"]
    return table(header, rows, labels=2)


def case_table(figures: Figures) -> str:
    rows = [
        [
            f"`{case}`",
            f"{job['bases'] / 1e6:.1f}",
            *_cost(job),
            f"{1e6 * job['cpu_seconds'] / job['bases']:.2f}",
            _f1(job),
        ]
        for case, job in group(figures, "annotate").items()
    ]
    return table(["Case", "Mb", "CPU s", "MB", "CPU s per Mb", "Gene / exon F1"], rows)


def stage_table(figures: Figures) -> str:
    jobs = {case: job for case, job in group(figures, "annotate").items() if case in STAGED_CASES}
    rows = []
    for kind, prefix in (("stages", ""), ("steps", "in regions: ")):
        for name in dict.fromkeys(name for job in reversed(jobs.values()) for name in job[kind]):
            if any(job[kind].get(name, 0) >= SHOWN_SHARE * job["cpu_seconds"] for job in jobs.values()):
                rows.append([prefix + name, *(_seconds(job[kind].get(name, 0)) for job in jobs.values())])
    return table(["CPU s", *(f"`{case}`" for case in jobs)], rows)


def command_table(figures: Figures) -> str:
    names = [name for name in JOBS if name in figures and name.partition("/")[0] not in OWN_TABLES]
    rows = [[f"`{name}`", _seconds(figures[name]["wall_seconds"]), *_cost(figures[name])] for name in names]
    return table(["Job", "Wall s", "CPU s", "MB"], rows)


def rank_table(figures: Figures) -> str:
    rows = [
        [ranks, _seconds(figures[name]["wall_seconds"]), *_cost(figures[name])]
        for ranks, name in (("1", "annotate/zymo13"), ("2", "two-ranks/zymo13"))
        if name in figures
    ]
    return table(["Ranks", "Wall s", "CPU s", "MB, largest rank"], rows)


def genome_table(figures: Figures) -> str:
    rows = [
        [count, f"{job['bases'] / 1e6:.1f}", *_cost(job), f"{_after_start(job) / job['genomes']:.3f}"]
        for count, job in group(figures, "genomes").items()
    ]
    return table(["Genomes", "Mb", "CPU s", "MB", "CPU s per genome, after start-up"], rows)


def hard_table(figures: Figures) -> str:
    sizes = {name: group(figures, f"hard/{name}").values() for name in HARD_UNITS}
    rows = [
        [name.replace("-", " "), *(cell for job in jobs for cell in _cost(job))]
        for name, jobs in sizes.items()
        if len(jobs) == len(HARD_LENGTHS)
    ]
    header = [cell for length in HARD_LENGTHS for cell in (f"{length / 1e6:g} Mb: CPU s", "MB")]
    return table(["Sequence", *header], rows)


def describe_machines(figures: Figures) -> str:
    return f"Measured with {' and '.join(sorted({job['machine'] for job in figures.values()}))}."


PARTS = {
    "machine": describe_machines,
    "augustus": peer_table,
    "cases": case_table,
    "stages": stage_table,
    "commands": command_table,
    "ranks": rank_table,
    "genomes": genome_table,
    "hard": hard_table,
}


def publish(figures: Figures, page: Path, readme: Path) -> None:
    for name, describe in PARTS.items():
        renew(page, name, describe(figures))
    renew(readme, "headline", headline_table(figures))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("work", type=Path, metavar="WORK")
    publish(json.loads((parser.parse_args().work / FIGURES).read_text()), BENCHMARKS_PAGE, ROOT / "README.md")
