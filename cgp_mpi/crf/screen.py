"""Exon candidates of one strand, in time linear in its sites.

A sweep in each direction gives every site, in every frame, the score of the best path through it
under a relaxed model: all exons have a typical length, and split codons are not checked. Sites are
paired into exons only where that path comes within a margin of the best one.
"""

from typing import NamedTuple

import numpy as np

from cgp_mpi.core.accelerate import kernel, subroutine
from cgp_mpi.crf.exons import CODING_TERM, EXON, MASKED_TERM, MAX_EXON, content_boundary, shape_score
from cgp_mpi.crf.parameters import (
    ACCEPTOR,
    CONTENT_SCALE,
    DONOR,
    MIN_EXON,
    MIN_INTRON,
    SINGLE,
    SITE_KINDS,
    START,
    STOP,
    ExonWeights,
    GeneModel,
    IntronWeights,
    Motifs,
)
from cgp_mpi.crf.sites import IMPOSSIBLE, Sites, find_sites
from cgp_mpi.crf.strand import MASKED_BASES, Strand, stretch_around

TYPICAL_EXON = 120  # bases
SINGLE_SLACK = 3.0  # nats by which the relaxed model may misjudge the length score of the likeliest single exon
NEAR = 160  # bases within which every intron is tried; beyond, only the best donor of each phase
REACH = 128  # 5' sites that a 3' site is paired with, besides the best one
EXONS_PER_BASE = 0.25  # repetitive sequence gets a smaller margin and reach until it has no more


class Limits(NamedTuple):
    margin: float  # nats
    reach: int
    min_single_exon: int  # bases


class _Lattice(NamedTuple):
    key: np.ndarray  # of the sites
    score: np.ndarray  # weighted, with the site's share of a typical exon's length score
    coding: np.ndarray  # float64[sites, 3]: each frame's weighted prefix sum at the site
    best: np.ndarray  # float64[2, sites, 3]: best score up to and with the site, from the 5' and from the 3' end
    total: np.ndarray  # float64[stretches]: the best path's score
    first_site: np.ndarray  # int64[stretches + 1]


