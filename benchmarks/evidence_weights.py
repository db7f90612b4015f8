"""Fit the weights of RNA evidence (cgp_mpi.evidence.splicing.RnaWeights) to reads simulated over training genes.

usage: python -m benchmarks.evidence_weights DATA [--trials N]

DATA holds fly/train and human/train. Reads are simulated on the first contig of each, and the gene
model is trained on the rest, so that it errs as it does on new genes.
The weights that maximise the mean of gene and exon F1 over
libraries of several depths and kinds are found by coordinate ascent, and printed.
"""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.rna_simulation import Library
from cgp_mpi.advising.ascent import ascend
from cgp_mpi.advising.scoreboard import Scoreboard
from cgp_mpi.advising.space import DEFAULTS, Parameter, Vector
from cgp_mpi.config.settings import Settings
from cgp_mpi.core.dna import decode, genetic_code
from cgp_mpi.core.tree import Tree
from cgp_mpi.evaluation.accuracy import Accuracy, Reference, total_accuracy
from cgp_mpi.evidence.guide import EvidenceGuide
from cgp_mpi.evidence.splicing import RNA_WEIGHTS, RnaWeights
from cgp_mpi.formats.annotation import read_annotation
from cgp_mpi.formats.bed import read_bed
from cgp_mpi.formats.evidence.reduce import reduce_evidence
from cgp_mpi.formats.fasta import Genome, index_genome
from cgp_mpi.model.files import load_model
from cgp_mpi.parallel.pool import SerialPool
from cgp_mpi.prediction.candidates import find_candidates
from cgp_mpi.prediction.genes import decode_genes
from cgp_mpi.prediction.region import resolve_region
from cgp_mpi.prediction.task import Predictor
from cgp_mpi.synteny.load import load_region
from cgp_mpi.synteny.plan import OWNED, RegionPlan

CODE = genetic_code(1)
NOTICED = 0.0005  # of F1; smaller differences are ties
FLANK = 1000  # bases


class Scenario(NamedTuple):
    stem: str  # of the FASTA and BED
    annotation: str
    start: int  # on the first contig
    end: int
    depth: float
    model: str = ""  # a shipped one, in place of training
    junctions: bool = True
    coverage: bool = True


FLY, HUMAN = ("fly/train/dm3", ".gtf"), ("human/train/hg19", ".with-utrs.gtf")
SCENARIOS = {
    "fly, deep": Scenario(*FLY, 0, 7_000_000, 60),
    "fly, shallow": Scenario(*FLY, 0, 7_000_000, 1),
    "fly, human model": Scenario(*FLY, 4_500_000, 6_000_000, 10, "human"),
    "fly, junctions alone": Scenario(*FLY, 2_500_000, 5_000_000, 20, coverage=False),
    "fly, coverage alone": Scenario(*FLY, 4_500_000, 7_000_000, 20, junctions=False),
    "human": Scenario(*HUMAN, 0, 11_000_000, 20),
}


def train_on_the_rest(data: Path, scenario: Scenario, genome: Genome, folder: Path) -> Path:
    stem = data.absolute() / scenario.stem
    model, config, first_contig = (folder / f"{stem.name}.{suffix}" for suffix in ("h5", "yaml", "bed"))
    if not model.exists():
        first_contig.write_text(f"{genome.names[0]}\t0\t{genome.lengths[0]}\n")
        files = {
            "genomes": f"{stem}.fa",
            "annotations": f"{stem}.gtf",
            "training_exclude": [f"{stem}.ignore.bed", str(first_contig)],
        }
        config.write_text(json.dumps({key: {"genome": value} for key, value in files.items()}))
        subprocess.run(["cgp-mpi", "train", config, "-o", model], check=True)
    return model


class Trial:
    """A scenario with its reads and candidates, ready to be decoded under any weights."""

    def __init__(self, data: Path, scenario: Scenario, folder: Path, seed: int) -> None:
        self.genome = genome = index_genome(data / f"{scenario.stem}.fa", folder / f"genome{seed}")
        contig, start, end = genome.names[0], scenario.start, scenario.end
        transcripts = read_annotation(data / (scenario.stem + scenario.annotation), genome, CODE).transcripts
        inside = [
            each for each in transcripts if each.contig == contig and start < each.cds[0][0] < each.cds[-1][1] < end
        ]
        self.reference = Reference(inside, read_bed(data / f"{scenario.stem}.ignore.bed"))
        library = Library(decode(genome.fetch(0, 0, end)), inside, scenario.depth, seed)
        work = Path(tempfile.mkdtemp(dir=folder))
        (work / "hints.gff").write_text("".join(library.hints(contig, scenario.junctions, scenario.coverage)))
        evidence = reduce_evidence({"genome": [work / "hints.gff"]}, {"genome": genome}, work, SerialPool().map)
        self.readers = {0: evidence.stores[0].reader().read}
        self.region = load_region(RegionPlan(0, np.array([(0, 0, start, end)], OWNED), FLANK), [genome], None, CODE)
        self.predictor = Predictor(
            load_model(scenario.model or train_on_the_rest(data, scenario, genome, folder)),
            Tree(np.array([-1]), np.zeros(1)),
            CODE,
            Settings(),
            0,
        )
        self.candidates = find_candidates(self.region, self.predictor, self._guides(RNA_WEIGHTS))

    def accuracy(self, weights: RnaWeights | None) -> Accuracy:
        """Without weights, without evidence."""
        tables = resolve_region(self.candidates, self.predictor, self._guides(weights) if weights else []).tables
        genes = decode_genes(tables, self.genome.names, self.predictor)
        return self.reference.score(gene.transcripts[0] for gene in genes)

    def _guides(self, weights: RnaWeights) -> list[EvidenceGuide]:
        return [EvidenceGuide(self.region, self.readers, CODE, Settings(), weights)]


def fit(trials: list[Trial], most_trials: int) -> RnaWeights:
    def mean_f1(vector: Vector) -> float:
        weights = RNA_WEIGHTS._replace(**dict(vector))
        total = total_accuracy([trial.accuracy(weights) for trial in trials])
        return round((total.gene.f1 + total.exon.f1) / 2 / NOTICED)

    space = [
        Parameter(name, value, 0.05, 20, 1, 0.5, logarithmic=True) for name, value in RNA_WEIGHTS._asdict().items()
    ]
    board = Scoreboard([space], lambda tried: [mean_f1(each.vector) for each in tried])
    board.score([board.trial(0, DEFAULTS)])
    ascend(board, most_trials)
    return RNA_WEIGHTS._replace(**dict(board.best(0)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--trials", type=int, default=100)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        trials = [Trial(args.data, each, Path(folder), seed) for seed, each in enumerate(SCENARIOS.values())]
        weights = fit(trials, args.trials)
        print(weights)
        for name, trial in zip(SCENARIOS, trials, strict=True):
            for label, accuracy in (("without", trial.accuracy(None)), ("with", trial.accuracy(weights))):
                print(f"{name}, {label} evidence: gene F1 {accuracy.gene.f1:.1%}, exon F1 {accuracy.exon.f1:.1%}")


if __name__ == "__main__":
    main()
