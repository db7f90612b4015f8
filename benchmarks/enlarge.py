"""Write a clade several times the size of a real one, to see how time and memory grow.

usage: python -m benchmarks.enlarge CONFIG FOLDER [--times 10] [--joined 1]

Every contig and alignment block is repeated under new contig names. With --joined, each new contig is that many
copies of the old one, end to end. FOLDER gets the files and config.yaml.
"""

import argparse
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from cgp_mpi.config.load import load_config
from cgp_mpi.config.write import write_config
from cgp_mpi.formats.text import open_binary

CONTIG_NAME = re.compile(rb"^(?:>|s[ \t]+)\S+", re.MULTILINE)  # in a FASTA header or a MAF row
ROW_PLACE = re.compile(rb"^(s\s+\S+)\s+(\d+)\s+(\d+)\s+([-+])\s+(\d+)", re.MULTILINE)

Joiner = Callable[[bytes, int], Iterator[bytes]]  # a file's text and a number of copies; gives whole lines


def join_contigs(fasta: bytes, copies: int) -> Iterator[bytes]:
    for record in re.split(rb"(?m)^>", fasta)[1:]:
        header, _, bases = record.partition(b"\n")
        yield b">%s\n" % header
        yield from [bases] * copies


def join_blocks(maf: bytes, copies: int) -> Iterator[bytes]:
    for copy in range(copies):

        def moved(row: re.Match[bytes], copy: int = copy) -> bytes:
            name, start, size, strand, length = row.groups()
            before = copy if strand == b"+" else copies - 1 - copy
            return b"%s %d %s %s %d" % (name, int(start) + before * int(length), size, strand, copies * int(length))

        yield ROW_PLACE.sub(moved, maf) if copies > 1 else maf


def repeat(source: Path, destination: Path, join: Joiner, times: int, joined: int) -> Path:
    with open_binary(source) as stream:
        text = stream.read() + b"\n"
    with destination.open("wb") as file:
        for copy in range(times):
            file.writelines(CONTIG_NAME.sub(rb"\g<0>_copy%d" % copy, lines) for lines in join(text, joined))
    return destination


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("config", type=Path, help="with genomes, alignment, tree and model only")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--times", type=int, default=10)
    parser.add_argument("--joined", type=int, default=1)
    args = parser.parse_args()
    config, folder, sizes = load_config(args.config), args.folder.absolute(), (args.times, args.joined)
    folder.mkdir(parents=True)
    genomes = {name: repeat(path, folder / f"{name}.fa", join_contigs, *sizes) for name, path in config.genomes.items()}
    mafs = tuple(repeat(path, folder / f"{i}.maf", join_blocks, *sizes) for i, path in enumerate(config.alignment))
    write_config(replace(config, genomes=genomes, alignment=mafs, output=folder / "results.h5"), folder / "config.yaml")
