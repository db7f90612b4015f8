"""Measure what advising on our own settings gains and costs, after optionally rebuilding the shipped advisor set.

python benchmarks/advise_settings.py SETS [--ship]
"""

import argparse
import os
import re
import subprocess
import sys
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

import yaml

from cgp_mpi.core.genes import Span, Transcript
from cgp_mpi.evaluation.accuracy import Accuracy, evaluate
from cgp_mpi.formats.annotation import read_annotation
from cgp_mpi.formats.bed import read_bed
from cgp_mpi.model.files import SHIPPED
from cgp_mpi.pipeline.advice.tunables import SHIPPED_SET

ZYMO = "Ztritici_IPO323"
SEEDS = range(3)
TIMINGS = 2  # runs of each command, of which the fastest counts


def call(program: str, *arguments: object) -> tuple[float, str]:
    """The CPU seconds and the log of one of our commands."""
    before = os.times()
    command = [Path(sys.executable).with_name(program), *map(str, arguments)]
    done = subprocess.run(command, stderr=subprocess.PIPE, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    after = os.times()
    return after.children_user + after.children_system - before.children_user - before.children_system, done.stderr


def save(path: Path, config: dict) -> Path:
    path.write_text(yaml.safe_dump(config))
    return path


def describe_set(folder: Path, genome: str, genes: str) -> dict:
    """A config of a set, with the genes in its folder `genes` as the reference."""
    config = {
        "genomes": str(folder / "genomes"),
        "advise": {genome: str(folder / genes / f"{genome}.gtf")},
        "training_exclude": {genome: str(folder / genes / f"{genome}.ignore.bed")},
    }
    for alignment in folder.glob("alignment.maf*"):
        config |= {"alignment": str(alignment), "tree": str(folder / "tree.nwk")}
    return config


def training_samples(sets: Path) -> dict[str, dict]:
    """Each set's training genes with each shipped model, fitting or not. No test gene is among them."""
    zymo = describe_set(sets / "zymo13", ZYMO, "train")
    five = {path.stem: str(sets / "zymo13/genomes" / path.name) for path in sorted(sets.glob("zymo5/genomes/*.fa"))}
    data = {
        "zymoseptoria-clade": zymo | {"genomes": five},
        "zymoseptoria": zymo | {"genomes": five[ZYMO], "alignment": None, "tree": None},
        "fly": describe_set(sets / "fly", "dm3", "train") | {"genomes": str(sets / "fly/train/dm3.fa")},
        "human": describe_set(sets / "human", "hg19", "train") | {"genomes": str(sets / "human/train/hg19.fa")},
    }
    samples = {"mammals-by-human": describe_set(sets / "cftr12", "human", "train") | {"model": "human"}}
    for name, config in data.items():
        settings = {"advice_genes": 200 if name == "human" else 450}
        samples |= {f"{name}-by-{model}": config | {"model": model, "settings": settings} for model in SHIPPED}
    return samples


def ship_set(sets: Path, work: Path) -> None:
    configs = [save(work / f"{name}.yaml", config) for name, config in training_samples(sets).items()]
    call("cgp-mpi", "advise", "--build-set", *configs, "-o", work / "set.yaml")
    SHIPPED_SET.write_text((work / "set.yaml").read_text())


def predict(config: Path, work: Path) -> list[Transcript]:
    call("cgp-mpi", config, "-o", work / "results.h5", "--force")
    call("h5-to-gff", work / "results.h5", "-o", work / "genes")
    return read_annotation(work / f"genes/{ZYMO}.gff3").transcripts


def write_half(truth: Path, genes: list[Transcript], path: Path) -> None:
    names = {f'transcript_id "{each.name}"' for each in genes}
    lines = truth.read_text().splitlines(keepends=True)
    path.write_text("".join(line for line in lines if re.search(r'transcript_id "[^"]*"', line)[0] in names))


def score_half(predicted: list[Transcript], genes: list[Transcript], unknown: dict[str, list[Span]]) -> Accuracy:
    start, end = genes[0].cds[0][0], max(each.cds[-1][1] for each in genes)
    return evaluate([each for each in predicted if each.cds[-1][1] > start and each.cds[0][0] < end], genes, unknown)


def measure_gains(sets: Path, work: Path) -> None:
    """Advise on one half of zymo5's genes, run the advised config whole, and score it on the other half."""
    truth, unknown = sets / f"zymo5/truth/{ZYMO}.gtf", read_bed(sets / f"zymo5/truth/{ZYMO}.ignore.bed")
    genes = sorted(read_annotation(truth).transcripts, key=lambda each: each.cds[0])
    left, right = genes[: len(genes) // 2], genes[len(genes) // 2 :]
    print("| Model | Advised on | Exon F1, default | Advised, by seed | Mean gain | Gene F1, default | Advised, mean |")
    print("|---|---|--:|--:|--:|--:|--:|")
    for model in ("fly", "zymoseptoria"):
        config = describe_set(sets / "zymo5", ZYMO, "truth") | {"model": model, "advise": {ZYMO: "half.gtf"}}
        plain = predict(save(work / "plain.yaml", config | {"advise": None}), work)
        for side, given, other in (("left", left, right), ("right", right, left)):
            write_half(truth, given, work / "half.gtf")
            before, after = score_half(plain, other, unknown), []
            for seed in SEEDS:
                after.append(
                    score_half(predict(save(work / "run.yaml", config | {"seed": seed}), work), other, unknown)
                )
            print(f"| `{model}` | {side} half | {describe_gain(before, after)} |", flush=True)


def describe_gain(before: Accuracy, after: list[Accuracy]) -> str:
    default, exons = 100 * before.exon.f1, [100 * each.exon.f1 for each in after]
    by_seed, genes = ", ".join(f"{each:.1f}" for each in exons), 100 * mean(each.gene.f1 for each in after)
    return f"{default:.1f} | {by_seed} | {mean(exons) - default:+.1f} | {100 * before.gene.f1:.1f} | {genes:.1f}"


def measure_costs(sets: Path, work: Path) -> None:
    cases = {
        "zymo5": describe_set(sets / "zymo5", ZYMO, "truth") | {"model": "fly"},
        "vert8": describe_set(sets / "vert8", "hg38", "truth") | {"model": "human"},
        "fly": describe_set(sets / "fly", "dm3", "truth") | {"model": "fly"},
        "flyhints": describe_set(sets / "flyhints", "dm3", "truth")
        | {"model": "fly", "evidence": {"dm3": str(sets / "flyhints/evidence/dm3.hints.gff")}},
    }
    print("\n| Set | Model | Vectors | CPU time, in plain runs |\n|---|---|--:|--:|")
    for name, config in cases.items():
        advising, plain = save(work / "advise.yaml", config), save(work / "plain.yaml", config | {"advise": None})
        run = min(call("cgp-mpi", plain, "--force")[0] for _ in range(TIMINGS))
        cost, log = min(call("cgp-mpi", "advise", advising, "-o", work / "out.yaml", "--force") for _ in range(TIMINGS))
        trials = re.search(r"after (\d+) trials", log)[1]
        print(f"| `{name}` | `{config['model']}` | {trials} | {cost / run:.1f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sets", type=Path, help="the folder of benchmark sets")
    parser.add_argument("--ship", action="store_true", help="first rebuild the shipped advisor set")
    args = parser.parse_args()
    for step in [ship_set] * args.ship + [measure_gains, measure_costs]:
        with TemporaryDirectory() as work:
            step(args.sets.absolute(), Path(work))


if __name__ == "__main__":
    main()