def screen_exons(strand: Strand, model: GeneModel, is_stop: np.ndarray, supported: Sites, limits: Limits) -> np.ndarray:
    """Candidates in region coordinates. The scores of `supported` sites are bonuses."""
    sites = find_sites(strand, model.motifs, is_stop, supported)
    kinds, count = sites.key % SITE_KINDS, len(sites.key)
    share = _length_shares(model.exons)
    score = np.where(sites.score > IMPOSSIBLE, sites.score * model.exons.terms[kinds] + share[kinds], IMPOSSIBLE)
    if len(supported.key):
        _, ours, theirs = np.intersect1d(sites.key, supported.key, return_indices=True)
        score[ours] += supported.score[theirs]
    first_site = np.append(np.searchsorted(sites.key, strand.stretches[:, 0] * SITE_KINDS), count)
    lattice = _Lattice(
        sites.key, score, np.empty((count, 3)), np.empty((2, count, 3)), np.empty(len(strand.stretches)), first_site
    )
    _gather_content(strand, model.motifs, model.exons.terms, lattice)
    for direction in (0, 1):
        _sweep(lattice, strand.stretches, model.introns, direction, np.empty((3, 3)), np.empty((count, 4)))
    exons = np.empty(int(EXONS_PER_BASE * len(strand.words)) + 2 * count // 3 + 1000, EXON)
    waiting = np.empty((3, count), np.int64)
    while (found := _pair(lattice, strand, model.exons, share, limits, waiting, exons)) == len(exons):
        if not limits.reach:
            break
        limits = limits._replace(margin=0.7 * limits.margin, reach=limits.reach // 4)
    return exons[:found].copy()


def _length_shares(weights: ExonWeights) -> np.ndarray:
    """By kind of site: a 5' and a 3' share add up to about the length score of a typical exon.

    Three kinds of exon settle the fourth. In a genome with few introns that would misjudge single exons, so there the
    rare kinds are given more.
    """
    internal, terminal, initial, _ = weights.length[:, min(TYPICAL_EXON, weights.length.shape[1] - 1)]
    error = terminal + initial - internal - weights.length[SINGLE].max()
    internal += max(0.0, min(error - SINGLE_SLACK, terminal - internal))
    terminal, initial = np.array([terminal, initial]) + max(0.0, -error - SINGLE_SLACK) / 2
    share = np.empty(SITE_KINDS)
    share[[STOP, DONOR, START, ACCEPTOR]] = terminal - internal / 2, internal / 2, initial - internal / 2, internal / 2
    share[DONOR] += weights.phase.mean()
    return share


@kernel
def _gather_content(strand: Strand, motifs: Motifs, weights: np.ndarray, lattice: _Lattice) -> None:
    low = high = -1
    for i in range(len(lattice.key)):
        position, kind = lattice.key[i] >> 2, lattice.key[i] & 3
        if position > high:
            low, high = stretch_around(strand.stretches, position)
        at = content_boundary(motifs, kind, position, low, high)
        masked = weights[MASKED_TERM] * strand.counts[position, MASKED_BASES]
        for frame in range(3):
            lattice.coding[i, frame] = weights[CODING_TERM] / CONTENT_SCALE * strand.content[at, frame] + masked


@subroutine
def _length_score(introns: IntronWeights, length: float) -> float:
    return introns.length[min(int(length), len(introns.length) - 1)] + introns.per_base[0] * length


@kernel
def _sweep(
    lattice: _Lattice,
    stretches: np.ndarray,
    introns: IntronWeights,
    direction: int,
    state: np.ndarray,
    exits: np.ndarray,
) -> None:
    """Fill `lattice.best[direction]`; direction 1 runs from the 3' end, where stops and donors open exons.

    `exits` lists the splice sites that have closed an exon: a score for each phase, then the distance run.
    """
    step, best = 1 - 2 * direction, lattice.best[direction]
    in_exon, far_score, far_at = state[0], state[1], state[2]
    for k in range(len(stretches)):
        first, last = lattice.first_site[k], lattice.first_site[k + 1]
        intergenic, unfinished, exit_count, settled = 0.0, IMPOSSIBLE, 0, 0
        for frame in range(3):
            in_exon[frame], far_score[frame], far_at[frame] = IMPOSSIBLE, IMPOSSIBLE, 0.0
        for n in range(last - first):
            i = last - 1 - n if direction else first + n
            position, kind = lattice.key[i] >> 2, lattice.key[i] & 3
            at, turn = abs(position - stretches[k, direction]), position % 3
            opens = (kind >= START) != direction
            if kind in (START, STOP):
                for frame in range(3):
                    best[i, frame] = IMPOSSIBLE
                if opens:
                    best[i, turn] = intergenic + lattice.score[i]
                    opened = best[i, turn] - step * lattice.coding[i, turn]
                    in_exon[turn] = opened if kind == STOP else max(in_exon[turn], opened)
                else:
                    best[i, turn] = in_exon[turn] + step * lattice.coding[i, turn] + lattice.score[i]
                    intergenic = max(intergenic, best[i, turn])
                    if kind == STOP:
                        in_exon[turn] = IMPOSSIBLE
            elif opens:
                while settled < exit_count and exits[settled, 3] < at - NEAR:
                    challenger = _length_score(introns, at + NEAR - exits[settled, 3])
                    for phase in range(3):
                        holder = far_score[phase] + _length_score(introns, at + NEAR - far_at[phase])
                        if exits[settled, phase] + challenger > holder:
                            far_score[phase], far_at[phase] = exits[settled, phase], exits[settled, 3]
                    settled += 1
                from_edge = introns.open_end[direction] + introns.per_base[0] * at
                zero = max(from_edge, far_score[0] + _length_score(introns, at - far_at[0]))
                one = max(from_edge, far_score[1] + _length_score(introns, at - far_at[1]))
                two = max(from_edge, far_score[2] + _length_score(introns, at - far_at[2]))
                for j in range(settled, exit_count):
                    if at - exits[j, 3] >= MIN_INTRON:
                        intron = _length_score(introns, at - exits[j, 3])
                        zero, one = max(zero, exits[j, 0] + intron), max(one, exits[j, 1] + intron)
                        two = max(two, exits[j, 2] + intron)
                for frame, arrival in ((turn, zero), ((turn + 2) % 3, one), ((turn + 1) % 3, two)):
                    best[i, frame] = arrival + lattice.score[i]
                    in_exon[frame] = max(in_exon[frame], best[i, frame] - step * lattice.coding[i, frame])
            else:
                to_edge = introns.open_end[1 - direction] + introns.per_base[0] * abs(
                    stretches[k, 1 - direction] - position
                )
                for phase in range(3):
                    frame = (turn + 3 - phase) % 3
                    best[i, frame] = in_exon[frame] + step * lattice.coding[i, frame] + lattice.score[i]
                    exits[exit_count, phase] = best[i, frame]
                    unfinished = max(unfinished, best[i, frame] + to_edge)
                exits[exit_count, 3] = at
                exit_count += 1
        total = max(intergenic, unfinished)
        lattice.total[k] = min(total, lattice.total[k]) if direction else total


@kernel
def _pair(
    lattice: _Lattice,
    strand: Strand,
    weights: ExonWeights,
    share: np.ndarray,
    limits: Limits,
    waiting: np.ndarray,
    exons: np.ndarray,
) -> int:
    """Write the exons whose best path is within the margin, until `exons` is full; return their number."""
    before, after, found = lattice.best[0], lattice.best[1], 0
    for k in range(len(lattice.total)):
        bar = lattice.total[k] - limits.margin
        for frame in range(3):
            opened, count, leader, leader_score = waiting[frame], 0, 0, IMPOSSIBLE
            for i in range(lattice.first_site[k], lattice.first_site[k + 1]):
                three, kind = lattice.key[i] >> 2, lattice.key[i] & 3
                good = before[i, frame] + after[i, frame] - lattice.score[i] >= bar and lattice.score[i] > IMPOSSIBLE
                if good and kind >= START:
                    if before[i, frame] - lattice.coding[i, frame] > leader_score:
                        leader, leader_score = count, before[i, frame] - lattice.coding[i, frame]
                    opened[count] = i
                    count += 1
                elif good and count:
                    nearest = max(0, count - limits.reach)
                    for slot in range(nearest - (leader < nearest), count):
                        j = opened[slot if slot >= nearest else leader]
                        five, five_kind = lattice.key[j] >> 2, lattice.key[j] & 3
                        has_start, has_stop, phase = five_kind == START, kind == STOP, (five - frame) % 3
                        shortest = limits.min_single_exon if has_start and has_stop else MIN_EXON
                        score = before[j, frame] - lattice.coding[j, frame] + lattice.coding[i, frame] + after[i, frame]
                        score += shape_score(weights, has_start, has_stop, phase, three - five)
                        if score - share[kind] - share[five_kind] >= bar and shortest <= three - five < MAX_EXON:
                            if found == len(exons):
                                return found
                            exon = exons[found]
                            exon["start"] = strand.origin - three if strand.reverse else strand.origin + five
                            exon["end"] = exon["start"] + three - five
                            exon["reverse"], exon["phase"] = strand.reverse, phase
                            exon["has_start"], exon["has_stop"] = has_start, has_stop
                            found += 1
                if (kind == STOP) & (three % 3 == frame):
                    count, leader, leader_score = 0, 0, IMPOSSIBLE
    return found
