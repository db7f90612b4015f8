"""What trusted and lifted genes add to a region's scores; see prediction.guide.

Every isoform rewards the exons that read its bases in its frame, and the sites and introns that
survive. So the CRF finds the rest of an exon whose site has moved. A gene's isoforms share one
vote, and several genes count no more than one. An intact principal isoform gets a further reward.
"""

from collections.abc import Sequence

import numpy as np

from cgp_mpi.core.intervals import owners
from cgp_mpi.core.region import Region
from cgp_mpi.crf.candidates import SUPPORTED_SITE, site_keys
from cgp_mpi.crf.exons import EXON
from cgp_mpi.crf.graph import SUPPORTED_INTRON
from cgp_mpi.crf.parameters import SITE_KINDS
from cgp_mpi.evidence.steps import Steps
from cgp_mpi.liftover.lifts import Lift, Locus, Role
from cgp_mpi.liftover.settings import LiftoverSettings

# Nats for one vote.
BASE_REWARD = 0.15
SITE_REWARD = 3.0
INTRON_REWARD = 4.0
# Votes of a principal isoform, beyond its share of one.
INTACT_VOTES = 3.0
TRUSTED_VOTES = 10.0
PRUNING_REWARD = 8.0  # nats for a surviving site while exons are pruned
_FRAME_SPACING = 1 << 36  # between the tracks of the three frames, which share one axis


class LiftGuide:
    """`loci` are those that overlap each of the region's segments."""

    def __init__(self, region: Region, loci: Sequence[Sequence[Locus]], settings: LiftoverSettings) -> None:
        voters = [
            (number, lift, settings.liftover_weight / len(locus.lifts), _further_votes(locus) if rank == 0 else 0.0)
            for number, near in enumerate(loci)
            for locus in near
            if locus.role != Role.SKIPPED
            for rank, lift in enumerate(locus.lifts)
        ]
        self._lifts: list[Lift] = [lift for _, lift, _, _ in voters]
        self._votes = np.array([voter[2:] for voter in voters]).reshape(-1, 2)
        self._most_votes = settings.liftover_weight, TRUSTED_VOTES
        segments = region.segments[[number for number, *_ in voters]]
        self._strand = np.array([lift.transcript.strand for lift in self._lifts], np.int64)
        self._shift = self._strand * (segments["offset"] - segments["start"])
        self._low, self._high = segments["offset"], segments["offset"] + segments["end"] - segments["start"]
        self._site_keys, self._site_votes = self._surviving_sites()

    def sites(self) -> np.ndarray:
        sites = np.zeros(len(self._site_keys), SUPPORTED_SITE)
        place, sites["kind"] = np.divmod(self._site_keys, SITE_KINDS)
        sites["position"], sites["reverse"] = np.divmod(place, 2)
        sites["score"] = PRUNING_REWARD
        return sites

    def exons(self) -> np.ndarray:
        exons, _, survives = self._exons([each.exons + each.repairs for each in self._lifts])
        return exons[survives.all(axis=1)]

    def introns(self) -> np.ndarray:
        rows, lift = self._placed([each.introns for each in self._lifts], 2)
        start, end = np.sort(rows * self._strand[lift, None], axis=1).T
        inside = np.flatnonzero((self._low[lift] <= start) & (start < self._high[lift]))
        keys = np.column_stack([start, end, self._strand[lift] < 0])[inside]
        distinct, votes = self._tally(keys, lift[inside])
        introns = np.zeros(len(distinct), SUPPORTED_INTRON)
        introns["start"], introns["end"], introns["reverse"] = distinct.T
        introns["score"] = INTRON_REWARD * votes
        return introns

    def exon_scores(self, exons: np.ndarray) -> np.ndarray:
        keys = np.stack(site_keys(exons))
        known = np.append(self._site_keys, -1)
        nearest = np.searchsorted(self._site_keys, keys)
        sites = np.where(known[nearest] == keys, np.append(self._site_votes, 0.0)[nearest], 0.0).sum(axis=0)
        five = np.where(exons["reverse"], -exons["end"], exons["start"])
        five += (five - exons["phase"]) % 3 * _FRAME_SPACING
        return SITE_REWARD * sites + BASE_REWARD * self._coverage().sum(five, five + exons["end"] - exons["start"])

    def intron_potential(self, coordinates: np.ndarray, reverse: np.ndarray) -> np.ndarray:
        return np.zeros(len(coordinates))

    def _placed(self, lists: Sequence[Sequence[tuple[int, ...]]], width: int) -> tuple[np.ndarray, np.ndarray]:
        """Each lift's rows, with their first two fields as oriented positions in the region, and the lift of each."""
        rows = np.array([tuple(row) for each in lists for row in each], np.int64).reshape(-1, width)
        lift = owners(np.array([len(each) for each in lists], np.int64))
        rows[:, :2] += self._shift[lift, None]
        return rows, lift

    def _exons(self, lists: Sequence[Sequence[tuple[int, ...]]]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """EXON rows, the lift of each, and whether its 5' and its 3' site survive inside the segment."""
        rows, lift = self._placed(lists, 7)
        exons = np.zeros(len(rows), EXON)
        ends = rows[:, :2] * self._strand[lift, None]
        exons["start"], exons["end"] = np.sort(ends, axis=1).T
        exons["reverse"] = self._strand[lift] < 0
        exons["phase"], exons["has_start"], exons["has_stop"] = rows[:, 2:5].T
        return exons, lift, (rows[:, 5:] == 1) & (self._low[lift, None] <= ends) & (ends <= self._high[lift, None])

    def _surviving_sites(self) -> tuple[np.ndarray, np.ndarray]:
        exons, lift, survives = self._exons([each.exons for each in self._lifts])
        return self._tally(np.column_stack(site_keys(exons))[survives], lift[np.nonzero(survives)[0]])

    def _tally(self, keys: np.ndarray, lift: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The distinct keys, sorted, and their votes."""
        distinct, which = np.unique(keys, axis=0 if keys.ndim > 1 else None, return_inverse=True)
        shared, further = np.zeros((2, len(distinct)))
        np.add.at(shared, which, self._votes[lift, 0])
        np.maximum.at(further, which, self._votes[lift, 1])
        return distinct, np.minimum(shared, self._most_votes[0]) + further

    def _coverage(self) -> Steps:
        """Votes by oriented position, frame after frame."""
        rows, lift = self._placed([each.frames for each in self._lifts], 3)
        bounds = np.sort(np.column_stack([self._low, self._high]) * self._strand[:, None], axis=1)[lift]
        spans = rows[:, :2].clip(bounds[:, :1], bounds[:, 1:])
        spans += ((rows[:, 2] + self._shift[lift]) % 3 * _FRAME_SPACING)[:, None]
        tracks = [Steps.from_intervals(spans[:, 0], spans[:, 1], votes) for votes in self._votes[lift].T]
        return Steps.total(
            [
                Steps(track.positions, track.values.clip(0, most))
                for track, most in zip(tracks, self._most_votes, strict=True)
            ]
        )


def _further_votes(locus: Locus) -> float:
    return TRUSTED_VOTES if locus.role == Role.TRUSTED else 0.0 if locus.lifts[0].faults else INTACT_VOTES
