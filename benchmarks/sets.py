"""The benchmark sets, laid out as docs/benchmarks.md describes: their configs, and accuracy on their known genes."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from benchmarks.timing import run_once
from cgp_mpi.core.genes import Transcript
from cgp_mpi.evaluation.accuracy import Accuracy, Reference
from cgp_mpi.formats.annotation import read_annotation
from cgp_mpi.formats.bed import read_bed
from cgp_mpi.results.reader import Results

ZYMOSEPTORIA = "Ztritici_IPO323"


class DataSet(NamedTuple):
    folder: Path  # absolute

    @property
    def fastas(self) -> dict[str, Path]:
        return {path.stem: path for path in sorted(self.folder.glob("genomes/*.fa"))}

    @property
    def alignment(self) -> Path | None:
        return next(self.folder.glob("alignment.maf*"), None)

    @property
    def tree(self) -> Path:
        return self.folder / "tree.nwk"

    def known_genes(self, part: str = "") -> dict[str, Path]:
        """The GTF of each genome in `part`: by default truth/, or train/ in a set without test genes."""
        part = part or ("truth" if (self.folder / "truth").is_dir() else "train")
        paths = {name: self.folder / part / f"{name}.gtf" for name in self.fastas}
        return {name: path for name, path in paths.items() if path.exists()}

    def config(self, model: object, genomes: Iterable[str] = (), evidence: str = "") -> dict:
        """A run on all genomes or on some. `evidence` is a glob for what follows a genome's name in its files."""
        fastas = {name: self.fastas[name] for name in genomes} or self.fastas
        config = {"genomes": fastas, "model": model}
        if len(fastas) > 1 and self.alignment:
            config |= {"alignment": self.alignment, "tree": self.tree}
        if evidence:
            files = {name: sorted(self.folder.glob(f"evidence/{name}.{evidence}")) for name in fastas}
            config["evidence"] = {name: paths for name, paths in files.items() if paths}
        return config

    def config_with_genes(self, model: object, key: str, part: str = "train") -> dict:
        """A run with the genes of `part` under `key`, and on their own sequence where the set has that."""
        genes = self.known_genes(part)
        own = {path.stem: path for path in self.folder.glob(f"{part}/*.fa")}
        unknown = {name: unknown_stretches(path) for name, path in genes.items()}
        return self.config(model) | {"genomes": own or self.fastas, key: genes, "training_exclude": unknown}

    def score(self, genome: str, predicted: Iterable[Transcript]) -> Accuracy:
        genes = self.known_genes()[genome]
        return Reference(read_annotation(genes).transcripts, read_bed(unknown_stretches(genes))).score(predicted)


def unknown_stretches(genes: Path) -> Path:
    return genes.with_suffix(".ignore.bed")


def save_config(config: dict, folder: Path, name: str = "config") -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{name}.yaml"
    path.write_text(json.dumps(config, default=str, indent=1))
    return path


def representatives(results: Path) -> dict[str, list[Transcript]]:
    """The first transcript of each gene, by genome."""
    with Results(results) as opened:
        return {name: [gene.transcripts[0] for gene in opened.genes(name)] for name in opened.genomes}


def predict(config: dict, folder: Path) -> Path:
    """The results file of a run in `folder`."""
    run_once(folder, "cgp-mpi", save_config(config, folder), "--force")
    return folder / "results.h5"
