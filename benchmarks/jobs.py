"""What benchmarks.run measures. A job works in a folder of its own and returns its figures as JSON data."""

import itertools
import random
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from benchmarks.peer import CONFIG, run_augustus
from benchmarks.sets import DataSet, save_config
from benchmarks.timing import run_once, run_repeatedly
from cgp_mpi.formats.annotation import read_annotation
from cgp_mpi.results.columns import texts_of
from cgp_mpi.results.reader import Results
from tests.simulate import simulate_clade


class Bench(NamedTuple):
    data: Path
    work: Path
    fungal_species: Path | None  # an AUGUSTUS species folder for Zymoseptoria

    def set(self, name: str) -> DataSet:
        return DataSet(self.data / name)


class Case(NamedTuple):
    set: str
    model: str
    evidence: str = ""
    start_from: tuple[str, ...] = ()
    lifted_from: str = ""  # the genome whose known genes are given, and so not scored

    def config(self, data: DataSet) -> dict:
        config = data.config(self.model, evidence=self.evidence)
        if self.lifted_from:
            config["annotations"] = {self.lifted_from: data.known_genes()[self.lifted_from]}
        return config | {"start_from": self.start_from or None}


CASES = {
    "fly": Case("fly", "fly"),
    "fly-auto": Case("fly", "auto", start_from=("human",)),
    "flyhints": Case("flyhints", "fly", "hints.gff"),
    "flybam": Case("flybam", "fly", "*.bam"),
    "human": Case("human", "human"),
    "vert8": Case("vert8", "human"),
    "vert8-hints": Case("vert8", "human", "hints.gff"),
    "vert8-bam": Case("vert8", "human", "*.bam"),
    "vert8-liftover": Case("vert8", "human", lifted_from="hg38"),
    "cftr12": Case("cftr12", "human"),
    "zymo5": Case("zymo5", "zymoseptoria"),
    "zymo5-auto": Case("zymo5", "auto", start_from=("human", "fly")),
    "zymo13": Case("zymo13", "zymoseptoria"),
}
PEERS = {  # the case whose job it does, and AUGUSTUS's options
    "fly": ("fly", "--sample=0"),
    "human": ("human", "--sample=0"),
    "vert8": ("vert8",),
    "vert8-heated": ("vert8", "--temperature=3"),
    "zymo5": ("zymo5",),
    "zymo5-heated": ("zymo5", "--temperature=3"),
}
SMALL_AND_LARGE = ("vert8", "zymo13")
RESULT_READERS = {
    "h5-to-gff": ("h5-to-gff", "-o", "genes"),
    "h5-to-gff-all": ("h5-to-gff", "-o", "genes", "--all"),
    "report": ("cgp-mpi", "report", "-o", "report.html"),
    "motif": ("cgp-mpi", "motif"),
}
MOTIF = "N-{P}-[ST]-{P}"
CLADE_SIZES = (4, 12, 50, 200)  # genomes
SIMULATED_GENES = 100
HARD_LENGTHS = (500_000, 2_000_000)  # bases
SENSE_CODONS = sorted({"".join(each) for each in itertools.product("ACGT", repeat=3)} - {"TAA", "TAG", "TGA"})


def _open_frame(codons: int) -> str:
    return "".join(random.Random(0).choices(SENSE_CODONS, k=codons))


HARD_UNITS = {  # each is repeated to the length
    "open-frames-of-100-kb": f"ATG{_open_frame(33_333)}TAA",
    "lower-case": f"ATG{_open_frame(2000)}TAA".lower(),
    "tandem-repeat": _open_frame(57),
    "microsatellite": "CAG",
    "dense-GT-and-AG": "GTAG",
    "strong-splice-sites": "TTTCTTTTCAGGCCAAGGTGAGT",
    "all-N": "N",
}


def _time_run(config: Path, *launcher: object) -> dict:
    """The cost of a run and its export, with the times that its result records."""
    folder = config.parent
    usage = run_repeatedly(folder, *launcher, "cgp-mpi", config, "--force")
    usage = usage.then(run_repeatedly(folder, "h5-to-gff", "results.h5", "-o", "genes"))
    with Results(folder / "results.h5") as results:
        stages, steps = results.table("timings"), results.table("steps")
        return usage._asdict() | {
            "genomes": len(results.genomes),
            "bases": int(results.column("contigs", "length").sum()),
            "stages": dict(zip(texts_of(stages["stage"]), stages["seconds"].tolist(), strict=True)),
            "steps": dict(zip(texts_of(steps["step"]), steps["seconds"].tolist(), strict=True)),
        }


def _accuracy(data: DataSet, folder: Path, suffix: str, given: str = "") -> dict[str, list[float]]:
    """Gene and exon F1 by genome."""
    scores = {
        name: data.score(name, read_annotation(folder / f"{name}{suffix}").transcripts)
        for name in data.known_genes("truth")
        if name != given
    }
    return {name: [100 * each.gene.f1, 100 * each.exon.f1] for name, each in scores.items()}


