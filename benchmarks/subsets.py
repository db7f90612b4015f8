"""Check that no choice of species makes a genome's genes worse than predicting it alone.

usage: python -m benchmarks.subsets DATA WORK [--page docs/benchmarks.md]

WORK keeps the part of zymo13 that aligns to one test chromosome. The exit status is 1 if a subset
loses more than the tolerance.
"""

import argparse
import shutil
import sys
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from benchmarks.liftover import maf_blocks, read_fasta
from benchmarks.pages import renew, table
from benchmarks.sets import ZYMOSEPTORIA, DataSet, predict, representatives, unknown_stretches
from cgp_mpi.core.genes import Span
from cgp_mpi.core.spans import merge_spans

TOLERANCE = 0.5  # points of exon F1
CHROMOSOME = "chr_8"
MARGIN = 2000  # bases kept on each side of what aligns to it
FUNGI = (
    ["Ztritici_A26b"],
    ["Ztritici_A26b", "Ztritici_A48b"],
    ["Zpseudotritici_53"],
    ["Zardabiliae_111"],
    ["Spasserinii_P63"],
    ["Zardabiliae_111", "Zardabiliae_112", "Zardabiliae_3131", "Zardabiliae_332"],
    ["Ztritici_A26b", "Zpseudotritici_53", "Zardabiliae_111", "Spasserinii_P63"],
)
MAMMALS = (["chimp"], ["baboon"], ["dog"], ["mouse"], ["chimp", "baboon", "marmoset"], ["mouse", "dog", "elephant"])


def _forward_span(row: list[str]) -> Span:
    _, start, size, strand, length, _ = row
    first = int(start) if strand == "+" else int(length) - int(start) - int(size)
    return first, first + int(size)


def _kept_pieces(blocks: list[list[list[str]]], whole: str) -> dict[str, list[Span]]:
    spans = defaultdict(list)
    for row in (row for block in blocks for row in block):
        (start, end), length = _forward_span(row), int(row[4])
        spans[row[0]].append((0, length) if row[0] == whole else (max(start - MARGIN, 0), min(end + MARGIN, length)))
    return {name: merge_spans(each) for name, each in spans.items()}


def _piece_name(name: str, start: int) -> str:
    return f"{name}_from_{start}" if start else name


def _moved_row(row: list[str], pieces: list[Span]) -> str:
    name, _, size, strand, _, letters = row
    start, end = _forward_span(row)
    low, high = pieces[bisect_right(pieces, start, key=lambda piece: piece[0]) - 1]
    offset = start - low if strand == "+" else high - end
    return f"s {_piece_name(name, low)} {offset} {size} {strand} {high - low} {letters}\n"


def cut_to_contig(data: DataSet, genome: str, contig: str, folder: Path) -> None:
    """Write the set of one contig, its known genes, and the stretches of the other genomes that align to it."""
    whole = f"{genome}.{contig}"
    blocks = [block for block in maf_blocks(data.alignment) if any(row[0] == whole for row in block)]
    blocks = [[row for row in block if row[0] == whole or not row[0].startswith(f"{genome}.")] for block in blocks]
    pieces = _kept_pieces(blocks, whole)
    for part in ("genomes", "truth"):
        (folder / part).mkdir(parents=True, exist_ok=True)
    for name, fasta in data.fastas.items():
        with (folder / "genomes" / fasta.name).open("w") as file:
            for header, bases in read_fasta(fasta).items():
                kept = pieces.get(f"{name}.{header}", [])
                file.writelines(f">{_piece_name(header, start)}\n{bases[start:end]}\n" for start, end in kept)
    genes = data.known_genes()[genome]
    lines = genes.read_text().splitlines(keepends=True)
    (folder / "truth" / genes.name).write_text("".join(line for line in lines if line.startswith(f"{contig}\t")))
    shutil.copy(unknown_stretches(genes), folder / "truth")
    with (folder / "alignment.maf").open("w") as file:
        file.writelines(f"a\n{''.join(_moved_row(row, pieces[row[0]]) for row in block)}\n" for block in blocks)
    shutil.copy(data.tree, folder)


def compare(data: DataSet, genome: str, model: str, subsets: tuple[list[str], ...], work: Path) -> Iterator[tuple]:
    """The other genomes, gene F1, exon F1 and its gain, for the genome alone, each subset and the whole clade."""
    everyone, alone = [name for name in data.fastas if name != genome], None
    for others in ([], *subsets, everyone):
        predicted = representatives(predict(data.config(model, [genome, *others]), work))
        accuracy = data.score(genome, predicted[genome])
        alone = alone or accuracy
        label = f"all {len(others)} others" if others is everyone else ", ".join(others) or "alone"
        yield genome, label, 100 * accuracy.gene.f1, 100 * accuracy.exon.f1, 100 * (accuracy.exon.f1 - alone.exon.f1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("work", type=Path, metavar="WORK")
    parser.add_argument("--page", type=Path, help="also renew the table on this page")
    args = parser.parse_args()
    data, work = args.data.resolve(), args.work.resolve() / "subsets"
    fungi = DataSet(work / CHROMOSOME)
    if not fungi.tree.exists():  # it is written last
        cut_to_contig(DataSet(data / "zymo13"), ZYMOSEPTORIA, CHROMOSOME, fungi.folder)
    outcomes = [
        *compare(fungi, ZYMOSEPTORIA, "zymoseptoria", FUNGI, work / "run"),
        *compare(DataSet(data / "cftr12"), "human", "human", MAMMALS, work / "run"),
    ]
    rows = [[*labels, f"{gene:.1f}", f"{exon:.1f}", f"{gain:+.1f}"] for *labels, gene, exon, gain in outcomes]
    losses = sum(gain < -TOLERANCE for *_, gain in outcomes)
    text = table(["Genome", "Aligned with", "Gene F1", "Exon F1", "Exon F1 gained"], rows, labels=2)
    text += f"\n\nSubsets that lose more than {TOLERANCE} exon F1: {losses or 'none'}."
    print(text)
    if args.page:
        renew(args.page, "subsets", text)
    sys.exit(losses > 0)


if __name__ == "__main__":
    main()
