"""Debian's AUGUSTUS on a benchmark set."""

from collections.abc import Sequence
from pathlib import Path

from benchmarks.sets import DataSet
from benchmarks.timing import Usage, run_once

CONFIG = Path("/usr/share/augustus/config")
OPTIONS = ("--softmasking=1", "--alternatives-from-evidence=0", "--UTR=off")


def run_augustus(data: DataSet, species: Path, options: Sequence[str], folder: Path) -> Usage:
    """Write GENOME.gtf into `folder` for each genome: by AUGUSTUS-CGP and joingenes if there is an alignment."""
    config = _config_with(species, folder / "config")
    command = ["augustus", f"--AUGUSTUS_CONFIG_PATH={config}", f"--species={species.name}", *OPTIONS, *options]
    if not data.alignment:
        ((name, fasta),) = data.fastas.items()
        return run_once(folder, *command, f"--outfile={name}.gtf", fasta)
    (folder / "genomes.tsv").write_text("".join(f"{name}\t{fasta}\n" for name, fasta in data.fastas.items()))
    clade = "--speciesfilenames=genomes.tsv", f"--alnfile={data.alignment}", f"--treefile={data.tree}"
    usage = run_once(folder, *command, *clade, f"--/CompPred/outdir={folder}")
    for name in data.fastas:
        usage = usage.then(run_once(folder, "joingenes", "-g", f"{name}.cgp.gff", "-o", f"{name}.gtf"))
    return usage


def _config_with(species: Path, folder: Path) -> Path:
    """AUGUSTUS finds a species only inside its config folder, so link one together."""
    (folder / "species").mkdir(parents=True)
    (folder / "species" / species.name).symlink_to(species)
    for part in CONFIG.iterdir():
        if part.name != "species":
            (folder / part.name).symlink_to(part)
    return folder
