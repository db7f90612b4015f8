"""How evidence and trusted genes act on a region's prediction.

Coordinates are offsets into `Region.sequence`, and scores are in nats, added to the CRF's.
"""

from typing import Protocol

import numpy as np


class Guide(Protocol):
    def sites(self) -> np.ndarray:
        """Sites that pruning should spare (crf.candidates.SUPPORTED_SITE), at the boundary of their exon.

        Their scores act in pruning only. A donor or acceptor need not have the consensus, but then
        only one of `introns` can use it.
        """

    def exons(self) -> np.ndarray:
        """Exons that must be candidates (crf.exons.EXON). Any without its signals or an open frame is dropped."""

    def introns(self) -> np.ndarray:
        """Introns with a bonus (crf.graph.SUPPORTED_INTRON), of any length.

        One that starts in a segment may end past it, at start + length: stitching will join it up.
        """

    def exon_scores(self, exons: np.ndarray) -> np.ndarray:
        """What to add to each of the region's candidates (EXON, sorted by start), those lifted in too.

        To penalise unsupported introns at a site, charge the exons there and repay it in `introns`.
        """

    def intron_potential(self, coordinates: np.ndarray, reverse: np.ndarray) -> np.ndarray:
        """A running sum of scores per intron base, for each strand: an intron gains P(end) - P(start)."""
