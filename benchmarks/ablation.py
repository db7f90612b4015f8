"""What the alignment scores and the joint solve each add, in accuracy and in agreement between genomes.

usage: python -m benchmarks.ablation DATA [--page docs/benchmarks.md]
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.liftover import map_bases, project
from benchmarks.pages import renew, table
from benchmarks.sets import ZYMOSEPTORIA, DataSet, predict, representatives
from cgp_mpi.core.genes import Span, Transcript
from cgp_mpi.evaluation.accuracy import total_accuracy

CLADES = {"vert8": ("hg38", "human"), "zymo5": (ZYMOSEPTORIA, "zymoseptoria"), "cftr12": ("human", "human")}
VARIANTS = {
    "each genome alone": {"alignment": None, "tree": None},
    "+ alignment scores": {"settings": {"phylogeny_weight": 0}},
    "+ dual decomposition": {},
}

Outline = tuple[str, str, tuple[Span, ...]]  # contig, strand, and the first and last base of each exon


def _outline(transcript: Transcript, exons: list[Span]) -> Outline:
    ends = tuple((base, base + 1) for start, end in exons for base in (start, end - 1))
    return transcript.contig, "+" if transcript.strand > 0 else "-", ends


def gene_outlines(transcripts: list[Transcript]) -> set[Outline]:
    return {_outline(each, each.cds) for each in transcripts}


def exon_outlines(transcripts: list[Transcript]) -> set[Outline]:
    return {_outline(each, [exon]) for each in transcripts for exon in each.cds}


def agreement(alignment: Path, source: str, predicted: dict[str, list[Transcript]]) -> Iterator[float]:
    """For genes, then exons: of the source's whose ends are all aligned in another genome, the share found there."""
    wanted = {(ends, "", contig, strand): ends for contig, strand, ends in gene_outlines(predicted[source])}
    bases, places, images = map_bases(alignment, source, wanted)
    for outlines in (gene_outlines, exon_outlines):
        own, verdicts = outlines(predicted[source]), []
        for genome in predicted.keys() - {source}:
            found = outlines(predicted[genome])
            for contig, strand, ends in own:
                name = f"{source}.{contig}"
                image = images.get((name, genome))
                if image is not None and (lifted := project(ends, strand, bases[name], places, image)):
                    verdicts.append(lifted in found)
        yield sum(verdicts) / max(len(verdicts), 1)


def ablate(data: DataSet, source: str, model: str, work: Path) -> Iterator[list[str]]:
    for variant, changes in VARIANTS.items():
        predicted = representatives(predict(data.config(model) | changes, work))
        accuracy = total_accuracy(data.score(genome, predicted[genome]) for genome in data.known_genes())
        shares = accuracy.gene.f1, accuracy.exon.f1, *agreement(data.alignment, source, predicted)
        yield [f"`{data.folder.name}`", variant, *(f"{100 * share:.1f}" for share in shares)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--page", type=Path, help="also renew the table on this page")
    args = parser.parse_args()
    with TemporaryDirectory() as work:
        clades = (ablate(DataSet(args.data.resolve() / name), *each, Path(work)) for name, each in CLADES.items())
        rows = [row for clade in clades for row in clade]
    text = table(["Set", "Method", "Gene F1", "Exon F1", "Genes agree", "Exons agree"], rows, labels=2)
    print(text)
    if args.page:
        renew(args.page, "ablation", text)


if __name__ == "__main__":
    main()
