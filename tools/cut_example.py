"""Cut the data of `cgp-mpi example` from Debian's augustus-doc package: python tools/cut_example.py"""

import gzip
import shutil
import textwrap
from pathlib import Path

TUTORIAL = Path("/usr/share/doc/augustus/tutorial-cgp")
EXAMPLE = Path(__file__).parents[1] / "cgp_mpi" / "example"
CHUNKS = ["chr16.0-49999.maf", "chr16.50000-99999.maf", "chr16.100000-149999.maf"]  # these do not overlap
HUMAN_END = 100_800  # in the tutorial's piece of chr16, between two genes

Row = tuple[str, int, int, str, str]  # name, start and end on the forward strand, strand, letters


def read_row(line: str) -> Row:
    _, name, start, size, strand, length, letters = line.split()
    low = int(start) if strand == "+" else int(length) - int(start) - int(size)
    return name, low, low + int(size), strand, letters


def read_blocks() -> list[list[Row]]:
    text = "".join((TUTORIAL / "results" / "mafs" / chunk).read_text() for chunk in CHUNKS)
    blocks = [[read_row(line) for line in part.splitlines() if line[:1] == "s"] for part in text.split("\na")[1:]]
    return [block for block in blocks if len(block) > 1 and block[0][1] < HUMAN_END]


def write(path: Path, lines: list[str]) -> None:
    path.write_bytes(gzip.compress("".join(line + "\n" for line in lines).encode(), mtime=0))


def main() -> None:
    blocks = read_blocks()
    kept: dict[str, tuple[int, int]] = {}
    for name, start, end, _, _ in (row for block in blocks for row in block):
        low, high = kept.get(name, (start, end))
        kept[name] = min(low, start), max(high, end)

    for name, (low, high) in kept.items():
        genome, contig = name.split(".")
        header, *lines = (TUTORIAL / "data" / "genomes" / f"{genome}.fa").read_text().splitlines()
        origin = int(header.split()[1])
        header = f">{contig} cut from {genome} {contig} at about {origin + low:,}"
        write(EXAMPLE / "genomes" / f"{genome}.fa.gz", [header, *textwrap.wrap("".join(lines)[low:high], 100)])

    lines = ["##maf version=1"]
    for block in blocks:
        lines += ["", "a"]
        for name, start, end, strand, letters in block:
            low, high = kept[name]
            offset = start - low if strand == "+" else high - end
            lines.append(f"s {name} {offset} {end - start} {strand} {high - low} {letters}")
    write(EXAMPLE / "alignment.maf.gz", lines)
    shutil.copyfile(TUTORIAL / "data" / "tree.nwk", EXAMPLE / "tree.nwk")


if __name__ == "__main__":
    main()
