"""Training examples: pieces of sequence with their known genes."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from cgp_mpi.core.dna import BASE_BITS, decode, reverse_complement
from cgp_mpi.core.genes import Span, Transcript
from cgp_mpi.crf.exons import EXON, distinct_exons, exon_keys, exon_lengths, exons_of_cds, moved
from cgp_mpi.crf.parameters import MIN_EXON, MIN_INTRON
from cgp_mpi.crf.strand import Piece
from cgp_mpi.training.spans import Spans

Fetch = Callable[[str, int, int], np.ndarray]  # base codes by contig name, start and end
Isoforms = list[np.ndarray]  # a gene: EXON tables, the longest CDS first


class Example(NamedTuple):
    """Everything is in the piece's coordinates. Genes are cut at the ends of its stretches."""

    piece: Piece
    genes: list[Isoforms]
    unknown: Spans  # where there may be other genes

    @property
    def exons(self) -> np.ndarray:
        return distinct_exons(np.empty(0, EXON), *(isoform for gene in self.genes for isoform in gene))

    @property
    def extents(self) -> Spans:
        return Spans.merge(_extent(gene) for gene in self.genes)

    def moved(self, shift: int) -> "Example":
        piece = Piece(self.piece.sequence, self.piece.offset + shift, self.piece.stretches + shift)
        genes = [[moved(isoform, shift) for isoform in gene] for gene in self.genes]
        return Example(piece, genes, self.unknown.shifted(shift))

    def agreement(self, exons: np.ndarray) -> np.ndarray:
        """For each candidate: 1 if any isoform has it, -1 if it is known to be wrong, and otherwise 0."""
        start, end, keys = exons["start"], exons["end"], exon_keys(exons)
        is_open = self.unknown.overlap(start, end) & ~self.extents.overlap(start, end)
        return np.where(np.isin(keys, exon_keys(self.exons)), 1.0, is_open - 1.0)


class ContigGenes(NamedTuple):
    """What is known of one contig, in its own coordinates."""

    genes: list[Isoforms]
    extents: np.ndarray  # int64[genes, 2]
    unknown: Spans

    @staticmethod
    def of(genes: list[Isoforms], unknown: list[Span]) -> "ContigGenes":
        return ContigGenes(genes, np.array([_extent(gene) for gene in genes]).reshape(-1, 2), Spans.merge(unknown))


def intron_lengths(examples: list[Example]) -> np.ndarray:
    """Of each gene's longest isoform."""
    longest = [gene[0] for example in examples for gene in example.genes]
    return np.concatenate([np.empty(0, np.int64), *(each["start"][1:] - each["end"][:-1] for each in longest)])


def organise_genes(
    transcripts: Iterable[Transcript], unknown: dict[str, list[Span]], fetch: Fetch
) -> dict[str, ContigGenes]:
    """Group transcripts into genes by contig. A gene that the CRF cannot represent becomes unknown sequence."""
    by_gene: dict[tuple[str, str, int], list[Transcript]] = defaultdict(list)
    for transcript in transcripts:
        by_gene[transcript.contig, transcript.gene, transcript.strand].append(transcript)
    genes: dict[str, list[Isoforms]] = {contig: [] for contig, _, _ in by_gene}
    irregular: dict[str, list[Span]] = defaultdict(list)
    for (contig, _, _), isoforms in by_gene.items():
        usable = {tuple(each.cds): each for each in isoforms if _is_regular(each, fetch)}
        if usable:
            ordered = sorted(usable.values(), key=lambda each: -each.cds_length)
            genes[contig].append([exons_of_cds(each.cds, each.strand < 0, True, True, 0) for each in ordered])
        else:
            irregular[contig] += [(each.cds[0][0], each.cds[-1][1]) for each in isoforms]
    return {name: ContigGenes.of(found, unknown.get(name, []) + irregular[name]) for name, found in genes.items()}


def label_piece(piece: Piece, known: ContigGenes, shift: int) -> Example:
    """The example for a piece of a contig, whose coordinates are the contig's plus `shift`."""
    genes = []
    for low, high in (piece.stretches - shift).tolist():
        for number in np.flatnonzero((known.extents[:, 1] > low) & (known.extents[:, 0] < high)):
            clipped = [_clip(isoform, low, high, shift) for isoform in known.genes[number]]
            if isoforms := [each for each in clipped if len(each)]:
                genes.append(isoforms)
    low, high = piece.offset - shift, piece.offset - shift + len(piece.sequence)
    return Example(piece, genes, known.unknown.within(low, high).shifted(shift))


def _is_regular(transcript: Transcript, fetch: Fetch) -> bool:
    if not (transcript.has_start and transcript.has_stop) or min(b - a for a, b in transcript.cds) < MIN_EXON:
        return False
    low = transcript.cds[0][0]
    bases = fetch(transcript.contig, low, transcript.cds[-1][1]) & BASE_BITS

    def read(start: int, end: int) -> str:
        part = bases[start - low : end - low]
        return decode(part if transcript.strand > 0 else reverse_complement(part))

    def is_canonical(start: int, end: int) -> bool:
        donor, acceptor = (read(start, start + 2), read(end - 2, end))[:: transcript.strand]
        return end - start >= MIN_INTRON and donor in ("GT", "GC") and acceptor == "AG"

    starts_well = read(*transcript.cds[0 if transcript.strand > 0 else -1]).startswith("ATG")
    return starts_well and all(is_canonical(*intron) for intron in transcript.introns)


def _extent(gene: Isoforms) -> Span:
    return min(int(each["start"][0]) for each in gene), max(int(each["end"][-1]) for each in gene)


def _clip(isoform: np.ndarray, low: int, high: int, shift: int) -> np.ndarray:
    before, after = np.maximum(low - isoform["start"], 0), np.maximum(isoform["end"] - high, 0)
    lost_five, lost_three = (after, before) if isoform["reverse"][0] else (before, after)
    clipped = isoform.copy()
    clipped["start"] += shift + before
    clipped["end"] += shift - after
    clipped["phase"] = (isoform["phase"] + lost_five) % 3
    clipped["has_start"] &= lost_five == 0
    clipped["has_stop"] &= lost_three == 0
    return clipped[exon_lengths(clipped) >= MIN_EXON]
