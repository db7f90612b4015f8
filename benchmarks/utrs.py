"""Measure predicted UTRs against published annotations.

usage: python -m benchmarks.utrs DATA

DATA holds flybam/ and vert8/, each with genomes/, evidence/ and as-published/. A UTR is judged where
a published transcript shares the predicted CDS's outermost intron on that side, or for a CDS
without introns holds all of it in one exon. Its end is compared with the nearest such transcript's.
"""

import argparse
import json
import subprocess
import tempfile
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from statistics import median
from typing import NamedTuple

from cgp_mpi.core.genes import Span, Transcript
from cgp_mpi.core.spans import merge_spans
from cgp_mpi.evidence.flank import FIVE, THREE, Flank
from cgp_mpi.formats.annotation import read_annotation
from cgp_mpi.formats.draft import Draft
from cgp_mpi.formats.gff_transcripts import read_gff_drafts

NEAR = 100  # bases
VERT8 = {"hg38": "refseq.hg38.gtf", "mm10": "ensembl.mm10.gff3"}
# The set, its model, its evidence files after the genome's name, and its published annotations.
CASES = {
    "flybam, reads": ("flybam", "fly", "*.bam", {"dm6": "flybase.exons.gtf"}),
    "vert8, hints and model": ("vert8", "human", "hints.gff", VERT8),
    "vert8, model alone": ("vert8", "human", None, VERT8),
}


class Judged(NamedTuple):
    error: int | None  # bases between the ends; None without a predicted UTR
    introns: int
    right_introns: int
    needs_intron: bool  # every matching transcript has one


def predict(folder: Path, model: str, evidence: str | None, work: Path) -> None:
    genomes = {path.stem: str(path) for path in sorted(folder.glob("genomes/*.fa"))}
    files = {name: sorted(map(str, folder.glob(f"evidence/{name}.{evidence}"))) for name in genomes if evidence}
    config = {"genomes": genomes, "model": model, "evidence": {name: paths for name, paths in files.items() if paths}}
    if (folder / "alignment.maf").exists():
        config |= {"alignment": str(folder / "alignment.maf"), "tree": str(folder / "tree.nwk")}
    (work / "config.yaml").write_text(json.dumps(config))
    for command in (["cgp-mpi", "config.yaml"], ["h5-to-gff", "results.h5", "-o", "."]):
        subprocess.run(command, cwd=work, check=True, capture_output=True)


def introns_of(exons: list[Span]) -> list[Span]:
    return [(left[1], right[0]) for left, right in pairwise(exons)]


def matching_exons(transcript: Transcript, flank: Flank, published: list[Draft]) -> Iterator[list[Span]]:
    coding = flank.from_contig(transcript.cds)
    for draft in published:
        if (draft.contig, draft.strand) == (transcript.contig, transcript.strand):
            exons = flank.from_contig(merge_spans(draft.exons))
            holds_end = any(near <= coding[-1][0] and far >= 0 for near, far in exons)
            if holds_end and set(introns_of(coding)[-1:]) <= set(introns_of(exons)):
                yield [exon for exon in exons if exon[1] >= 0]


def judge(transcript: Transcript, side: str, published: list[Draft]) -> Judged | None:
    flank = Flank.of(transcript, side)
    if not (references := list(matching_exons(transcript, flank, published))):
        return None
    exons = [exon for exon in flank.from_contig(transcript.exons or transcript.cds) if exon[1] >= 0]
    error = min(abs(exons[-1][1] - each[-1][1]) for each in references) if exons[-1][1] else None
    known = {intron for each in references for intron in introns_of(each)}
    right = len(known.intersection(introns_of(exons)))
    return Judged(error, len(exons) - 1, right, all(len(each) > 1 for each in references))


def table_row(case: str, side: str, judged: list[Judged]) -> str:
    errors = [each.error for each in judged if each.error is not None]
    needing = [each for each in judged if each.needs_intron and each.error is not None]
    cells = (
        case,
        "5'" if side == FIVE else "3'",
        f"{len(errors)} of {len(judged)}",
        f"{median(errors):.0f}" if errors else "",
        sum(error <= NEAR for error in errors),
        f"{sum(each.right_introns for each in judged)} of {sum(each.introns for each in judged)}",
        f"{sum(each.right_introns > 0 for each in needing)} of {len(needing)}",
    )
    return f"| {' | '.join(map(str, cells))} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data.absolute()
    print(f"| Case | Side | Genes given a UTR | Median error | Within {NEAR} | Introns right | Spliced UTRs found |")
    print("|---" * 7 + "|")
    for case, (name, model, evidence, annotations) in CASES.items():
        pairs = []
        with tempfile.TemporaryDirectory() as work:
            predict(data / name, model, evidence, Path(work))
            for genome, file in annotations.items():
                published = read_gff_drafts(data / name / "as-published" / file)
                pairs += [(each, published) for each in read_annotation(Path(work, f"{genome}.gff3")).transcripts]
        for side in (FIVE, THREE):
            judged = [judge(transcript, side, published) for transcript, published in pairs]
            print(table_row(case, side, [each for each in judged if each]))


if __name__ == "__main__":
    main()
