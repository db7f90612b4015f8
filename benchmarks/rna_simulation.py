"""RNA-Seq simulated over annotated genes, with the faults of real libraries, as depth and junction counts."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from cgp_mpi.core.genes import Span, Transcript
from cgp_mpi.core.spans import clip_spans, merge_spans
from cgp_mpi.evidence.steps import Steps

READ = 75  # bases
OVERHANG = 6  # bases that a read needs on each side of a junction
SILENT = 0.25  # share of genes
EXPRESSION_SPREAD = 1.8  # standard deviation of log depth between genes
BIAS_SPREAD = 0.7  # likewise between stretches of one transcript
UNSPLICED = 0.015  # depth of the precursor, as a share of the gene's
RETAINED = 0.1  # share of introns with an isoform that keeps them
MISSPLICED = 0.004  # median share of a junction's reads that use a wrong site nearby
NONCODING = 0.5  # RNAs for each gene
OVERLAPPING = 0.1  # share of those that are kept where they overlap a CDS
UTR_LENGTH = {-1: 130, 1: 280}  # median bases before and after the CDS, where the annotation has none
UTR_INTRON = {-1: 0.35, 1: 0.05}  # share of those with an intron
INTRON_ENDS = {1: ("GT[AG]AG", "[CT]{3}.[CT]AG"), -1: ("CT[AG].[AG]{3}", "CT[CT]AC")}  # low and high end, by strand


class Library:
    """Reads on one contig. `depth` is the median over expressed genes."""

    def __init__(self, sequence: str, transcripts: Sequence[Transcript], depth: float, seed: int) -> None:
        self.sequence, self.random = sequence.upper(), np.random.default_rng(seed)
        self.parts: list[Steps] = []
        self.junctions: Counter[Span] = Counter()
        self.coding = merge_spans(span for transcript in transcripts for span in transcript.cds)
        genes = defaultdict(list)
        for transcript in transcripts:
            genes[transcript.gene].append(transcript)
        for isoforms in genes.values():
            level = depth * self.random.lognormal(0, EXPRESSION_SPREAD)
            if self.random.random() > SILENT:
                self._express_gene(isoforms, level)
            if self.random.random() < NONCODING:
                self._express_noncoding(isoforms[0].cds[0][0], level / 4)

    def hints(self, contig: str, junctions: bool, coverage: bool) -> Iterator[str]:
        """The library as unstranded AUGUSTUS hints."""
        depth = Steps.total(self.parts)
        rows = [("intron", *span, reads) for span, reads in self.junctions.items() if junctions]
        steps = zip(pairwise(depth.positions.tolist()), depth.values.tolist(), strict=False)
        rows += [("ep", *span, reads) for span, reads in steps if coverage]
        for kind, start, end, reads in rows:
            if reads and start >= 0:
                yield f"{contig}\tsimulated\t{kind}\t{start + 1}\t{end}\t0\t.\t.\tsrc=E;mult={reads:.0f}\n"

    def _express_gene(self, isoforms: list[Transcript], level: float) -> None:
        utrs: dict[tuple[int, int], list[Span]] = {}
        for isoform, share in zip(isoforms, self.random.dirichlet([0.5] * len(isoforms)), strict=True):
            exons = isoform.exons or list(isoform.cds)
            for end, direction in () if isoform.exons else ((isoform.cds[0][0], -1), (isoform.cds[-1][1], 1)):
                side = direction * isoform.strand
                utr = self._invent_exons(end, direction, isoform.strand, UTR_LENGTH[side], UTR_INTRON[side])
                exons = merge_spans(exons + utrs.setdefault((end, direction), utr))
            self._sequence_reads(exons, level * share)
            self._sequence_reads([(exons[0][0], exons[-1][1])], level * share * UNSPLICED * self.random.lognormal())
            for left, right in pairwise(exons):
                if self.random.random() < RETAINED and right[0] - left[1] < 2000:
                    self._sequence_reads(
                        merge_spans([*exons, (left[1], right[0])]), level * share * self.random.beta(1, 4)
                    )
                self._missplice(left[1], right[0], isoform.strand, level * share)

    def _express_noncoding(self, near: int, level: float) -> None:
        start, strand = max(near + int(self.random.normal(0, 10_000)), 0), self.random.choice([1, -1])
        exons = self._invent_exons(start, 1, strand, 800, 0.6)
        if not clip_spans(self.coding, exons[0][0], exons[-1][1]) or self.random.random() < OVERLAPPING:
            self._sequence_reads(exons, level)

    def _invent_exons(self, end: int, direction: int, strand: int, length: int, spliced: float) -> list[Span]:
        """Exons from `end` on, perhaps with an intron between fair splice sites."""
        outer = int(self.random.lognormal(np.log(length), 0.7)) + 1
        exons = []
        if self.random.random() < spliced:
            near = self._find_site(end, direction, INTRON_ENDS[strand][direction < 0], direction < 0)
            beyond = near + direction * int(40 + self.random.lognormal(np.log(200), 1.5))
            far = self._find_site(beyond, direction, INTRON_ENDS[strand][direction > 0], direction > 0)
            if abs(near - end) < 3 * length:
                exons, end = [(min(end, near), max(end, near))], far
        return [*exons, (min(end, end + direction * outer), max(end, end + direction * outer))]

    def _find_site(self, position: int, direction: int, pattern: str, is_high_end: bool) -> int:
        """The nearest intron end that matches, in one direction."""
        low, high = sorted((position, max(position + direction * 5000, 0)))
        sites = [
            each.end() if is_high_end else each.start()
            for each in re.compile(pattern).finditer(self.sequence, low, high)
        ]
        return sites[0 if direction > 0 else -1] if sites else position + direction * 5000

    def _missplice(self, start: int, end: int, strand: int, level: float) -> None:
        for is_high_end, pair in enumerate(("GT", "AG") if strand > 0 else ("CT", "AC")):
            reads = self.random.poisson(level * min(MISSPLICED * self.random.lognormal(0, 1.5), 0.3))
            near = (end if is_high_end else start) + int(self.random.normal(0, 30))
            site = self._find_site(near, 1, pair, bool(is_high_end))
            wrong = (start, site) if is_high_end else (site, end)
            if wrong[1] > wrong[0]:
                self.junctions[wrong] += reads

    def _sequence_reads(self, exons: list[Span], depth: float) -> None:
        bases = np.concatenate([np.arange(*exon) for exon in exons])
        places = max(len(bases) - READ, 0)
        bias = self.random.lognormal(-(BIAS_SPREAD**2) / 2, BIAS_SPREAD, places // READ + 1).repeat(READ)
        begun = np.append(0, np.cumsum(self.random.poisson(depth / READ * bias[:places])))

        def reads_over(first: np.ndarray, last: np.ndarray) -> np.ndarray:
            return begun[np.clip(first + 1, 0, places)] - begun[np.clip(last - READ + 1, 0, places)]

        each = np.arange(len(bases))
        self.parts.append(Steps.from_intervals(bases, bases + 1, reads_over(each, each)))
        for joint in np.flatnonzero(np.diff(bases) > 1):
            span = int(bases[joint]) + 1, int(bases[joint + 1])
            self.junctions[span] += int(reads_over(joint + 1 - OVERHANG, joint + OVERHANG))
