"""The tables of docs/confidence.md: specificity by posterior, and accuracy by preset of `alternatives`.

usage: python -m benchmarks.confidence DATA [--page docs/confidence.md]

DATA holds the folders human, fly, flyhints and vert8, each with genomes/ and truth/. Every column is a
whole run with a shipped model.
"""

import argparse
import tempfile
from collections import defaultdict
from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.pages import renew, table
from benchmarks.sets import DataSet, predict, unknown_stretches
from cgp_mpi.core.genes import Gene, Span, Transcript
from cgp_mpi.core.spans import clip_spans, merge_spans
from cgp_mpi.evaluation.accuracy import Accuracy, Reference
from cgp_mpi.formats.annotation import read_annotation
from cgp_mpi.formats.bed import read_bed
from cgp_mpi.prediction.settings import PRESETS
from cgp_mpi.results.reader import Results

BIN_BORDERS = (0, 0.5, 0.7, 0.8, 0.9, 0.95, 0.99, 1)  # those of the AUGUSTUS paper
KINDS = ("exons", "introns", "transcripts", "genes")


class Case(NamedTuple):
    folder: str
    genome: str  # the one that is judged
    model: str
    evidence: str = ""


SPECIES = {"human": Case("human", "hg19", "human"), "fly": Case("fly", "dm3", "fly")}
INFORMED = {  # for calibration only
    "fly with RNA-Seq": Case("flyhints", "dm3", "fly", evidence="hints.gff"),
    "human among 8 vertebrates": Case("vert8", "hg38", "human"),
}


class Bins(NamedTuple):
    """Predictions of one kind, by bin of their posterior."""

    predicted: np.ndarray
    right: np.ndarray
    expected: np.ndarray  # the sum of their posteriors

    @property
    def calibration_error(self) -> float:
        return float(np.abs(self.right - self.expected).sum() / self.predicted.sum())


class Outcome(NamedTuple):
    accuracy: Accuracy
    bins: dict[str, Bins]  # by kind


def predict_genes(data: DataSet, case: Case, preset: str) -> list[Gene]:
    config = data.config(case.model, evidence=case.evidence) | {"alternatives": preset}
    with tempfile.TemporaryDirectory() as folder, Results(predict(config, Path(folder))) as results:
        return results.genes(case.genome)


def run_case(data: Path, case: Case, presets: Iterable[str]) -> dict[str, Outcome]:
    inputs = DataSet(data.resolve() / case.folder)
    genes = inputs.known_genes()[case.genome]
    truth, unknown = read_annotation(genes).transcripts, read_bed(unknown_stretches(genes))
    return {preset: judge(predict_genes(inputs, case, preset), truth, unknown) for preset in presets}


def judge(genes: list[Gene], truth: list[Transcript], unknown: dict[str, list[Span]]) -> Outcome:
    """An exon or intron counts once, however many isoforms have it. A gene is right if its span has true CDS."""
    reference = Reference(truth, unknown)
    predicted = [each for gene in genes for each in gene.transcripts if reference.can_judge(each)]
    verdicts = {
        "exons": _judge_parts(predicted, truth, "cds", "cds_posteriors"),
        "introns": _judge_parts(predicted, truth, "introns", "intron_posteriors"),
        "transcripts": [(each.posterior, reference.has(each)) for each in predicted],
        "genes": _judge_genes([gene for gene in genes if reference.can_judge(gene.transcripts[0])], truth),
    }
    return Outcome(reference.score(predicted, isoforms=True), {kind: bin_verdicts(verdicts[kind]) for kind in KINDS})


def _judge_parts(
    predicted: list[Transcript], truth: list[Transcript], spans: str, posteriors: str
) -> list[tuple[float, bool]]:
    real = {(each.contig, each.strand, span) for each in truth for span in getattr(each, spans)}
    verdicts: dict[tuple, tuple[float, bool]] = {}
    for each in predicted:
        for span, posterior in zip(getattr(each, spans), getattr(each, posteriors), strict=True):
            part = each.contig, each.strand, span
            verdicts.setdefault(part, (posterior, part in real))
    return list(verdicts.values())


def _judge_genes(genes: list[Gene], truth: list[Transcript]) -> list[tuple[float, bool]]:
    exons: dict[tuple[str, int], list[Span]] = defaultdict(list)
    for each in truth:
        exons[each.contig, each.strand] += each.cds
    coding = {strand: merge_spans(spans) for strand, spans in exons.items()}

    def has_coding(first: Transcript) -> bool:
        return bool(clip_spans(coding.get((first.contig, first.strand), []), first.cds[0][0], first.cds[-1][1]))

    return [(gene.posterior, has_coding(gene.transcripts[0])) for gene in genes]


def bin_verdicts(verdicts: list[tuple[float, bool]]) -> Bins:
    posterior, right = np.transpose(verdicts)
    number = np.searchsorted(BIN_BORDERS[1:-1], posterior)
    return Bins(*(np.bincount(number, weights, len(BIN_BORDERS) - 1) for weights in (None, right, posterior)))


def exon_table(outcomes: dict[str, dict[str, Outcome]]) -> str:
    rows = [[f"{low:g} to {high:g}"] for low, high in pairwise(BIN_BORDERS)] + [["all"]]
    for by_preset in outcomes.values():
        columns = (np.append(each, each.sum()) for each in by_preset["single"].bins["exons"])
        for row, count, right, expected in zip(rows, *columns, strict=True):
            row += [f"{right:,.0f} of {count:,}", *(f"{100 * each / max(count, 1):.1f}" for each in (expected, right))]
    columns_of_set = ("right", "mean posterior", "specificity")
    return table(["Posterior", *(f"{name}: {column}" for name in outcomes for column in columns_of_set)], rows)


def calibration_table(outcomes: dict[str, dict[str, Outcome]]) -> str:
    rows = [
        [f"{name}, `{preset}`", *(f"{each.calibration_error:.3f} ({each.predicted.sum():,})" for each in bins.values())]
        for name, by_preset in outcomes.items()
        for preset, (_, bins) in by_preset.items()
        if preset in ("single", "many")
    ]
    return table(["Run", *map(str.capitalize, KINDS)], rows)


def preset_table(name: str, by_preset: dict[str, Outcome]) -> str:
    accuracies = [outcome.accuracy for outcome in by_preset.values()]
    rows = [
        [f"{level} {share}", *(f"{100 * getattr(getattr(each, level), share):.1f}" for each in accuracies)]
        for level in Accuracy._fields
        for share in ("sensitivity", "specificity")
    ]
    rows.append(
        ["transcripts per gene", *(f"{each.transcript.predicted / each.gene.predicted:.2f}" for each in accuracies)]
    )
    return table([f"{name}, {accuracies[0].gene.expected} genes", *(f"`{preset}`" for preset in by_preset)], rows)


def measure(data: Path) -> str:
    outcomes = {name: run_case(data, case, PRESETS) for name, case in SPECIES.items()}
    informed = {name: run_case(data, case, ["single"]) for name, case in INFORMED.items()}
    sections = [
        "### Exon specificity by posterior, with `single`",
        exon_table(outcomes),
        "### Expected calibration error, and the number of predictions",
        calibration_table(outcomes | informed),
        "### Accuracy by preset",
        *(preset_table(name, by_preset) for name, by_preset in outcomes.items()),
    ]
    return "\n\n".join(sections)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--page", type=Path, help="also renew the tables at the end of this page")
    args = parser.parse_args()
    tables = measure(args.data)
    print(tables)
    if args.page:
        renew(args.page, "confidence", tables)


if __name__ == "__main__":
    main()
