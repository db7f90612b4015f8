"""The CRF's parameters. Scores are in nats, against the same bases read as intergenic."""

from typing import NamedTuple

import numpy as np

from cgp_mpi.crf.network import Network

# Kinds of site, in the order in which they are met at one position. A site lies between two bases, at
# the boundary of its exon: before a start codon, after a stop codon.
STOP, DONOR, START, ACCEPTOR = range(4)
SITE_KINDS = 4
# Kinds of exon: 2 * has_start + has_stop.
INTERNAL, TERMINAL, INITIAL, SINGLE = range(4)

CONTENT_WORD = 6  # bases in the words that index `Content.table`
CONTENT_SCALE = 512  # content scores are integers, in nats times this
ZONE_WORD = 5  # bases in the words that index `WordOdds.zones`
REPEAT_WORD = 10
REPEAT_SCALE = 16
MIN_INTRON = 20  # bases
MIN_EXON = 3  # bases; a codon is then never split twice


class Content(NamedTuple):
    """Markov log-odds of a base given the five before it, by the GC content around it."""

    gc_bounds: np.ndarray  # float64[classes - 1]: the GC fractions at which the class changes
    gc_window: int  # bases
    table: np.ndarray  # int16[classes, 4096, 4]: as codon position 0, 1 or 2, and as intron
    background: np.ndarray  # float32[classes, 4096]: log P as intergenic, which only tells how well a model fits


class Motifs(NamedTuple):
    """Site scores: sums of terms that each look up one word at a fixed offset from the site."""

    first_term: np.ndarray  # int64[5]: kind k owns terms first_term[k] to first_term[k + 1]
    last_base: np.ndarray  # int64[terms]: offset of the word's last base; 0 is the base after the site
    word_length: np.ndarray  # int64[terms]: at most 12 bases
    table_start: np.ndarray  # int64[terms]
    table: np.ndarray  # float32[classes, entries]
    floor: np.ndarray  # float64[4]: a site that scores less is no candidate, unless it is supported
    content_trim: np.ndarray  # int64[4]: exon bases next to the site that the content score leaves out


class ExonWeights(NamedTuple):
    """The linear score of an exon."""

    terms: np.ndarray  # float64[6]: weights of the four kinds of motif, of coding content and of a masked base
    length: np.ndarray  # float64[4, longest + 1], by kind of exon
    length_slope: np.ndarray  # float64[4]: per base past the end of `length`
    phase: np.ndarray  # float64[3]: for ending at a donor after 0, 1 or 2 bases of a codon


class IntronWeights(NamedTuple):
    """An intron of L bases scores length[min(L, longest)] plus `per_base` times its bases' features."""

    length: np.ndarray  # float64[longest + 1]
    per_base: np.ndarray  # float64[5]: one, intron log-odds, GC - 1/2, CpG, T - A
    open_end: np.ndarray  # float64[2]: in place of `length` where the sequence lacks the intron's donor, or acceptor

    def scaled(self, factor: float) -> "IntronWeights":
        return IntronWeights(factor * self.length, factor * self.per_base, factor * self.open_end)


class WordOdds(NamedTuple):
    """Log-odds of words that only the networks see."""

    zones: np.ndarray  # float32[4, 2, 1024]: before and after each kind of site, against sequence at large
    repeats: np.ndarray  # int8[4 ** 10], times REPEAT_SCALE: a base given nine before it, against given five


class Refinement(NamedTuple):
    """Networks that correct the linear score of the exons that survive pruning."""

    odds: WordOdds
    sites: tuple[Network, ...]  # one for each kind
    exons: Network
    scale: float  # multiplies the corrected score, so that posteriors are calibrated
    introns: IntronWeights


class Pruning(NamedTuple):
    """How far the linear scores are trusted to rule exons out."""

    margin: float = 13.0  # nats by which an exon's best path may trail the best on its strand
    posterior: float = 2e-5  # the least, of those within the margin


class GeneModel(NamedTuple):
    """Everything that scores gene structures in one genome."""

    content: Content
    motifs: Motifs
    exons: ExonWeights
    introns: IntronWeights  # of the pruning pass, which uses only the first of `per_base`
    pruning: Pruning
    refinement: Refinement | None  # without it the linear scores are final

    @property
    def final_introns(self) -> IntronWeights:
        return self.refinement.introns if self.refinement else self.introns
