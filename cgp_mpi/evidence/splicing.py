"""What RNA says about the exons and introns of one strand, in nats.

Transcripts that pass a position either use a candidate's boundary there or do something else. The
reads that agree with a coding gene are a share of those that pass, so disagreement scores like a
negative binomial's tail: about `weight * log(share)`, and nothing where few reads pass. Depth is
thus never compared with a fixed threshold, and an unexpressed gene scores 0.

Bonuses are bounded, because UTRs and non-coding RNA are spliced and covered too.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from cgp_mpi.evidence.calibration import FLANK
from cgp_mpi.evidence.features import Kind, Source, Stranded, pool_introns, sum_by_key
from cgp_mpi.evidence.steps import Steps


class RnaWeights(NamedTuple):
    """In nats; a penalty is for each factor of e by which the share of agreeing reads falls short.

    benchmarks/evidence_weights.py fits them to simulated reads.
    """

    junction: float = 6.0  # bonus for an intron with one read
    more_reads: float = 0.7  # for each factor of e in its reads
    long_intron: float = 0.5  # for each factor of e in its length over `_SHORT_INTRON`
    unused_site: float = 3.0  # penalty for a splice site that the passing reads do not use
    read_through: float = 2.0  # for an exon that runs through a splice site that they do use
    bare_end: float = 1.0  # for a start or stop codon outside the transcripts that hold the rest of its exon
    early_stop: float = 2.0  # once, for a stop codon before a further intron: such transcripts decay
    late_start: float = 4.0  # once, for a start codon after a covered one in its frame: ribosomes take the first
    expressed_exon: float = 0.5  # bonus for an exon that is covered
    expressed_gene: float = 0.5  # and for each end of a gene


RNA_WEIGHTS = RnaWeights()


class Exons(NamedTuple):
    """Candidates of one strand, from 5' to 3'."""

    five: np.ndarray
    three: np.ndarray
    has_start: np.ndarray
    has_stop: np.ndarray
    phase: np.ndarray  # bases of the first codon that lie in the exon before


_PRIOR_READS = 2.0  # added to both sides of every share
_FULL_SHARE = 0.5  # of passing reads: an isoform with so many is as good as any
_END_SHARE = 0.2  # likewise at a start or stop codon, where depth tapers
_LEAST_SHARE = 0.005  # libraries miss this share of real sites, however deep they are
_SATURATING_READS = 50  # on a junction; more say nothing more
_SHORT_INTRON = 200  # bases
_INSIDE = 30  # intron bases over which retention is taken
_COARSE = 40  # bases; coverage that comes without junctions is often binned
_COARSE_TRUST = 0.5  # weight of a fall in depth, beside a junction's
_NEIGHBOURHOOD = 300  # bases within which junctions or depth are taken to be of one gene
_LEADER = 300  # bases before a start codon in which ATGs are counted
_LEADER_STARTS = 2, 5  # so many are usual, and more than so many say nothing more
_BURIED_START = 2.5  # nats for each further one; not fitted, for it buys safety from non-coding RNA with a little F1
_STOP_REACH = 1000  # bases from a stop codon to a junction of its own transcript


def _shortfall(agreeing: np.ndarray, passing: np.ndarray, full_share: float = _FULL_SHARE) -> np.ndarray:
    """The log of the agreeing reads' share over the full share: 0 at best."""
    return np.log(np.clip((agreeing + _PRIOR_READS) / (full_share * passing + _PRIOR_READS), _LEAST_SHARE, 1))


