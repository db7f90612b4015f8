"""Rebuild the shipped models from the training parts of the benchmark sets (see docs/training.md)."""

import argparse
import json
import shutil
import subprocess
import tempfile
from pathlib import Path

from cgp_mpi.model.files import SHIPPED_FOLDER

ZYMOSEPTORIA = "Ztritici_IPO323"


def training_part(data: Path, name: str, genome: str, fasta_folder: str = "train", genes: str = "gtf") -> dict:
    folder = data / name
    return {
        "genomes": {genome: str(folder / fasta_folder / f"{genome}.fa")},
        "annotations": {genome: str(folder / "train" / f"{genome}.{genes}")},
        "training_exclude": {genome: [str(folder / "train" / f"{genome}.ignore.bed")]},
    }


def whole_clade(data: Path, name: str) -> dict:
    alignment = next((data / name).glob("alignment.maf*"))
    return {"genomes": str(data / name / "genomes"), "alignment": str(alignment), "tree": str(data / name / "tree.nwk")}


def without_chromosomes(config: dict, numbers: list[int], work: Path) -> dict:
    bed = work / f"without-{numbers[0]}.bed"
    bed.write_text("".join(f"chr_{number}\t0\t100000000\n" for number in numbers))
    return config | {"training_exclude": {ZYMOSEPTORIA: [*config["training_exclude"][ZYMOSEPTORIA], str(bed)]}}


def train(work: Path, name: str, *configs: dict) -> Path:
    """With several configs, the comparative parameters. A model that `work` already holds is kept."""
    model, paths = work / f"{name}.h5", [work / f"{name}.{number}.yaml" for number in range(len(configs))]
    for path, config in zip(paths, configs, strict=True):
        path.write_text(json.dumps(config))
    if not model.exists():
        others = ["--comparative", *paths[1:]] if paths[1:] else []
        subprocess.run(["cgp-mpi", "train", paths[0], "-o", model, *others], check=True)
    return model


def rebuild(data: Path, work: Path) -> None:
    zymoseptoria = training_part(data, "zymo13", ZYMOSEPTORIA, "genomes")
    human_alone = train(work, "human-alone", training_part(data, "human", "hg19", genes="with-utrs.gtf"))
    # The comparative scores must be fitted on genes that the single-genome model has not seen.
    fungal_half = train(work, "zymoseptoria-half", without_chromosomes(zymoseptoria, [3, 4, 5], work))
    mammals = training_part(data, "cftr12", "human") | whole_clade(data, "cftr12") | {"model": str(human_alone)}
    fungi = without_chromosomes(zymoseptoria, [1, 2], work) | whole_clade(data, "zymo13") | {"model": str(fungal_half)}
    human = train(work, "human", mammals, fungi)
    shared = {"start_from": [str(human)]}
    fly = train(work, "fly", training_part(data, "fly", "dm3") | shared)
    for model in (human, fly, train(work, "zymoseptoria", zymoseptoria | shared)):
        shutil.copy(model, SHIPPED_FOLDER)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of benchmark sets")
    parser.add_argument("--work", type=Path, help="a folder that keeps the steps, so that a rerun goes on from them")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        rebuild(args.data.resolve(), (args.work or Path(scratch)).resolve())