def annotate(case: Case, launcher: tuple[object, ...], bench: Bench, folder: Path) -> dict:
    data = bench.set(case.set)
    figures = _time_run(save_config(case.config(data), folder), *launcher)
    return figures | {"f1": _accuracy(data, folder / "genes", ".gff3", case.lifted_from)}


def augustus(name: str, bench: Bench, folder: Path) -> dict:
    case, *options = PEERS[name]
    data, model = bench.set(CASES[case].set), CASES[case].model
    species = bench.fungal_species if model == "zymoseptoria" else CONFIG / "species" / model
    if species is None:
        raise SystemExit(f"augustus/{name} needs --fungal-species")
    usage = run_augustus(data, species, options, folder)
    return usage._asdict() | {"case": case, "options": options, "f1": _accuracy(data, folder, ".gtf")}


def _finished_run(case: str, bench: Bench) -> Path:
    folder = bench.work / "annotate" / case
    if not (folder / "genes").exists():
        raise SystemExit(f"run the job annotate/{case} first")
    return folder


def read_result(reader: str, case: str, bench: Bench, folder: Path) -> dict:
    results = _finished_run(case, bench) / "results.h5"
    return run_repeatedly(folder, *RESULT_READERS[reader], results, *[MOTIF] * (reader == "motif"))._asdict()


def evaluate(case: str, bench: Bench, folder: Path) -> dict:
    genome, genes = min(bench.set(case).known_genes().items())
    predicted = _finished_run(case, bench) / "genes" / f"{genome}.gff3"
    return run_repeatedly(folder, "cgp-mpi", "evaluate", predicted, genes)._asdict()


def check(case: str, bench: Bench, folder: Path) -> dict:
    config = save_config(CASES[case].config(bench.set(case)), folder)
    return run_repeatedly(folder, "cgp-mpi", "check", config)._asdict()


def train(name: str, bench: Bench, folder: Path) -> dict:
    config = save_config(bench.set(name).config_with_genes("auto", "annotations"), folder)
    return run_repeatedly(folder, "cgp-mpi", "train", config, "-o", "model.h5", "--force")._asdict()


def advise(case: str, bench: Bench, folder: Path) -> dict:
    config = save_config(bench.set(case).config_with_genes(CASES[case].model, "advise"), folder)
    return run_repeatedly(folder, "cgp-mpi", "advise", config, "-o", "advised.yaml", "--force")._asdict()


def advise_stringtie(bench: Bench, folder: Path) -> dict:
    reads, genes = min(bench.data.glob("flybam/evidence/*.bam")), min(bench.data.glob("flybam/as-published/*.gtf"))
    command = "cgp-mpi", "advise", "--tool", "stringtie", reads, "--reference", genes, "-o", "best.gtf", "--force"
    return run_repeatedly(folder, *command)._asdict()


def show_help(bench: Bench, folder: Path) -> dict:
    return run_repeatedly(folder, "cgp-mpi", "--help")._asdict()


def first_run(bench: Bench, folder: Path) -> dict:
    run_once(folder, "cgp-mpi", "example", ".")
    return run_once(folder, "cgp-mpi", "config.yaml", NUMBA_CACHE_DIR=str(folder / "empty-cache"))._asdict()


def simulated_clade(genomes: int, bench: Bench, folder: Path) -> dict:
    return _time_run(simulate_clade(folder, genomes, SIMULATED_GENES, config={"model": "fly"}).config)


def hard_sequence(unit: str, length: int, bench: Bench, folder: Path) -> dict:
    (folder / "hard.fa").write_text(f">hard\n{(unit * (length // len(unit) + 1))[:length]}\n")
    return _time_run(save_config({"genomes": "hard.fa", "model": "fly"}, folder))


JOBS: dict[str, Callable[[Bench, Path], dict]] = {
    **{f"annotate/{name}": partial(annotate, case, ()) for name, case in CASES.items()},
    "two-ranks/zymo13": partial(annotate, CASES["zymo13"], ("mpiexec", "-n", 2)),
    "help/commands": show_help,
    "first-run/example": first_run,
    **{f"check/{case}": partial(check, case) for case in SMALL_AND_LARGE},
    **{f"{name}/{case}": partial(read_result, name, case) for name in RESULT_READERS for case in SMALL_AND_LARGE},
    **{f"evaluate/{case}": partial(evaluate, case) for case in SMALL_AND_LARGE},
    **{f"train/{name}": partial(train, name) for name in ("fly", "human")},
    **{f"advise/{case}": partial(advise, case) for case in ("fly", "zymo13")},
    "advise-stringtie/flybam": advise_stringtie,
    **{f"genomes/{count}": partial(simulated_clade, count) for count in CLADE_SIZES},
    **{
        f"hard/{name}/{length}": partial(hard_sequence, unit, length)
        for name, unit in HARD_UNITS.items()
        for length in HARD_LENGTHS
    },
    **{f"augustus/{name}": partial(augustus, name) for name in PEERS},
}
