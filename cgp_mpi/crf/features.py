"""What the networks see of a site and of an exon, in their context on one strand."""

from typing import NamedTuple

import numpy as np

from cgp_mpi.core.accelerate import kernel, subroutine
from cgp_mpi.core.dna import ATG, BASE_BITS, UNKNOWN, A, G, GeneticCode
from cgp_mpi.crf.exons import CODING_TERM, MASKED_TERM, span_on_strand
from cgp_mpi.crf.parameters import ACCEPTOR, CONTENT_SCALE, DONOR, SITE_KINDS, START, STOP, ZONE_WORD
from cgp_mpi.crf.strand import CPG, GC, INTRON, T_MINUS_A, Strand, on_strand, stretch_around, word_at

# Offsets from the site, in bases, by kind: stop, donor, start, acceptor.
WINDOW = 28  # bases that a site's network sees one by one
WINDOW_START = np.array([-12, -10, -15, -24])
ZONES = np.array([[[-50, -4], [5, 90]], [[-45, -3], [10, 60]], [[-60, -4], [8, 75]], [[-42, -4], [6, 48]]])
CONTEXT_BORDERS = np.array([-500, -120, -30, 0, 30, 120, 500])
WIDE = 2000  # bases either side for the surrounding GC content
FRAME_REACH = 450  # bases by which an exon's open frame is followed outwards

SITE_FEATURES = 4 * WINDOW + 5 * (len(CONTEXT_BORDERS) - 1) + 10
AMINO_ACIDS = b"ACDEFGHIKLMNPQRSTVWY"
EXON_FEATURES = 48 + len(AMINO_ACIDS)


class Features(NamedTuple):
    exons: np.ndarray  # float32[exons, EXON_FEATURES]
    sites: tuple[np.ndarray, ...]  # by kind: float32[sites, SITE_FEATURES]
    site_rows: np.ndarray  # int64[exons, 2]: of the 5' and 3' site, counting through the kinds in order


