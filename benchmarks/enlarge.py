"""Write a clade several times the size of a real one, to see how time and memory grow.

usage: python -m benchmarks.enlarge CONFIG FOLDER [--times 10]

Every contig and alignment block is repeated under new contig names. FOLDER gets the files and config.yaml.
"""

import argparse
import re
from dataclasses import replace
from pathlib import Path

from cgp_mpi.config.load import load_config
from cgp_mpi.config.write import write_config
from cgp_mpi.formats.text import open_binary

CONTIG_NAME = re.compile(rb"^(?:>|s[ \t]+)\S+", re.MULTILINE)  # in a FASTA header or a MAF row
READ_BYTES = 1 << 24


def repeat(source: Path, destination: Path, times: int) -> Path:
    with destination.open("wb") as file:
        for copy in range(times):
            with open_binary(source) as stream:
                while text := stream.read(READ_BYTES) + stream.readline():
                    file.write(CONTIG_NAME.sub(rb"\g<0>_copy%d" % copy, text))
            file.write(b"\n")
    return destination


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("config", type=Path, help="with genomes, alignment, tree and model only")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--times", type=int, default=10)
    args = parser.parse_args()
    config, folder = load_config(args.config), args.folder.absolute()
    folder.mkdir(parents=True)
    genomes = {name: repeat(path, folder / f"{name}.fa", args.times) for name, path in config.genomes.items()}
    alignment = tuple(repeat(path, folder / f"{i}.maf", args.times) for i, path in enumerate(config.alignment))
    write_config(
        replace(config, genomes=genomes, alignment=alignment, output=folder / "results.h5"), folder / "config.yaml"
    )
