"""Exon candidates and their linear score."""

import numpy as np

from cgp_mpi.core.accelerate import kernel, subroutine
from cgp_mpi.crf.parameters import (
    ACCEPTOR,
    CONTENT_SCALE,
    DONOR,
    MIN_EXON,
    SITE_KINDS,
    START,
    STOP,
    ExonWeights,
    Motifs,
)
from cgp_mpi.crf.sites import has_consensus, is_unknown_codon, motif_score
from cgp_mpi.crf.strand import MASKED_BASES, Strand, stretch_around, word_at

EXON = np.dtype(
    [
        ("start", np.int64),
        ("end", np.int64),
        ("reverse", np.bool_),
        ("has_start", np.bool_),  # otherwise its 5' end is an acceptor, or the end of the sequence
        ("has_stop", np.bool_),
        ("phase", np.uint8),  # bases of its first codon that lie in the exon before
        ("head", np.uint8),  # its bases of a codon split at the 5' end, as a word; set by `exon_terms`
        ("tail", np.uint8),  # likewise at the 3' end
    ],
    align=True,
)
UNKNOWN_WORD = 16  # a `head` or `tail` with an unknown base
IRREGULAR = 32  # added to `head` or `tail` at a splice site without the consensus: only a supported intron may use it

CODING_TERM, MASKED_TERM = SITE_KINDS, SITE_KINDS + 1  # columns of `exon_terms`, after the motifs
REMEMBERED_SITES = 1024  # neighbouring exons share sites
MAX_EXON = 1 << 20  # bases


def exon_kinds(exons: np.ndarray) -> np.ndarray:
    return 2 * exons["has_start"].astype(np.int64) + exons["has_stop"]


def exon_lengths(exons: np.ndarray) -> np.ndarray:
    return exons["end"] - exons["start"]


def end_phases(exons: np.ndarray) -> np.ndarray:
    """Bases of an unfinished codon at each exon's 3' end."""
    return (exons["phase"] + exon_lengths(exons)) % 3