def describe_exons(
    strands: tuple[Strand, Strand], zones: np.ndarray, code: GeneticCode, exons: np.ndarray, terms: np.ndarray
) -> Features:
    reverse = exons["reverse"]
    kinds = np.stack([np.where(exons["has_start"], START, ACCEPTOR), np.where(exons["has_stop"], STOP, DONOR)], axis=1)
    coordinates = np.stack([exons["start"], exons["end"]], axis=1)
    coordinates[reverse] = coordinates[reverse, ::-1]
    keys, rows = np.unique((2 * kinds + reverse[:, None]) << 40 | coordinates, return_inverse=True)
    rows = rows.reshape(-1, 2)
    motif = np.empty(len(keys))
    motif[rows] = np.take_along_axis(terms, kinds, axis=1)
    sites = np.zeros((len(keys), SITE_FEATURES), np.float32)
    borders = np.searchsorted(keys, np.arange(2 * SITE_KINDS + 1) << 40)
    for group in range(2 * SITE_KINDS):
        part, strand = slice(borders[group], borders[group + 1]), strands[group % 2]
        positions = on_strand(strand, keys[part] & ((1 << 40) - 1))
        _describe_sites(strand, zones, group // 2, positions, motif[part], sites[part])

    described = np.zeros((len(exons), EXON_FEATURES), np.float32)
    residue = np.array([AMINO_ACIDS.find(letter) for letter in code.amino_acids.tolist()])
    for strand, opposite in (strands, strands[::-1]):
        _describe_exons(strand, opposite.content, residue, exons, terms, described)
    return Features(described, tuple(np.split(sites, borders[2:-1:2])), rows)


@subroutine
def _sum(sums: np.ndarray, column: int, start: int, end: int, low: int, high: int) -> float:
    """A column's total over the part of a window that lies between `low` and `high`."""
    return float(
        sums[np.uint64(max(low, min(end, high))), column] - sums[np.uint64(min(high, max(start, low))), column]
    )


@subroutine
def _squash(value: float) -> float:
    """Like a signed square root far from 0, and linear near it."""
    return value / np.sqrt(1.0 + abs(value))


@subroutine
def _best_frame(content: np.ndarray, start: int, end: int, low: int, high: int) -> float:
    best = _sum(content, 0, start, end, low, high)
    for frame in range(1, 3):
        best = max(best, _sum(content, frame, start, end, low, high))
    return _squash(best / CONTENT_SCALE)


@subroutine
def _gc_excess(counts: np.ndarray, start: int, end: int, low: int, high: int) -> float:
    size = min(end, high) - max(start, low)
    return _sum(counts, GC, start, end, low, high) / size - 0.5 if size > 0 else 0.0


@kernel
def _describe_sites(
    strand: Strand, zones: np.ndarray, kind: int, positions: np.ndarray, motif: np.ndarray, out: np.ndarray
) -> None:
    for i in range(len(positions)):
        position, row = positions[i], out[i]
        low, high = stretch_around(strand.stretches, position)
        first = position + WINDOW_START[kind]
        for at in range(max(first, low), min(first + WINDOW, high)):
            base = strand.sequence[np.uint64(at)] & BASE_BITS
            if base < UNKNOWN:
                row[np.uint64(4 * (at - first) + base)] = 1.0
        n = 4 * WINDOW
        for k in range(len(CONTEXT_BORDERS) - 1):
            start, end = position + CONTEXT_BORDERS[k], position + CONTEXT_BORDERS[k + 1]
            row[n] = _gc_excess(strand.counts, start, end, low, high)
            row[n + 1] = _sum(strand.counts, CPG, start, end, low, high)
            row[n + 2] = _sum(strand.counts, T_MINUS_A, start, end, low, high)
            row[n + 3] = _squash(_sum(strand.content, INTRON, start, end, low, high) / CONTENT_SCALE)
            row[n + 4] = _best_frame(strand.content, start, end, low, high)
            n += 5
        for side in range(2):
            total, best, best_at, table = 0.0, 0.0, position + ZONES[kind, side, 0], zones[kind, side]
            for at in range(max(position + ZONES[kind, side, 0], low), min(position + ZONES[kind, side, 1], high)):
                word = word_at(strand.words, at, ZONE_WORD)
                odds = table[np.uint64(word)] if word >= 0 else 0.0
                total += odds
                if odds > best:
                    best, best_at = odds, at
            row[n], row[n + 1], row[n + 2] = _squash(total), best, best_at - position
            n += 3
        clear = 4  # bases back to the last AG, which an acceptor keeps away
        while clear < 50 and position - clear > low and word_at(strand.words, position - clear, 2) != 4 * A + G:
            clear += 1
        row[n], row[n + 1] = np.sqrt(clear), motif[i]
        row[n + 2] = _gc_excess(strand.counts, position - WIDE, position + WIDE, low, high)
        row[n + 3] = position in (low, high)


@subroutine
def _follow_frame(words: np.ndarray, residue: np.ndarray, last: int, step: int, low: int, high: int) -> tuple[int, int]:
    """Bases to the next stop, and ATGs on the way, stepping by codons from the one that ends at `last`."""
    bases = starts = 0
    while bases < FRAME_REACH and low + 2 <= last < high:
        codon = word_at(words, last, 3)
        if codon < 0 or residue[codon] < 0:
            break
        starts += codon == ATG
        bases, last = bases + 3, last + step
    return bases, starts


@kernel
def _describe_exons(
    strand: Strand, opposite: np.ndarray, residue: np.ndarray, exons: np.ndarray, terms: np.ndarray, out: np.ndarray
) -> None:
    content, counts, size = strand.content, strand.counts, len(strand.words)
    for i in range(len(exons)):
        exon, row = exons[i], out[i]
        if exon["reverse"] != strand.reverse:
            continue
        five, three = span_on_strand(strand, exon)
        low, high = stretch_around(strand.stretches, five)
        length, phase = three - five, np.int64(exon["phase"])
        frame, end_phase = (five - phase) % 3, (phase + length) % 3
        first_codon, codons_end = five + -phase % 3, three - end_phase
        row[2 * exon["has_start"] + exon["has_stop"]] = row[4 + phase] = row[7 + end_phase] = 1.0
        row[10], row[11], row[12] = length % 3 == 0, five == low or three == high, np.log(length)
        for kind in range(SITE_KINDS):
            row[13 + kind] = terms[i, kind]
        coding, per_base = terms[i, CODING_TERM], 1.0 / (length + 30)
        row[17], row[18], row[19] = _squash(coding), coding * per_base, terms[i, MASKED_TERM] * per_base
        for shift in range(3):
            row[20 + shift] = _sum(opposite, (size - frame + shift) % 3, size - three, size - five, 0, size) * per_base
            column = (frame + shift) % 3 if shift else INTRON
            row[23 + shift] = _sum(content, column, five, three, low, high) * per_base
        row[26] = _gc_excess(counts, five, three, low, high)
        row[27] = _gc_excess(counts, five - WIDE, three + WIDE, low, high)
        row[28] = _sum(counts, CPG, five, three, low, high) * per_base
        row[29] = _sum(counts, T_MINUS_A, five, three, low, high) * per_base

        upstream, starts_before = _follow_frame(strand.words, residue, first_codon - 1, -3, low, high)
        downstream, _ = _follow_frame(strand.words, residue, codons_end + 2, 3, low, high)
        row[30], row[31], row[32] = np.sqrt(upstream), np.sqrt(downstream), min(starts_before, 2)
        for k, width in enumerate((30, 120)):
            n = 33 + 4 * k
            row[n] = _squash(_sum(content, frame, five, five + width, five, three) / CONTENT_SCALE)
            row[n + 1] = _squash(_sum(content, frame, three - width, three, five, three) / CONTENT_SCALE)
            row[n + 2] = _squash(_sum(content, frame, five - min(2 * width, upstream), five, low, high) / CONTENT_SCALE)
            beyond = three + min(2 * width, downstream)
            row[n + 3] = _squash(_sum(content, frame, three, beyond, low, high) / CONTENT_SCALE)
        row[41], row[42] = (
            _best_frame(content, five - 90, five, low, high),
            _best_frame(content, three, three + 90, low, high),
        )

        peak, fall, repeats, previous, next_start = content[five, frame], 0, 0, -1, length
        for at in range(first_codon + 2, min(codons_end, five + 6000), 3):
            codon = word_at(strand.words, at, 3)
            amino_acid = residue[np.uint64(codon)] if codon >= 0 else -1
            if amino_acid >= 0:
                row[np.uint64(48 + amino_acid)] += 1.0
            repeats += amino_acid == previous
            previous = amino_acid
            if codon == ATG and at > five + 2:
                next_start = min(next_start, at - five)
            peak = max(peak, content[np.uint64(at), frame])
            fall = max(fall, peak - content[np.uint64(at), frame])
        per_codon, concentration = 3.0 / (min(length, 6000) + 60), 0.0
        for k in range(48, EXON_FEATURES):
            row[k] *= per_codon
            concentration += row[k] * row[k]
        row[43], row[44], row[45] = _squash(fall / CONTENT_SCALE), repeats * per_codon, concentration
        row[46], row[47] = np.log(min(next_start, 300)), _squash(terms[i, MASKED_TERM])
