"""Reading a projected transcript in its target: which sites survive, what is broken, and what might repair it."""

from collections.abc import Iterator
from functools import cache
from itertools import groupby, pairwise, product
from typing import NamedTuple

import numpy as np

from cgp_mpi.core.dna import BASE_BITS, GeneticCode, decode, encode, reverse_complement, translate
from cgp_mpi.core.genes import Span, Transcript
from cgp_mpi.core.spans import oriented
from cgp_mpi.crf.parameters import MIN_INTRON
from cgp_mpi.liftover.lifts import Lift, LiftedExon, coding_exons, reading_frames, shared_bases
from cgp_mpi.synteny.axis import Contigs

DONORS, ACCEPTORS = ("GT", "GC"), ("AG",)  # any other survives only as the source has it
SITE_SHIFT = 45  # bases by which a splice site is sought from its lost place; a multiple of 3
CODON_SHIFT = 300  # likewise for a start or stop codon
INTACT_SHARE = 0.5  # of the source's CDS that an intact lift has aligned and in frame


class Strand(NamedTuple):
    """One strand of a contig, read by oriented positions."""

    genome: Contigs
    contig: int
    sign: int

    @property
    def bounds(self) -> Span:
        return oriented([(0, int(self.genome.lengths[self.contig]))], self.sign)[0]

    def read(self, five: int, three: int) -> str:
        """Upper case, and N beyond the contig. The interval must overlap the contig."""
        first, last = self.bounds
        low, high = max(five, first), min(three, last)
        codes = self.genome.fetch(self.contig, *oriented([(low, high)], self.sign)[0]) & BASE_BITS
        letters = decode(codes if self.sign > 0 else reverse_complement(codes))
        return "N" * (low - five) + letters + "N" * (three - high)


class SourceExon(NamedTuple):
    exon: LiftedExon  # in its own genome
    letters: str  # with two bases on either side
    columns: tuple[int, int]  # of its 5' and 3' base, as in `Transcript.cds_columns`


class Match(NamedTuple):
    exon: int  # in the transcript, from its 5' end
    offset: int  # in the exon
    target: int  # oriented
    length: int


class _Image(NamedTuple):
    """Where a source exon falls; or several, if the target has lost the introns between them."""

    first: int
    last: int
    five: int
    three: int
    columns: tuple[int, int]


def inspect_chain(source: list[SourceExon], chain: list[Match], target: Strand, code: GeneticCode) -> Lift:
    """The lift of a transcript whose matches ascend in both genomes without overlap."""
    images = _images(source, chain, target.bounds)
    letters = [target.read(image.five - 2, image.three + 2) for image in images]
    exons = [_lifted_exon(source, image, text, code) for image, text in zip(images, letters, strict=True)]
    introns = [
        (left.three, right.five)
        for (left, right), (before, after) in zip(pairwise(exons), pairwise(images), strict=True)
        if left.three_survives and right.five_survives and after.first == before.last + 1
    ]
    frames = [(at, at + size, (at - offset - source[exon].exon.phase) % 3) for exon, offset, at, size in chain]
    transcript = Transcript(
        target.genome.names[target.contig],
        target.sign,
        oriented([(exon.five, exon.three) for exon in exons], target.sign),
        cds_columns=ascending_columns([image.columns for image in images], target.sign),
    )
    source_length = sum(each.exon.three - each.exon.five for each in source)
    faults = [*_structure_faults(source, images, exons), *_reading_faults(source, images, exons, letters, code)]
    if not faults and shared_bases(frames, reading_frames(transcript)) < INTACT_SHARE * source_length:
        faults.append("mostly unaligned or out of frame")
    repairs = [repair for exon in exons for repair in _repairs(exon, target, code)]
    identity = _equal_bases(source, chain, images, letters) / source_length
    return Lift(transcript, exons, introns, repairs, frames, source_length, identity, list(dict.fromkeys(faults)))


def read_source(transcript: Transcript, strand: Strand, columns: list[tuple[int, int]]) -> list[SourceExon]:
    return [
        SourceExon(exon, strand.read(exon.five - 2, exon.three + 2), ends)
        for exon, ends in zip(coding_exons(transcript), columns, strict=True)
    ]


def ascending_columns(columns: list[tuple[int, int]], strand: int) -> list[tuple[int, int]]:
    """`Transcript.cds_columns`, from those of each exon's 5' and 3' base."""
    return columns if strand > 0 else [(three, five) for five, three in reversed(columns)]


def _images(source: list[SourceExon], chain: list[Match], bounds: Span) -> list[_Image]:
    """An end that is not aligned is put where it would be without a gap."""
    images: list[_Image] = []
    for number, group in groupby(chain, key=lambda match: match.exon):
        matches, (exon, _, columns) = list(group), source[number]
        first, last = matches[0], matches[-1]
        rest = exon.three - exon.five - last.offset
        five, three = max(first.target - first.offset, bounds[0]), min(last.target + rest, bounds[1])
        ends = -1 if first.offset else columns[0], columns[1] if rest == last.length else -1
        image = _Image(number, number, five, three, ends)
        while images and image.five - images[-1].three < MIN_INTRON:
            before = images.pop()
            five, three = min(before.five, image.five), max(before.three, image.three)
            image = _Image(before.first, number, five, three, (before.columns[0], ends[1]))
        images.append(image)
    return images


