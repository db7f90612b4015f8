"""AUGUSTUS's signal models as motifs: log-odds against the intergenic chain over the same window.

Every term is a log-odds against uniform bases, so that it is neutral where an N leaves it out.
"""

import numpy as np

from cgp_mpi.core.dna import A, C, G, T, encode
from cgp_mpi.crf.parameters import ACCEPTOR, DONOR, SITE_KINDS, START, STOP, Motifs
from cgp_mpi.model.augustus.species import Bins, Introns, Species, SpliceSite
from cgp_mpi.model.augustus.words import added, log, word_length

FLOORS = {STOP: -4.0, DONOR: -2.0, START: -2.0, ACCEPTOR: -3.0}  # nats
NO_SPLICING = 1e-3  # a floor that splice sites without any terms stay under
GC_DONOR = 0.005  # times as likely as the same site with GT
OTHER_DINUCLEOTIDE = 1e-3  # likewise, where evidence supports it
USUAL_STOP = 1 / 3  # probability of a stop codon that the species does not have

Term = tuple[int, np.ndarray]  # offset of the word's last base; scores by word, or by class and word


def signal_motifs(species: Species, coding_weight: float) -> Motifs:
    signals: list[list[Term]] = [[] for _ in range(SITE_KINDS)]
    floor, trim = np.array([FLOORS[kind] for kind in range(SITE_KINDS)]), np.full(SITE_KINDS, 3)
    signals[STOP], signals[START] = _stop(species), _start(species) + _first_codons(species, coding_weight)
    if introns := species.introns:
        signals[DONOR], signals[ACCEPTOR] = _donor(species, introns.donor), _acceptor(species, introns)
        trim[[DONOR, ACCEPTOR]] = introns.donor.before, introns.acceptor.after
    else:
        floor[[DONOR, ACCEPTOR]] = NO_SPLICING

    merged = [_merge(terms) for terms in signals]
    tables = [table for terms in merged for table in terms.values()]
    sizes, classes = np.array([table.shape[-1] for table in tables]), len(species.gc_centres)
    return Motifs(
        first_term=np.cumsum([0, *map(len, merged)]),
        last_base=np.array([offset for terms in merged for offset in terms]),
        word_length=np.array([word_length(table) for table in tables]),
        table_start=np.cumsum(sizes) - sizes,
        table=np.ascontiguousarray(
            np.hstack([np.broadcast_to(table, (classes, table.shape[-1])) for table in tables], dtype=np.float32)
        ),
        floor=floor,
        content_trim=trim,
    )


def _merge(terms: list[Term]) -> dict[int, np.ndarray]:
    """One table for each offset."""
    merged: dict[int, np.ndarray] = {}
    for offset, table in terms:
        table = table.astype(np.float32)
        merged[offset] = added(merged[offset], table) if offset in merged else table
    return merged


def _background(species: Species, first: int, end: int) -> list[Term]:
    table = -log(4 * species.intergenic)
    return [(offset, table) for offset in range(first, end)]


def _chains(motif: np.ndarray, end: int) -> list[Term]:
    """The terms of a motif whose window ends before offset `end`."""
    return list(enumerate(log(4 * motif).swapaxes(0, 1), end - motif.shape[1]))


def _stop(species: Species) -> list[Term]:
    codons = np.full((4, 4, 4), USUAL_STOP)
    for codon, probability in species.exons.stop_codons.items():
        codons[tuple(encode(codon))] = probability or USUAL_STOP
    return [(-1, log(64 * codons.ravel())), *_background(species, -3, 0)]


def _start(species: Species) -> list[Term]:
    """Bins apply to the whole product, which terms cannot do; a line through their logarithms stands in."""
    exons, width = species.exons, species.exons.start_motif.shape[1]
    slope, intercept = np.array([_line_through(bins) for bins in exons.start_bins]).T[..., None]
    constant = intercept + slope * (log(exons.start_codon) - width * np.log(4)) + (width + 3) * np.log(4)
    motif = [(offset, slope * table) for offset, table in _chains(exons.start_motif, 0)]
    return [*motif, (0, constant.repeat(4, axis=1)), *_background(species, -width, 3)]


def _line_through(bins: Bins | None) -> tuple[float, float]:
    """Slope and intercept of the log of the value, against the log of the probability in the middle of its bin."""
    if not bins or len(np.unique(log(bins.bounds))) < 3:
        return 1.0, 0.0
    middles = (log(bins.bounds[:-1]) + log(bins.bounds[1:])) / 2
    slope, intercept = np.polyfit(middles, log(bins.values[1:-1]), 1)
    return slope, intercept


def _first_codons(species: Species, weight: float) -> list[Term]:
    """What the chain for a gene's first codons adds to the usual one."""
    exons = species.exons
    odds, first = weight * added(log(exons.initial), -log(exons.coding)), 3 + word_length(exons.coding) - 1
    return [(offset, odds[:, offset % 3]) for offset in range(first, first + exons.initial_bases)]


def _splice_word(site: SpliceSite, dinucleotides: dict[int, float]) -> np.ndarray:
    factor = np.full(16, OTHER_DINUCLEOTIDE)
    factor[list(dinucleotides)] = list(dinucleotides.values())
    return (log(site.words * site.words.size)[:, None] + log(16 * factor)[:, None]).ravel()


def _donor(species: Species, donor: SpliceSite) -> list[Term]:
    word = _splice_word(donor, {4 * G + T: 1.0, 4 * G + C: GC_DONOR})
    return [(donor.after + 1, word), *_background(species, -donor.before, donor.after + 2)]


def _acceptor(species: Species, introns: Introns) -> list[Term]:
    site, motif = introns.acceptor, introns.acceptor_motif
    word_start = -2 - site.before
    return [
        (site.after - 1, _splice_word(site, {4 * A + G: 1.0})),
        *_chains(motif, word_start),
        *_background(species, word_start - motif.shape[1], site.after),
    ]
