"""What the exon network sees: an exon's shape, its content against other readings, its open frame and its protein."""

from typing import NamedTuple

import numpy as np

from cgp_mpi.core.accelerate import kernel, subroutine
from cgp_mpi.core.dna import ATG, C, G, GeneticCode
from cgp_mpi.crf.exons import CODING_TERM, MASKED_TERM, span_on_strand
from cgp_mpi.crf.parameters import CONTENT_SCALE, REPEAT_SCALE, REPEAT_WORD, SITE_KINDS
from cgp_mpi.crf.strand import CPG, INTRON, T_MINUS_A, Strand, stretch_around, word_at
from cgp_mpi.crf.windows import WIDE, best_frame_odds, content_odds, gc_excess, squash, window_sum

FRAME_REACH = 450  # bases by which the open frame is followed outwards
PROTEIN_REACH = 3000  # bases that are translated
SIGNAL_PEPTIDE = 90  # bases after a start codon
REPEAT_FLANK = 80  # bases
SHORT = 30  # bases added to a length that divides, so that a tiny exon has no extreme means

AMINO_ACIDS = b"ACDEFGHIKLMNPQRSTVWY"
HYDROPATHY = np.array(  # Kyte and Doolittle's
    [1.8, 2.5, -3.5, -3.5, 2.8, -0.4, -3.2, 4.5, -3.9, 3.8, 1.9, -3.5, -1.6, -3.5, -4.5, -0.8, -0.7, 4.2, -0.9, -1.3]
)
HYDROPATHY_MEMORY = 0.12  # weight of the latest residue in the running mean

# Where each group of features starts, after those of kind, phases and length.
TERMS, CONTENT, FRAME, REPEATS, PROTEIN, RESIDUES = 13, 21, 31, 44, 48, 55
EXON_FEATURES = RESIDUES + len(AMINO_ACIDS)


class _Place(NamedTuple):
    five: int
    three: int
    phase: int
    low: int  # of its stretch
    high: int


def describe_exons(
    strand: Strand,
    opposite: Strand,
    repeats: np.ndarray,
    code: GeneticCode,
    exons: np.ndarray,
    terms: np.ndarray,
    out: np.ndarray,
) -> None:
    """Fill the rows of zeros of the exons on this strand."""
    residue = np.array([AMINO_ACIDS.find(letter) for letter in code.amino_acids.tolist()])
    repeat_sums = np.zeros((len(strand.words) + 1, 1), np.int32)
    _sum_repeats(strand.words, repeats, repeat_sums)
    _describe(strand, opposite.content, repeat_sums, residue, exons, terms, out)


@kernel
def _sum_repeats(words: np.ndarray, repeats: np.ndarray, sums: np.ndarray) -> None:
    total, after = 0, sums[1:]
    for i in range(len(words)):
        word = word_at(words, i, REPEAT_WORD)
        total += repeats[np.uint64(word)] if word >= 0 else 0
        after[i, 0] = total


@subroutine
def _add_content(strand: Strand, opposite: np.ndarray, place: _Place, row: np.ndarray) -> None:
    """Per base: the three frames of the other strand; as intron and in the two other frames; composition."""
    (five, three, phase, low, high), size = place, len(strand.words)
    frame, per_base = (five - phase) % 3, 1.0 / (three - five + SHORT)
    for shift in range(3):
        row[shift] = window_sum(opposite, (size - frame + shift) % 3, size - three, size - five, 0, size) * per_base
        row[3 + shift] = (
            window_sum(strand.content, (frame + shift) % 3 if shift else INTRON, five, three, low, high) * per_base
        )
    row[6] = gc_excess(strand.counts, five, three, low, high)
    row[7] = gc_excess(strand.counts, five - WIDE, three + WIDE, low, high)
    row[8] = window_sum(strand.counts, CPG, five, three, low, high) * per_base
    row[9] = window_sum(strand.counts, T_MINUS_A, five, three, low, high) * per_base


@subroutine
def _follow_frame(words: np.ndarray, residue: np.ndarray, last: int, step: int, place: _Place) -> tuple[int, int]:
    """Bases to the next stop, and ATGs on the way, stepping by codons from the one that ends at `last`."""
    bases = starts = 0
    while bases < FRAME_REACH and place.low + 2 <= last < place.high:
        codon = word_at(words, last, 3)
        if codon < 0 or residue[np.uint64(codon)] < 0:
            break
        bases, starts, last = bases + 3, starts + (codon == ATG), last + step
    return bases, starts


