"""What aligned proteins and explicit hints say about the exons and introns of one strand, in nats.

These claim a class of sequence outright, so they give bonuses and their absence says nothing.
"""

import numpy as np

from cgp_mpi.evidence.features import NO_PHASE, Kind, Source, Stranded, sum_by_key
from cgp_mpi.evidence.splicing import Exons
from cgp_mpi.evidence.steps import Steps

MANUAL_WEIGHT = 200.0  # times an ordinary hint's: more than any model's objection
_MAX_WEIGHT = 2.0  # of any number of ordinary hints that say the same
_EXACT = {Kind.INTRON: 5.0, Kind.CDS: 6.0, Kind.EXON: 0.5}  # nats for a match
_SIGNAL = 3.0  # nats for a site inside a signal's interval
_PER_BASE = 0.1  # nats
_PER_PART = 20.0  # nats: the most that one part gives or takes, however long
# The sign with which a part counts for a coding base, and for a base of an intron. An exon may be UTR.
_CODING_SIGN = {
    Kind.CDS: 1,
    Kind.CDS_PART: 1,
    Kind.GENIC_PART: 1,
    Kind.UTR_PART: -1,
    Kind.INTRON_PART: -1,
    Kind.NONEXON_PART: -1,
    Kind.INTERGENIC_PART: -1,
}
_INTRON_SIGN = {Kind.INTRON_PART: 1, Kind.GENIC_PART: 1, Kind.INTERGENIC_PART: -1, Kind.EXON: -1, Kind.EXON_PART: -1}
_PAIR = 1 << 21  # start * _PAIR + length identifies an exon


def hint_weights(features: np.ndarray) -> np.ndarray:
    """1 for one hint, growing slowly with their number."""
    ordinary = np.minimum(np.log2(1 + features["weight"].astype(float)), _MAX_WEIGHT)
    return np.where(features["source"] == Source.MANUAL, MANUAL_WEIGHT, ordinary)


class Hinted:
    """The features of one strand that are not RNA's junctions or depth."""

    def __init__(self, evidence: Stranded) -> None:
        self.evidence = evidence
        introns = evidence.select(Kind.INTRON)
        self.introns = introns[introns["source"] != Source.RNA]
        self.intron_bonuses = _EXACT[Kind.INTRON] * hint_weights(self.introns)
        self.intron_track = self._track(_INTRON_SIGN)

    def signal_track(self, kind: Kind) -> Steps:
        """The bonus for a signal, by the base that marks it: an intron's outermost, or a codon's middle one."""
        signals = self.evidence.select(kind)
        return _saturated(signals, _SIGNAL * hint_weights(signals), _SIGNAL)

    def exon_scores(self, exons: Exons) -> np.ndarray:
        five, three = exons.five, exons.three
        scores = np.where(
            exons.has_start, self.signal_track(Kind.START).at(five + 1), self.signal_track(Kind.ACCEPTOR).at(five - 1)
        )
        scores += np.where(
            exons.has_stop, self.signal_track(Kind.STOP).at(three - 2), self.signal_track(Kind.DONOR).at(three)
        )
        for frame in range(3):
            rows = np.flatnonzero((five - exons.phase) % 3 == frame)
            scores[rows] += self._track(_CODING_SIGN, frame).sum(five[rows], three[rows])
            scores[rows] += self._exact_matches(five[rows], three[rows], frame)
        return scores

    def _in_frame(self, kinds: list[Kind], frame: int | None) -> np.ndarray:
        """A frame is where codons start, modulo 3."""
        features = self.evidence.select(*kinds)
        return features[(features["phase"] == NO_PHASE) | ((features["start"] + features["phase"]) % 3 == frame)]

    def _exact_matches(self, five: np.ndarray, three: np.ndarray, frame: int) -> np.ndarray:
        hints = self._in_frame([Kind.CDS, Kind.EXON], frame)
        bonuses = np.where(hints["kind"] == Kind.CDS, _EXACT[Kind.CDS], _EXACT[Kind.EXON]) * hint_weights(hints)
        keys = hints["start"] * _PAIR + np.minimum(hints["end"] - hints["start"], _PAIR - 1)
        return sum_by_key(keys, bonuses, five * _PAIR + three - five)

    def _track(self, signs: dict[Kind, int], frame: int | None = None) -> Steps:
        """Scores per base. RNA's exons are left out: they count as depth."""
        parts = self._in_frame(list(signs), frame)
        parts = parts[(parts["source"] != Source.RNA) | (parts["kind"] != Kind.EXON)]
        sign = np.array([signs.get(kind, 0) for kind in Kind])[parts["kind"]]
        is_unbounded = (parts["source"] == Source.MANUAL) | (parts["source"] == Source.REPEAT)
        rate = np.where(is_unbounded, _PER_BASE, np.minimum(_PER_BASE, _PER_PART / (parts["end"] - parts["start"])))
        return _saturated(parts, sign * rate * hint_weights(parts), _PER_BASE)


def _saturated(features: np.ndarray, scores: np.ndarray, unit: float) -> Steps:
    """The sum of the features' scores at each base. A pile of homologs counts no more than a few."""
    is_manual = features["source"] == Source.MANUAL
    manual, others = (
        Steps.from_intervals(features["start"][rows], features["end"][rows], scores[rows])
        for rows in (is_manual, ~is_manual)
    )
    limit = unit * _MAX_WEIGHT
    return Steps.total([manual, Steps(others.positions, others.values.clip(-limit, limit))])
