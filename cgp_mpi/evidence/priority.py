"""Hints give way to contradicting hints of a higher stated priority."""

import numpy as np

from cgp_mpi.evidence.features import NO_PRIORITY, Kind
from cgp_mpi.evidence.steps import Steps

_EXONIC = (Kind.START, Kind.STOP, Kind.EXON, Kind.CDS, Kind.EXON_PART, Kind.CDS_PART, Kind.UTR_PART)
_CODING = (Kind.START, Kind.STOP, Kind.CDS, Kind.CDS_PART)
_INTRONIC = (Kind.INTRON, Kind.INTRON_PART)
# Features of the two sides of a pair cannot both hold for one base.
_CONFLICTS = (
    (_EXONIC, (*_INTRONIC, Kind.NONEXON_PART, Kind.INTERGENIC_PART)),
    (_CODING, (Kind.UTR_PART,)),
    ((*_INTRONIC, Kind.DONOR, Kind.ACCEPTOR, Kind.GENIC_PART), (Kind.INTERGENIC_PART,)),
)
_CONTRADICTS = np.zeros((len(Kind), len(Kind)), bool)
for _some, _others in _CONFLICTS:
    _CONTRADICTS[np.ix_(_some, _others)] = _CONTRADICTS[np.ix_(_others, _some)] = True
_CONTRADICTS[Kind.INTRON, Kind.INTRON] = True  # unless they are the same intron


def apply_priorities(features: np.ndarray) -> np.ndarray:
    """Those of one strand's features that no feature of higher priority contradicts."""
    priority, kind = features["priority"], features["kind"]
    is_kept = np.ones(len(features), bool)
    for level in np.unique(priority[priority != NO_PRIORITY])[:0:-1]:
        is_lower = (priority != NO_PRIORITY) & (priority < level)
        for winning_kind in np.unique(kind[priority == level]):
            winners = features[is_kept & (priority == level) & (kind == winning_kind)]
            rows = np.flatnonzero(is_lower & _CONTRADICTS[winning_kind, kind])
            start, end = features["start"][rows], features["end"][rows]
            is_overlapped = Steps.from_intervals(winners["start"], winners["end"]).sum(start, end) > 0
            is_same = (kind[rows] == winning_kind) & np.isin(start + 1j * end, winners["start"] + 1j * winners["end"])
            is_kept[rows[is_overlapped & ~is_same]] = False
    return features[is_kept]
