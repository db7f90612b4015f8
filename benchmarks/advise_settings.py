"""Measure what advising on our own settings gains and costs, after optionally rebuilding the shipped advisor set.

usage: python -m benchmarks.advise_settings DATA [--ship]
"""

import argparse
import re
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

from benchmarks.pages import table
from benchmarks.sets import ZYMOSEPTORIA, DataSet, predict, representatives, save_config, unknown_stretches
from benchmarks.timing import run_once, run_repeatedly
from cgp_mpi.core.genes import Span, Transcript
from cgp_mpi.evaluation.accuracy import Accuracy, evaluate
from cgp_mpi.formats.annotation import read_annotation
from cgp_mpi.formats.bed import read_bed
from cgp_mpi.model.files import SHIPPED
from cgp_mpi.pipeline.advice.tunables import SHIPPED_SET

SEEDS = range(3)
COST_CASES = (  # the set, its model, the genome with the reference, and its evidence
    ("zymo5", "fly", ZYMOSEPTORIA, ""),
    ("vert8", "human", "hg38", ""),
    ("fly", "fly", "dm3", ""),
    ("flyhints", "fly", "dm3", "hints.gff"),
)


def training_samples(sets: Path) -> dict[str, dict]:
    """Each set's training genes with each shipped model, fitting or not. No test gene is among them."""
    zymo, fly, human, mammals = (
        DataSet(sets / name).config_with_genes("human", "advise") for name in ("zymo13", "fly", "human", "cftr12")
    )
    five = {name: zymo["genomes"][name] for name in DataSet(sets / "zymo5").fastas}
    data = {
        "zymoseptoria-clade": zymo | {"genomes": five},
        "zymoseptoria": zymo | {"genomes": five[ZYMOSEPTORIA], "alignment": None, "tree": None},
        "fly": fly,
        "human": human,
    }
    samples = {"mammals-by-human": mammals}
    for name, config in data.items():
        settings = {"advice_genes": 200 if name == "human" else 450}
        samples |= {f"{name}-by-{model}": config | {"model": model, "settings": settings} for model in SHIPPED}
    return samples


def ship_set(sets: Path, work: Path) -> None:
    configs = [save_config(config, work, name) for name, config in training_samples(sets).items()]
    run_once(work, "cgp-mpi", "advise", "--build-set", *configs, "-o", work / "set.yaml")
    SHIPPED_SET.write_text((work / "set.yaml").read_text())


def predict_reference(config: dict, work: Path) -> list[Transcript]:
    return representatives(predict(config, work))[ZYMOSEPTORIA]


def write_half(truth: Path, genes: list[Transcript], path: Path) -> None:
    names = {f'transcript_id "{each.name}"' for each in genes}
    lines = truth.read_text().splitlines(keepends=True)
    path.write_text("".join(line for line in lines if re.search(r'transcript_id "[^"]*"', line)[0] in names))


def score_half(predicted: list[Transcript], genes: list[Transcript], unknown: dict[str, list[Span]]) -> Accuracy:
    start, end = genes[0].cds[0][0], max(each.cds[-1][1] for each in genes)
    return evaluate([each for each in predicted if each.cds[-1][1] > start and each.cds[0][0] < end], genes, unknown)


def measure_gains(sets: Path, work: Path) -> None:
    """Advise on one half of zymo5's genes, run the advised config whole, and score it on the other half."""
    data, rows = DataSet(sets / "zymo5"), []
    truth = data.known_genes()[ZYMOSEPTORIA]
    unknown = read_bed(unknown_stretches(truth))
    genes = sorted(read_annotation(truth).transcripts, key=lambda each: each.cds[0])
    left, right = genes[: len(genes) // 2], genes[len(genes) // 2 :]
    for model in ("fly", "zymoseptoria"):
        config = data.config_with_genes(model, "advise", "truth") | {"advise": {ZYMOSEPTORIA: "half.gtf"}}
        plain = predict_reference(config | {"advise": None}, work)
        for side, given, other in (("left", left, right), ("right", right, left)):
            write_half(truth, given, work / "half.gtf")
            after = [score_half(predict_reference(config | {"seed": seed}, work), other, unknown) for seed in SEEDS]
            rows.append([f"`{model}`", f"{side} half", *describe_gain(score_half(plain, other, unknown), after)])
    scores = "Exon F1, default", "Advised, by seed", "Mean gain", "Gene F1, default", "Advised, mean"
    print(table(["Model", "Advised on", *scores], rows, labels=2), end="\n\n")


def describe_gain(before: Accuracy, after: list[Accuracy]) -> list[str]:
    default, exons = 100 * before.exon.f1, [100 * each.exon.f1 for each in after]
    by_seed, genes = ", ".join(f"{each:.1f}" for each in exons), 100 * mean(each.gene.f1 for each in after)
    return [f"{default:.1f}", by_seed, f"{mean(exons) - default:+.1f}", f"{100 * before.gene.f1:.1f}", f"{genes:.1f}"]


def measure_costs(sets: Path, work: Path) -> None:
    rows = []
    for name, model, genome, evidence in COST_CASES:
        data = DataSet(sets / name)
        config = data.config_with_genes(model, "advise", "truth") | data.config(model, evidence=evidence)
        advising = save_config(config | {"advise": {genome: config["advise"][genome]}}, work, "advise")
        plain = run_repeatedly(work, "cgp-mpi", save_config(config | {"advise": None}, work), "--force")
        cost = run_repeatedly(work, "cgp-mpi", "advise", advising, "-o", "advised.yaml", "--force")
        trials = re.search(r"after (\d+) trials", (work / "stderr").read_text())[1]
        rows.append([f"`{name}`", f"`{model}`", trials, f"{cost.cpu_seconds / plain.cpu_seconds:.1f}"])
    print(table(["Set", "Model", "Vectors", "CPU time, in plain runs"], rows, labels=2))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sets", type=Path, metavar="DATA", help="the folder of benchmark sets")
    parser.add_argument("--ship", action="store_true", help="first rebuild the shipped advisor set")
    args = parser.parse_args()
    for step in [ship_set] * args.ship + [measure_gains, measure_costs]:
        with TemporaryDirectory() as work:
            step(args.sets.absolute(), Path(work))


if __name__ == "__main__":
    main()
