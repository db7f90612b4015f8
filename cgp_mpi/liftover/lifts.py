"""A trusted gene as it lies in some genome: its own, or one that it was projected to.

Positions here are oriented: contig coordinates times the strand, so that they rise from 5' to 3'.
"""

from enum import Enum
from typing import NamedTuple

from cgp_mpi.core.genes import Span, Transcript
from cgp_mpi.core.spans import oriented

Frame = tuple[int, int, int]  # an oriented span of coding bases, and where its codons start, modulo 3


class Role(Enum):
    TRUSTED = "in its own genome"
    SKIPPED = "in its own genome, where it cannot be read as a protein"
    LIFTED = "projected through the alignment"


class LiftedExon(NamedTuple):
    five: int
    three: int
    phase: int  # bases of its first codon that lie in the exon before
    has_start: bool  # whether its 5' site is a start codon, not an acceptor
    has_stop: bool
    five_survives: bool = True  # whether the genome has that site there
    three_survives: bool = True


class Lift(NamedTuple):
    """One source transcript in one place."""

    transcript: Transcript  # the projected CDS; a gene only if there is no fault
    exons: list[LiftedExon]  # from 5' to 3'
    introns: list[Span]  # oriented: the source's introns whose two sites survive
    repairs: list[LiftedExon]  # the exons that lost a site, with nearby sites in its place
    frames: list[Frame]  # the aligned bases, read as in the source
    source_length: int  # of its CDS
    identity: float  # the share of the source's CDS that is aligned to the same base
    faults: list[str]

    @property
    def aligned(self) -> int:
        return frames_length(self.frames)


class Locus(NamedTuple):
    """The isoforms of one source gene in one place."""

    source: str  # GENOME:ID
    origin: Span  # the source gene on the clade's axis
    role: Role
    lifts: list[Lift]  # the principal isoform first
    genome: int
    contig: int
    span: Span  # of all exons, on the contig's forward strand

    @property
    def strand(self) -> int:
        return self.lifts[0].transcript.strand


def extent(transcripts: list[Transcript]) -> Span:
    spans = [transcript.exons or transcript.cds for transcript in transcripts]
    return min(each[0][0] for each in spans), max(each[-1][1] for each in spans)


def coding_exons(transcript: Transcript) -> list[LiftedExon]:
    spans, exons, done = oriented(transcript.cds, transcript.strand), [], -transcript.phase
    for number, (five, three) in enumerate(spans):
        is_first, is_last = number == 0, number == len(spans) - 1
        has_start, has_stop = is_first and transcript.has_start, is_last and transcript.has_stop
        has_sites = has_start or not is_first, has_stop or not is_last
        exons.append(LiftedExon(five, three, done % 3, has_start, has_stop, *has_sites))
        done += three - five
    return exons


def reading_frames(transcript: Transcript) -> list[Frame]:
    return [(exon.five, exon.three, (exon.five - exon.phase) % 3) for exon in coding_exons(transcript)]


def frames_length(frames: list[Frame]) -> int:
    return sum(three - five for five, three, _ in frames)


def overlap(first: list[Span], second: list[Span]) -> int:
    """How many bases two ascending lists share."""
    return shared_bases([(*span, 0) for span in first], [(*span, 0) for span in second])


def shared_bases(first: list[Frame], second: list[Frame]) -> int:
    """How many bases two ascending lists read in the same frame. Those on opposite strands share none."""
    total = other = 0
    for five, three, frame in first:
        while other < len(second) and second[other][1] <= five:
            other += 1
        for number in range(other, len(second)):
            low, high, other_frame = second[number]
            if low >= three:
                break
            total += (min(high, three) - max(low, five)) * (frame == other_frame)
    return total