class _Side:
    """Reads at boundaries with the exon on the left: donors, or the acceptors of a mirrored strand."""

    def __init__(self, evidence: Stranded, junctions: np.ndarray) -> None:
        self.depth, self.junction_yield = evidence.depth, evidence.calibration.junction_yield
        self.sites, self.reads = junctions["start"], junctions["weight"].astype(float)
        self.is_coarse = not evidence.calibration.has_junctions

    def spliced(self, sites: np.ndarray) -> np.ndarray:
        if self.is_coarse:  # the fall in depth stands in for junctions
            inside = self.depth.mean(sites + _COARSE // 4, sites + _COARSE)
            return np.maximum(self.arriving(sites) - inside, 0)
        return sum_by_key(self.sites, self.reads, sites)

    def arriving(self, sites: np.ndarray) -> np.ndarray:
        """The junction reads that the depth before each site would give."""
        if self.is_coarse:
            return self.depth.mean(sites - _COARSE, sites)
        return self.junction_yield * self.depth.mean(sites - FLANK, sites)

    def retained(self, sites: np.ndarray) -> np.ndarray:
        """The reads that run on after each site, in the same unit."""
        return self.junction_yield * self.depth.mean(sites, sites + _INSIDE)


class Splicing:
    """The RNA of one strand."""

    def __init__(self, evidence: Stranded, start_codons: np.ndarray, weights: RnaWeights) -> None:
        """`start_codons` are the positions of every ATG."""
        self.start_codons = start_codons
        self.weights, self.depth = weights, evidence.depth
        self.junctions = _rna_junctions(evidence)
        mirrored = evidence.mirrored()
        self.donors, self.acceptors = _Side(evidence, self.junctions), _Side(mirrored, _rna_junctions(mirrored))
        start, end, reads = self.junctions["start"], self.junctions["end"], self.donors.reads
        rivals = Steps.from_intervals(start, end, reads)
        at_donor = np.maximum(self.donors.arriving(start), rivals.at(start))
        at_acceptor = np.maximum(self.acceptors.arriving(-end), rivals.at(end - 1))
        self.share = reads / np.maximum(at_donor, at_acceptor)  # of the reads at its busier end
        # Lone reads and minor junctions are too often misaligned to speak against what they leap over.
        self.leaping = Steps.from_intervals(start, end, np.maximum(reads - 1, 0) * np.minimum(2 * self.share, 1) ** 2)

    def intron_bonuses(self) -> np.ndarray:
        """For each of `junctions`. Both of its sites may be well used while few reads join the two."""
        weights, reads = self.weights, self.donors.reads
        length = np.maximum((self.junctions["end"] - self.junctions["start"]) / _SHORT_INTRON, 1)
        bonus = weights.junction + weights.more_reads * np.log(np.clip(reads, 1, _SATURATING_READS))
        credit = np.clip(1 + np.log(np.minimum(self.share / _FULL_SHARE, 1)) / -np.log(_LEAST_SHARE), 0, 1)
        return credit * (bonus + weights.long_intron * np.log(length))

    def contradictions(self, exons: Exons) -> np.ndarray:
        """Penalties, at most 0."""
        five, three = exons.five, exons.three
        leaving = np.where(exons.has_stop, 0, self.donors.spliced(three))
        entering = np.where(exons.has_start, 0, self.acceptors.spliced(-five))
        level = np.maximum(self.donors.junction_yield * self.depth.mean(five, three), np.maximum(leaving, entering))
        ends = self._end_scores(self.donors, three, exons.has_stop, leaving, level, self.leaping.at(three - 1))
        ends += self._end_scores(self.acceptors, -five, exons.has_start, entering, level, self.leaping.at(five))
        if self.donors.is_coarse:
            inside = self._holes(five, three)
        else:
            inside = self._read_through(self.donors, five, three) + self._read_through(self.acceptors, -three, -five)
        return ends + inside / 2 + self._early_stops(exons) + self._late_starts(exons) + self._buried_starts(exons)

    def expression(self, exons: Exons) -> np.ndarray:
        """Bonuses for exons that are covered from end to end."""
        five, three = exons.five, exons.three
        middle = (five + three) // 2
        depth = np.minimum(self.depth.mean(five, middle), self.depth.mean(middle, three))
        gene_ends = exons.has_start.astype(int) + exons.has_stop
        covered = depth / (depth + _PRIOR_READS + self.leaping.at(middle))
        return covered * (self.weights.expressed_exon + self.weights.expressed_gene * gene_ends)

    def _end_scores(
        self,
        side: _Side,
        sites: np.ndarray,
        is_codon: np.ndarray,
        spliced: np.ndarray,
        level: np.ndarray,
        leaping: np.ndarray,
    ) -> np.ndarray:
        """For exons that end at `sites`, at a splice site or a codon. `level` is the exon's expression."""
        arriving = side.arriving(sites)
        unused = _shortfall(spliced, np.maximum(arriving, _END_SHARE * level) + leaping)
        expected = (
            level if side.junction_yield or side.is_coarse else 0
        )  # without depth, no codon can show that it is covered
        bare = _shortfall(arriving, expected + leaping, _END_SHARE)
        trust = _COARSE_TRUST if side.is_coarse else 1.0
        return np.where(is_codon, self.weights.bare_end * bare, trust * self.weights.unused_site * unused)

    def _read_through(self, side: _Side, low: np.ndarray, high: np.ndarray) -> np.ndarray:
        """For the splice sites inside each exon."""
        sites = np.unique(side.sites)
        spliced = side.spliced(sites)
        retained = side.retained(sites) if side.junction_yield else _busiest_neighbour(sites, spliced) - spliced
        costs = Steps.from_intervals(sites, sites + 1, _shortfall(retained, retained + spliced))
        return self.weights.read_through * costs.sum(low + 1, high)

    def _holes(self, five: np.ndarray, three: np.ndarray) -> np.ndarray:
        """Without junctions: for the bases of each exon that are far less covered than both their sides."""
        start, end = self.depth.positions[:-1], self.depth.positions[1:]
        sides = np.minimum(self.depth.mean(start - _NEIGHBOURHOOD, start), self.depth.mean(end, end + _NEIGHBOURHOOD))
        costs = np.append(_shortfall(self.depth.values[:-1], sides, _END_SHARE), 0) / _COARSE
        return self.weights.read_through * Steps(self.depth.positions, costs).sum(five, three)

    def _late_starts(self, exons: Exons) -> np.ndarray:
        """For start codons whose exon could begin at another that lies in the same transcripts."""
        rows = np.flatnonzero(exons.has_start)
        ends = 3 * exons.three[rows] + exons.five[rows] % 3
        order = np.lexsort([exons.five[rows], ends])
        rows, starts = rows[order], exons.five[rows[order]]
        depth = self.depth.mean(starts - FLANK, starts)
        shared = np.minimum(depth[:-1] / (_END_SHARE * depth[1:] + _PRIOR_READS), 1) * (np.diff(ends[order]) == 0)
        scores = np.zeros(len(exons.five))
        scores[rows[1:]] = -self.weights.late_start * shared
        return scores

    def _buried_starts(self, exons: Exons) -> np.ndarray:
        """For start codons that their transcripts reach only after other ATGs, as in spliced non-coding RNA."""
        rows = np.flatnonzero(exons.has_start & np.isin(exons.three, self.donors.sites))
        starts, (usual, most) = exons.five[rows, None], _LEADER_STARTS
        codons = np.append([-1 << 62] * most, self.start_codons)
        earlier = codons[np.searchsorted(codons, starts) - np.arange(1, most + 1)]
        shares = self.depth.at(earlier) / (self.depth.at(starts) + _PRIOR_READS) * (starts - earlier <= _LEADER)
        passed = np.minimum.accumulate(np.minimum(shares, 1), axis=1)[:, usual:].sum(axis=1)
        scores = np.zeros(len(exons.five))
        scores[rows] = -_BURIED_START * passed
        return scores

    def _early_stops(self, exons: Exons) -> np.ndarray:
        """For stop codons from which covered sequence leads to a major donor."""
        donors = np.append(np.unique(self.donors.sites[self.share >= _FULL_SHARE]), 1 << 62)
        stops = exons.three[exons.has_stop]
        nearest = np.minimum(donors[np.searchsorted(donors, stops)], stops + _STOP_REACH + 1)
        reads = self.donors.spliced(nearest) * (nearest <= stops + _STOP_REACH) * (not self.donors.is_coarse)
        thirds = [stops + (nearest - stops) * third // 3 for third in range(4)]
        depth = np.min([self.depth.mean(low, high + 1) for low, high in pairwise(thirds)], axis=0)
        linking = np.minimum(reads, self.donors.junction_yield * depth)
        scores = np.zeros(len(exons.three))
        scores[exons.has_stop] = -self.weights.early_stop * linking / (reads + _PRIOR_READS)
        return scores


def _rna_junctions(evidence: Stranded) -> np.ndarray:
    introns = evidence.select(Kind.INTRON)
    return pool_introns(introns[introns["source"] == Source.RNA])


def _busiest_neighbour(sites: np.ndarray, reads: np.ndarray) -> np.ndarray:
    """The most reads at each site or the next one on either side, if that is near."""
    is_near = np.diff(sites) <= _NEIGHBOURHOOD
    busiest = reads.copy()
    busiest[1:] = np.maximum(busiest[1:], reads[:-1] * is_near)
    busiest[:-1] = np.maximum(busiest[:-1], reads[1:] * is_near)
    return busiest
