"""Evidence as a guide to a region's prediction (see prediction.guide)."""

from collections.abc import Callable, Iterator, Mapping

import numpy as np

from cgp_mpi.core.dna import GeneticCode, reverse_complement
from cgp_mpi.core.region import Region
from cgp_mpi.crf.candidates import NO_SITES, SUPPORTED_SITE
from cgp_mpi.crf.exons import EXON
from cgp_mpi.crf.graph import NO_INTRONS, SUPPORTED_INTRON
from cgp_mpi.crf.parameters import ACCEPTOR, DONOR
from cgp_mpi.evidence.candidates import find_start_codons, shown_exons, signal_sites
from cgp_mpi.evidence.features import Observed, pool_introns
from cgp_mpi.evidence.hinted import Hinted
from cgp_mpi.evidence.priority import apply_priorities
from cgp_mpi.evidence.settings import EvidenceSettings
from cgp_mpi.evidence.splicing import RNA_WEIGHTS, Exons, RnaWeights, Splicing

Read = Callable[[int, int, int], Observed]  # contig, start, end

_LEAST_BONUS = 1.0  # nats; an intron with less is noise, and its sites are not spared


class EvidenceGuide:
    """`readers` are by genome number. Each strand of each segment with evidence is scored alone."""

    def __init__(
        self,
        region: Region,
        readers: Mapping[int, Read],
        code: GeneticCode,
        settings: EvidenceSettings,
        weights: RnaWeights = RNA_WEIGHTS,
    ) -> None:
        self._code = code
        self._strands = []
        for genome, contig, start, end, offset in region.segments[
            ["genome", "contig", "start", "end", "offset"]
        ].tolist():
            observed = readers[genome](contig, start, end) if genome in readers else None
            if observed and (len(observed.features) or any(depth.values.any() for depth in observed.depths)):
                bases = region.sequence[offset : offset + end - start]
                self._strands += [_Strand(observed, each, offset, bases, settings, weights) for each in (1, -1)]

    def sites(self) -> np.ndarray:
        return np.concatenate([NO_SITES, *(sites for strand in self._strands for sites in strand.sites(self._code))])

    def exons(self) -> np.ndarray:
        return np.concatenate([np.empty(0, EXON), *(strand.exons() for strand in self._strands)], dtype=EXON)

    def introns(self) -> np.ndarray:
        return np.concatenate([NO_INTRONS, *(strand.introns() for strand in self._strands)])

    def exon_scores(self, exons: np.ndarray) -> np.ndarray:
        scores, starts = np.zeros(len(exons)), np.ascontiguousarray(exons["start"])
        for strand in self._strands:
            first, last = np.searchsorted(starts, [strand.offset, strand.end])
            rows = first + np.flatnonzero(exons["reverse"][first:last] == strand.reverse)
            scores[rows] = strand.exon_scores(exons.take(rows))
        return scores

    def intron_potential(self, coordinates: np.ndarray, reverse: np.ndarray) -> np.ndarray:
        """The sums start again with each segment, which no intron leaves."""
        potential = np.zeros(len(coordinates))
        for strand in self._strands:
            if len(strand.hinted.intron_track.positions):
                rows = (reverse == strand.reverse) & (coordinates >= strand.offset) & (coordinates <= strand.end)
                potential[rows] = strand.intron_potential(coordinates[rows])
        return potential


class _Strand:
    """One strand of a segment: turns the region's coordinates into the strand's own, and back."""

    def __init__(
        self,
        observed: Observed,
        sign: int,
        offset: int,
        bases: np.ndarray,
        settings: EvidenceSettings,
        weights: RnaWeights,
    ) -> None:
        self.sign, self.reverse, self.offset, self.end = sign, sign < 0, offset, offset + len(bases)
        self.settings, self.reliability = settings, observed.calibration.reliability
        self.bases, self.first = (reverse_complement(bases), -len(bases)) if self.reverse else (bases, 0)
        evidence = observed.along(sign)
        evidence = evidence._replace(features=apply_priorities(evidence.features))
        start_codons = self.first + find_start_codons(self.bases)
        self.splicing, self.hinted = Splicing(evidence, start_codons, weights), Hinted(evidence)
        introns = np.concatenate([self.splicing.junctions, self.hinted.introns])
        bonuses = self.reliability * self.splicing.intron_bonuses(), self.hinted.intron_bonuses
        introns["weight"] = np.concatenate([settings.junction_weight * bonuses[0], settings.hint_weight * bonuses[1]])
        introns = pool_introns(introns)
        self.supported = introns[introns["weight"] >= _LEAST_BONUS]  # `weight` is the bonus

    def sites(self, code: GeneticCode) -> Iterator[np.ndarray]:
        found = list(signal_sites(self.hinted, self.bases, self.first, code).items())
        for kind, end in ((DONOR, "start"), (ACCEPTOR, "end")):
            found.append((kind, np.stack([self.supported[end], self.supported["weight"]], axis=1)))
        for kind, rows in found:
            sites = np.empty(len(rows), SUPPORTED_SITE)
            sites["position"], sites["score"] = self.offset + self.sign * rows[:, 0], rows[:, 1]
            sites["reverse"], sites["kind"] = self.reverse, kind
            yield sites[(sites["position"] >= self.offset) & (sites["position"] <= self.end)]

    def exons(self) -> np.ndarray:
        shown = shown_exons(self.supported, self.hinted)
        exons = self._spans(shown.five, shown.three, EXON)
        exons["has_start"], exons["has_stop"], exons["phase"] = shown.has_start, shown.has_stop, shown.phase
        return exons[(exons["start"] >= self.offset) & (exons["end"] <= self.end)]

    def introns(self) -> np.ndarray:
        introns = self._spans(self.supported["start"], self.supported["end"], SUPPORTED_INTRON)
        introns["score"] = self.supported["weight"]
        return introns[introns["start"] >= self.offset]

    def exon_scores(self, exons: np.ndarray) -> np.ndarray:
        five, three = (self.sign * (exons[end] - self.offset) for end in ("start", "end")[:: self.sign])
        mine, settings = Exons(five, three, exons["has_start"], exons["has_stop"], exons["phase"]), self.settings
        return (
            settings.contradiction_weight * self.reliability * self.splicing.contradictions(mine)
            + settings.expression_weight * self.reliability * self.splicing.expression(mine)
            + settings.hint_weight * self.hinted.exon_scores(mine)
        )

    def intron_potential(self, coordinates: np.ndarray) -> np.ndarray:
        positions = self.sign * (coordinates - self.offset)
        return self.sign * self.settings.hint_weight * self.hinted.intron_track.sum(0 * positions, positions)

    def _spans(self, five: np.ndarray, three: np.ndarray, dtype: np.dtype) -> np.ndarray:
        rows = np.zeros(len(five), dtype)
        rows["start"], rows["end"] = (self.offset + self.sign * end for end in (five, three)[:: self.sign])
        rows["reverse"] = self.reverse
        return rows