@subroutine
def _add_frame(strand: Strand, residue: np.ndarray, place: _Place, row: np.ndarray) -> None:
    """How far the frame stays open beyond each end, and how coding it looks just inside and just outside."""
    (five, three, phase, low, high), content = place, strand.content
    frame = (five - phase) % 3
    upstream, starts_before = _follow_frame(strand.words, residue, five + -phase % 3 - 1, -3, place)
    downstream, _ = _follow_frame(strand.words, residue, three - (three - frame) % 3 + 2, 3, place)
    row[0], row[1], row[2] = np.sqrt(upstream), np.sqrt(downstream), min(starts_before, 2)
    for n, width in ((3, 30), (7, 120)):
        row[n] = content_odds(content, frame, five, five + width, five, three)
        row[n + 1] = content_odds(content, frame, three - width, three, five, three)
        row[n + 2] = content_odds(content, frame, five - min(2 * width, upstream), five, low, high)
        row[n + 3] = content_odds(content, frame, three, three + min(2 * width, downstream), low, high)
    row[11] = best_frame_odds(content, five - 90, five, low, high)
    row[12] = best_frame_odds(content, three, three + 90, low, high)


@subroutine
def _add_protein(strand: Strand, residue: np.ndarray, place: _Place, has_start: bool, row: np.ndarray) -> None:
    """The deepest dip in coding score, low complexity, the next ATG, hydrophobic runs, GC3; then the residues."""
    five, three, phase, _, _ = place
    frame, shares, end = np.uint64((five - phase) % 3), row[RESIDUES - PROTEIN :], min(three, five + PROTEIN_REACH)
    peak, dip, doubled, previous, next_start, third_gc = strand.content[five, frame], 0, 0, -1, three - five, 0
    level = most = leading = 0.0
    for at in range(five + -phase % 3 + 2, end, 3):
        codon = word_at(strand.words, at, 3)
        amino_acid = residue[np.uint64(codon)] if codon >= 0 else -1
        if amino_acid >= 0:
            shares[np.uint64(amino_acid)] += 1
            level = (1 - HYDROPATHY_MEMORY) * level + HYDROPATHY_MEMORY * HYDROPATHY[np.uint64(amino_acid)]
            most, third_gc = max(most, level), third_gc + ((codon & 3 == C) | (codon & 3 == G))
        leading = most if at < five + SIGNAL_PEPTIDE else leading
        next_start = min(next_start, at - five if (codon == ATG) & (at > five + 2) else next_start)
        doubled, previous = doubled + (amino_acid == previous), amino_acid
        peak = max(peak, strand.content[np.uint64(at), frame])
        dip = max(dip, peak - strand.content[np.uint64(at), frame])
    per_codon, concentration = 3.0 / (end - five + 2 * SHORT), 0.0
    for k in range(len(shares)):
        shares[k] *= per_codon
        concentration += shares[k] * shares[k]
    row[0], row[1], row[2], row[3] = (
        squash(dip / CONTENT_SCALE),
        doubled * per_codon,
        concentration,
        np.log(min(next_start, 300)),
    )
    row[4], row[5], row[6] = leading * has_start, most, (third_gc - (end - five) / 6) * per_codon


@kernel
def _describe(
    strand: Strand,
    opposite: np.ndarray,
    repeats: np.ndarray,
    residue: np.ndarray,
    exons: np.ndarray,
    terms: np.ndarray,
    out: np.ndarray,
) -> None:
    for i in range(len(exons)):
        exon, row = exons[i], out[i]
        if exon["reverse"] != strand.reverse:
            continue
        five, three = span_on_strand(strand, exon)
        low, high = stretch_around(strand.stretches, five)
        place, length = _Place(five, three, np.int64(exon["phase"]).item(), low, high), three - five
        row[2 * exon["has_start"] + exon["has_stop"]] = row[4 + place.phase] = row[7 + (place.phase + length) % 3] = 1
        row[10], row[11], row[12] = length % 3 == 0, five == low or three == high, np.log(length)
        for kind in range(SITE_KINDS):
            row[TERMS + kind] = terms[i, kind]
        for n, term in ((TERMS + 4, CODING_TERM), (TERMS + 6, MASKED_TERM)):
            row[n], row[n + 1] = squash(terms[i, term]), terms[i, term] / (length + SHORT)
        _add_content(strand, opposite, place, row[CONTENT:])
        _add_frame(strand, residue, place, row[FRAME:])
        for n, (start, end) in enumerate(((five - REPEAT_FLANK, five), (three, three + REPEAT_FLANK), (five, three))):
            row[REPEATS + n] = squash(window_sum(repeats, 0, start, end, low, high) / REPEAT_SCALE)
        row[REPEATS + 3] = window_sum(repeats, 0, five, three, low, high) / (REPEAT_SCALE * (length + SHORT))
        _add_protein(strand, residue, place, exon["has_start"], row[PROTEIN:])
