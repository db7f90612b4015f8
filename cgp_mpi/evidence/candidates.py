"""The sites and exons of one strand that evidence shows, which pruning must spare."""

import numpy as np

from cgp_mpi.core.dna import BASE_BITS, A, G, GeneticCode, T, encode
from cgp_mpi.crf.exons import MAX_EXON
from cgp_mpi.crf.parameters import ACCEPTOR, DONOR, START, STOP
from cgp_mpi.evidence.features import Kind
from cgp_mpi.evidence.flank import words
from cgp_mpi.evidence.hinted import Hinted
from cgp_mpi.evidence.splicing import Exons

_NEXT_DONORS = 3  # that an acceptor is joined to
_LONGEST_EXON = 10_000  # bases, between two supported sites


def find_start_codons(bases: np.ndarray) -> np.ndarray:
    plain = bases & BASE_BITS
    return np.flatnonzero((plain[:-2] == A) & (plain[1:-1] == T) & (plain[2:] == G))


def signal_sites(hinted: Hinted, bases: np.ndarray, first: int, code: GeneticCode) -> dict[int, np.ndarray]:
    """Rows of position and bonus, by kind of site: those with the consensus inside a signal's interval.

    `bases` are the strand's, and `first` is the position of the first.
    """
    found = {}
    for site, kind, consensus, word_offset, marked_offset in (
        (DONOR, Kind.DONOR, _words_of("GT", "GC"), 0, 0),
        (ACCEPTOR, Kind.ACCEPTOR, _words_of("AG"), 2, -1),
        (START, Kind.START, _words_of("ATG"), 0, 1),
        (STOP, Kind.STOP, np.flatnonzero(code.is_stop), 3, -2),
    ):
        track = hinted.signal_track(kind)
        if len(track.positions):
            length = 2 if site in (DONOR, ACCEPTOR) else 3
            positions = first + word_offset + np.flatnonzero(np.isin(words(bases & BASE_BITS, length), consensus))
            bonuses = track.at(positions + marked_offset)
            found[site] = np.stack([positions, bonuses], axis=1)[bonuses > 0]
    return found


def _words_of(*letters: str) -> np.ndarray:
    return np.array([words(encode(each), len(each))[0] for each in letters])


def shown_exons(introns: np.ndarray, hinted: Hinted) -> Exons:
    """Exons between introns and exons that hints give, in every phase and of every kind that they could have."""
    acceptors, donors = np.unique(introns["end"]), np.append(np.unique(introns["start"]), [1 << 60] * _NEXT_DONORS)
    three = donors[np.searchsorted(donors, acceptors, side="right")[:, None] + np.arange(_NEXT_DONORS)].ravel()
    five = acceptors.repeat(_NEXT_DONORS)
    is_near = three - five <= _LONGEST_EXON
    given = hinted.evidence.select(Kind.CDS, Kind.CDS_PART)
    given = given[given["end"] - given["start"] < MAX_EXON]
    internal = [(False, False, phase) for phase in range(3)]
    others = [(False, True, phase) for phase in range(3)] + [(True, False, 0), (True, True, 0)]
    variants = [(five[is_near], three[is_near], *shape) for shape in internal]
    variants += [(given["start"], given["end"], *shape) for shape in internal + others]
    columns = zip(*(np.broadcast_arrays(*variant) for variant in variants), strict=True)
    return Exons(*map(np.concatenate, columns))