def spliced_sides(exons: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Whether an intron adjoins `start`, and whether one adjoins `end`."""
    reverse, has_start, has_stop = exons["reverse"], exons["has_start"], exons["has_stop"]
    return ~np.where(reverse, has_stop, has_start), ~np.where(reverse, has_start, has_stop)


def exon_keys(exons: np.ndarray) -> np.ndarray:
    """Integers that identify exons, and sort them by start."""
    flags = exons["reverse"] + 2 * exon_kinds(exons) + 8 * exons["phase"].astype(np.int64)
    return (exons["start"] * MAX_EXON + exon_lengths(exons)) * 32 + flags


def moved(rows: np.ndarray, shift: np.ndarray | int) -> np.ndarray:
    """A copy of exons or introns with `shift` added to their coordinates."""
    copy = rows.copy()
    copy["start"] += shift
    copy["end"] += shift
    return copy


def distinct_exons(*tables: np.ndarray) -> np.ndarray:
    """The exons of all tables, once each, sorted by key."""
    exons = np.concatenate(tables, dtype=EXON)
    return exons.take(np.unique(exon_keys(exons), return_index=True)[1])


def exons_of_cds(cds: list[tuple[int, int]], reverse: bool, has_start: bool, has_stop: bool, phase: int) -> np.ndarray:
    """The exons of ascending CDS spans. `phase` is a GFF phase: bases before the first whole codon."""
    exons = np.zeros(len(cds), EXON)
    exons["start"], exons["end"] = np.transpose(cds)
    exons["reverse"] = reverse
    ordered = exons[::-1] if reverse else exons
    lengths = exon_lengths(ordered)
    ordered["phase"] = (np.cumsum(lengths) - lengths - phase) % 3
    ordered["has_start"][0], ordered["has_stop"][-1] = has_start, has_stop
    return exons


def exon_terms(strands: tuple[Strand, Strand], motifs: Motifs, is_stop: np.ndarray, exons: np.ndarray) -> np.ndarray:
    """What `ExonWeights.terms` weighs, a row for each exon. Also sets the exons' `head` and `tail`."""
    terms = np.zeros((len(exons), MASKED_TERM + 1))
    for strand in strands:
        _measure(strand, motifs, is_stop, exons, np.full((REMEMBERED_SITES, 3), -1.0), terms)
    return terms


def possible_exons(strands: tuple[Strand, Strand], is_stop: np.ndarray, exons: np.ndarray, strict: bool) -> np.ndarray:
    """Those in one stretch and an open frame, with their start and stop; if `strict`, their splice sites too."""
    possible = np.zeros(len(exons), bool)
    for strand in strands:
        _check(strand, is_stop, exons, strict, possible)
    return exons[possible]


def linear_scores(weights: ExonWeights, exons: np.ndarray, terms: np.ndarray) -> np.ndarray:
    scores = terms @ weights.terms
    _add_shape_scores(weights, exons, scores)
    return scores


@subroutine
def shape_score(weights: ExonWeights, has_start: bool, has_stop: bool, phase: int, length: int) -> float:
    """The score of an exon's length, and of the phase in which it ends."""
    kind, longest = 2 * has_start + has_stop, weights.length.shape[1] - 1
    score = weights.length[kind, min(length, longest)] + weights.length_slope[kind] * max(0, length - longest)
    return score if has_stop else score + weights.phase[(phase + length) % 3]


@subroutine
def span_on_strand(strand: Strand, exon: np.void) -> tuple[int, int]:
    """The positions of an exon's 5' and 3' ends."""
    if strand.reverse:
        return strand.origin - exon["end"], strand.origin - exon["start"]
    return exon["start"] - strand.origin, exon["end"] - strand.origin


@subroutine
def content_boundary(motifs: Motifs, kind: int, position: int, low: int, high: int) -> int:
    """Where the content score of an exon with this site begins or ends."""
    trim = motifs.content_trim[kind]
    return min(position + trim, high) if kind >= START else max(position - trim, low)


@subroutine
def _split_word(words: np.ndarray, end: int, length: int, regular: bool) -> int:
    word = word_at(words, end - 1, length) if length else 0
    return (UNKNOWN_WORD if word < 0 else word) + (0 if regular else IRREGULAR)


@kernel
def _measure(
    strand: Strand, motifs: Motifs, is_stop: np.ndarray, exons: np.ndarray, memory: np.ndarray, terms: np.ndarray
) -> None:
    """A row of `memory` holds a recent site's key, its motif score and whether it is regular."""
    low = high = 0
    for i in range(len(exons)):
        exon = exons[i]
        if exon["reverse"] != strand.reverse:
            continue
        five, three = span_on_strand(strand, exon)
        if not low <= five < high:
            low, high = stretch_around(strand.stretches, five)
        phase = int(np.int64(exon["phase"]))
        for side in range(2):
            position = three if side else five
            kind = (STOP if exon["has_stop"] else DONOR) if side else (START if exon["has_start"] else ACCEPTOR)
            site = memory[np.uint64(position + kind) % np.uint64(REMEMBERED_SITES)]
            if site[0] != position * SITE_KINDS + kind:
                site[0] = position * SITE_KINDS + kind
                site[1] = max(motif_score(strand, motifs, kind, position, low, high), motifs.floor[kind])
                site[2] = position in (low, high) or has_consensus(strand.words, is_stop, kind, position)
            terms[i, kind], regular = site[1], site[2] > 0
            content = strand.content[content_boundary(motifs, kind, position, low, high), (five - phase) % 3]
            terms[i, CODING_TERM] += (2 * side - 1) * content / CONTENT_SCALE
            if side:
                exon["tail"] = _split_word(strand.words, three, (phase + three - five) % 3, regular)
            else:
                exon["head"] = _split_word(strand.words, five + -phase % 3, -phase % 3, regular)
        terms[i, MASKED_TERM] = strand.counts[three, MASKED_BASES] - strand.counts[five, MASKED_BASES]


@kernel
def _check(strand: Strand, is_stop: np.ndarray, exons: np.ndarray, strict: bool, possible: np.ndarray) -> None:
    for i in range(len(exons)):
        exon = exons[i]
        five, three = span_on_strand(strand, exon)
        low, high = stretch_around(strand.stretches, five)
        if exon["reverse"] != strand.reverse or not (
            low <= five and three <= high and MIN_EXON <= three - five < MAX_EXON
        ):
            continue
        phase, has_start, has_stop = int(np.int64(exon["phase"])), exon["has_start"], exon["has_stop"]
        good = not (has_start and phase) and not (has_stop and (phase + three - five) % 3)
        if has_start or (strict and five > low):
            good &= has_consensus(strand.words, is_stop, START if has_start else ACCEPTOR, five)
        if has_stop or (strict and three < high):
            good &= has_consensus(strand.words, is_stop, STOP if has_stop else DONOR, three)
        end = five + -phase % 3 + 3
        while good and end <= three - 3 * has_stop:
            codon = word_at(strand.words, end - 1, 3)
            good = not (is_stop[codon] if codon >= 0 else is_unknown_codon(strand.sequence, end))
            end += 3
        possible[i] = good


@kernel
def _add_shape_scores(weights: ExonWeights, exons: np.ndarray, scores: np.ndarray) -> None:
    for i in range(len(exons)):
        exon = exons[i]
        length = exon["end"] - exon["start"]
        scores[i] += shape_score(weights, exon["has_start"], exon["has_stop"], int(np.int64(exon["phase"])), length)
