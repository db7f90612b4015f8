"""The alignment's part in pruning: a conserved exon must survive even where no genome's own sequence shows it."""

import numpy as np

from cgp_mpi.comparative.codons import CODON_TRACKS, ODDS
from cgp_mpi.comparative.features import FULL_LENGTH
from cgp_mpi.comparative.tracks import BRANCH_LENGTH, SCALE, SUBSTITUTIONS, Tracks
from cgp_mpi.core.accelerate import kernel
from cgp_mpi.core.region import FLIPPED
from cgp_mpi.crf.parameters import CONTENT_SCALE
from cgp_mpi.crf.strand import Strand

ODDS_WEIGHT = 0.16
LENIENCE = 0.25  # nats for each substitution, so that an exon which evolves neutrally is hardly charged


def add_codon_odds(strands: tuple[Strand, Strand], tracks: Tracks, coding_weight: float) -> None:
    """Add the odds of each codon's substitutions to the strands' content, which is weighted by `coding_weight`."""
    for strand in strands:
        _add(strand, tracks, ODDS_WEIGHT / max(coding_weight, 0.1) * CONTENT_SCALE / SCALE, LENIENCE)


@kernel
def _add(strand: Strand, tracks: Tracks, weight: float, lenience: float) -> None:
    """`ended` is the sum of the frame in which a codon ends at the current base; the others follow in turn."""
    ended = following = last = 0.0
    ended_frame, following_frame, last_frame = np.uint64(1), np.uint64(2), np.uint64(0)
    after, sums = strand.content[1:], tracks.sums
    for i in range(len(after)):
        lowest = np.uint64(strand.origin - 1 - i if strand.reverse else strand.origin + max(i - 2, 0))
        if tracks.column[lowest] >= 0 and tracks.run_end[lowest] - np.int64(lowest) >= 3 and i >= 2:
            flipped = tracks.placement[lowest] & FLIPPED != 0
            own = sums[np.uint64(tracks.column[lowest] - 2 * flipped) :]
            track = np.uint64(ODDS + CODON_TRACKS * (flipped != strand.reverse))
            changes = 0
            for column in range(3):
                changes += np.int32(own[column + 3, SUBSTITUTIONS] - own[column, SUBSTITUTIONS]).item()
            odds = weight * (np.int32(own[3, track] - own[0, track]) + lenience * changes)
            length = np.int32(own[4, BRANCH_LENGTH] - own[1, BRANCH_LENGTH])
            ended += odds if length <= FULL_LENGTH * SCALE else odds * FULL_LENGTH * SCALE / length
        after[i, ended_frame] += int(ended)
        after[i, following_frame] += int(following)
        after[i, last_frame] += int(last)
        ended, following, last = following, last, ended
        ended_frame, following_frame, last_frame = following_frame, last_frame, ended_frame
