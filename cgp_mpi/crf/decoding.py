"""From a path's exons to transcripts."""

from typing import NamedTuple

import numpy as np

from cgp_mpi.core.genes import Transcript
from cgp_mpi.crf.exons import exon_lengths, spliced_sides
from cgp_mpi.crf.graph import stretch_numbers


class Biases(NamedTuple):
    """Nats added when the best path is chosen, but not in posteriors.

    The likeliest path leaves out a probable gene whose probability is spread over many structures.
    """

    exon: float = 0.0
    gene: float = 0.0

    def of(self, exons: np.ndarray) -> np.ndarray:
        return self.exon + self.gene / 2 * (exons["has_start"].astype(float) + exons["has_stop"])


def transcript_borders(path: np.ndarray, stretches: np.ndarray) -> np.ndarray:
    """For the exons of a path, in order: transcript i has those from borders[i] to borders[i + 1]."""
    continues = spliced_sides(path)[0][1:] & (np.diff(stretch_numbers(stretches, path)) == 0)
    return np.concatenate([[0], np.flatnonzero(~continues) + 1, [len(path)]]) if len(path) else np.zeros(1, np.int64)


def long_enough(path: np.ndarray, borders: np.ndarray, min_cds_length: int) -> np.ndarray:
    """Whether each transcript of a path has that many coding bases."""
    return np.diff(np.concatenate([[0], np.cumsum(exon_lengths(path))])[borders]) >= min_cds_length


def make_transcript(exons: list[tuple], contig: str, shift: int = 0) -> Transcript:
    """The transcript of ascending EXON rows, as `tolist` gives them, moved by `shift` bases."""
    reverse = exons[0][2]
    first, last = (exons[-1], exons[0]) if reverse else (exons[0], exons[-1])
    (_, _, _, has_start, _, phase, *_), (_, _, _, _, has_stop, *_) = first, last
    cds = [(start + shift, end + shift) for start, end, *_ in exons]
    return Transcript(contig, -1 if reverse else 1, cds, phase=-phase % 3, has_start=has_start, has_stop=has_stop)


def path_transcripts(path: np.ndarray, stretches: np.ndarray, min_cds_length: int, contig: str) -> list[Transcript]:
    borders, rows = transcript_borders(path, stretches), path.tolist()
    kept = np.flatnonzero(long_enough(path, borders, min_cds_length))
    return [make_transcript(rows[borders[i] : borders[i + 1]], contig) for i in kept]
