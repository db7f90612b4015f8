"""Long open reading frames: genes to start from where no model knows the genome's codon usage."""

import numpy as np

from cgp_mpi.core.dna import ATG, BASE_BITS, MASKED, UNKNOWN, GeneticCode
from cgp_mpi.crf.exons import exons_of_cds
from cgp_mpi.crf.strand import KNOWN_SHIFT, Strand, read_strands
from cgp_mpi.training.adaptation import MOST_MASKED
from cgp_mpi.training.counting import blank_content
from cgp_mpi.training.examples import Example
from cgp_mpi.training.spans import Spans

CHANCE = 1e-5  # that random bases of the same composition stay open as long
SHORTEST_FRAME = 600  # bases


def open_frame_example(code: GeneticCode, example: Example) -> Example:
    """The same piece with its improbably long frames, from ATG to stop, as genes; of overlapping ones the longest."""
    piece = example.piece
    share = np.bincount(piece.sequence & BASE_BITS, minlength=UNKNOWN)[:UNKNOWN] + 1.0
    stop_chance = np.einsum("a,b,c->abc", *[share / share.sum()] * 3).ravel()[code.is_stop].sum()
    shortest = max(SHORTEST_FRAME, 3 * np.log(CHANCE) / np.log1p(-stop_chance))
    strands = read_strands(piece, blank_content(np.empty(0)))
    frames = [frame for strand in strands for frame in _open_frames(strand, code, shortest)]
    genes, taken = [], np.zeros(len(piece.sequence), bool)
    for start, end, reverse in sorted(frames, key=lambda frame: frame[0] - frame[1]):
        bases = slice(start - piece.offset, end - piece.offset)
        if not taken[bases].any() and np.mean(piece.sequence[bases] >= MASKED) <= MOST_MASKED:
            taken[bases] = True
            genes.append([exons_of_cds([(start, end)], reverse, True, True, 0)])
    return Example(piece, genes, Spans.merge([]))


def found_share(frames: list[Example], predicted: list[Example]) -> float:
    """Of the long open frames, the share whose middle lies in a predicted exon on the same strand."""
    found = [False]
    for expected, exons in ((a.exons, b.exons) for a, b in zip(frames, predicted, strict=True)):
        for start, end, reverse, *_ in expected.tolist():
            middle = (start + end) // 2
            found.append(reverse in exons["reverse"][(exons["start"] <= middle) & (middle < exons["end"])])
    return float(np.mean(found))


def _open_frames(strand: Strand, code: GeneticCode, shortest: float) -> list[tuple[int, int, bool]]:
    frames = []
    for first in range(3):
        words = strand.words[first + 2 :: 3]
        is_known = words >> KNOWN_SHIFT >= 3
        closing = np.flatnonzero(code.is_stop[words & 63] | ~is_known)
        starts = np.append(np.flatnonzero((words & 63 == ATG) & is_known), len(words))
        opening = starts[np.searchsorted(starts, np.append(0, closing)[:-1])]
        is_long = (3 * (closing - opening) >= shortest) & is_known[closing]
        for five, three in zip(first + 3 * opening[is_long], first + 3 * closing[is_long] + 3, strict=True):
            span = (-three, -five) if strand.reverse else (five, three)
            frames.append((strand.origin + int(span[0]), strand.origin + int(span[1]), strand.reverse))
    return frames