def _lifted_exon(source: list[SourceExon], image: _Image, letters: str, code: GeneticCode) -> LiftedExon:
    first, last = source[image.first], source[image.last]
    has_start, has_stop = first.exon.has_start, last.exon.has_stop
    # A start or stop codon that an intron splits is judged with the whole CDS.
    if has_start:
        five_survives = "ATG".startswith(letters[2:-2][:3])
    else:
        five_survives = first.exon.five_survives and letters[:2] in (*ACCEPTORS, first.letters[:2])
    if has_stop:
        three_survives = len(letters) < 7 or letters[-5:-2] in _stop_codons(code)
    else:
        three_survives = last.exon.three_survives and letters[-2:] in (*DONORS, last.letters[-2:])
    return LiftedExon(image.five, image.three, first.exon.phase, has_start, has_stop, five_survives, three_survives)


def _structure_faults(source: list[SourceExon], images: list[_Image], exons: list[LiftedExon]) -> Iterator[str]:
    if not (source[0].exon.has_start and source[-1].exon.has_stop):
        yield "source is partial"
    if sum(image.last + 1 - image.first for image in images) < len(source):
        yield "exon unaligned"
    for image, exon in zip(images, exons, strict=True):
        if not exon.five_survives and source[image.first].exon.five_survives:
            yield "start lost" if exon.has_start else "acceptor lost"
        if image.last > image.first:
            yield "intron lost"
        if not exon.three_survives and source[image.last].exon.three_survives:
            yield "stop lost" if exon.has_stop else "donor lost"


def _reading_faults(
    source: list[SourceExon], images: list[_Image], exons: list[LiftedExon], letters: list[str], code: GeneticCode
) -> Iterator[str]:
    """Each exon is read in the phase of its source, so that one fault does not bring others after it."""
    codons, previous = "", -1
    for image, exon, text in zip(images, exons, letters, strict=True):
        if image.first != previous + 1 or len(codons) % 3 != exon.phase:
            codons += "N" * (-len(codons) % 3 + exon.phase)
        if "N" in text[2:-2]:
            yield "unknown bases"
        last = source[image.last].exon
        if (exon.phase + exon.three - exon.five - (last.phase + last.three - last.five)) % 3:
            yield "frameshift"
            text = "N" * len(text)
        codons, previous = codons + text[2:-2], image.last
    protein = translate(encode(codons), code)
    if "*" in (protein[:-1] if exons[-1].has_stop else protein):
        yield "stop codon inside"
    if exons[0].has_start and len(letters[0]) < 7 and not codons.startswith("ATG"):
        yield "start lost"
    if exons[-1].has_stop and len(letters[-1]) < 7 and not protein.endswith("*"):
        yield "stop lost"


def _repairs(exon: LiftedExon, target: Strand, code: GeneticCode) -> list[LiftedExon]:
    """The exon with each lost site moved, by whole codons, to each site of its kind nearby."""
    if exon.five_survives and exon.three_survives:
        return []
    fives, threes = [exon.five], [exon.three]
    words: tuple[str, ...]
    if not exon.five_survives:
        words, lead, reach = (("ATG",), 0, CODON_SHIFT) if exon.has_start else (ACCEPTORS, 2, SITE_SHIFT)
        fives = _sites_near(target, exon.five, words, lead, reach)
    if not exon.three_survives:
        words, lead, reach = (_stop_codons(code), 3, CODON_SHIFT) if exon.has_stop else (DONORS, 0, SITE_SHIFT)
        in_frame = exon.three - (exon.phase + exon.three - exon.five) % 3 if exon.has_stop else exon.three
        threes = _sites_near(target, in_frame, words, lead, reach)
    return [LiftedExon(five, three, *exon[2:5]) for five, three in product(fives, threes) if five < three]


def _sites_near(target: Strand, position: int, words: tuple[str, ...], lead: int, reach: int) -> list[int]:
    """The positions in the same frame at which one of the words begins `lead` bases earlier."""
    letters = target.read(position - reach - lead, position + reach + 3)
    return [position - reach + at for at in range(0, 2 * reach + 1, 3) if letters.startswith(words, at)]


def _equal_bases(source: list[SourceExon], chain: list[Match], images: list[_Image], letters: list[str]) -> int:
    image_of = {exon: number for number, image in enumerate(images) for exon in range(image.first, image.last + 1)}
    ours, theirs = [], []
    for exon, offset, target, length in chain:
        at = target - images[image_of[exon]].five + 2
        ours.append(source[exon].letters[offset + 2 : offset + 2 + length])
        theirs.append(letters[image_of[exon]][at : at + length])
    first, second = (np.frombuffer("".join(parts).encode(), np.uint8) for parts in (ours, theirs))
    return int(np.count_nonzero(first == second))


def _stop_codons(code: GeneticCode) -> tuple[str, ...]:
    return _codons_of(code.is_stop.tobytes())


@cache
def _codons_of(chosen: bytes) -> tuple[str, ...]:
    return tuple(
        "".join(codon) for codon, is_chosen in zip(product("ACGT", repeat=3), chosen, strict=True) if is_chosen
    )
