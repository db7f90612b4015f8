"""An AUGUSTUS species as a model: a path's probability, divided by that of reading every base as intergenic."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from cgp_mpi import __version__
from cgp_mpi.crf.decoding import Biases
from cgp_mpi.crf.exons import CODING_TERM, MASKED_TERM
from cgp_mpi.crf.parameters import (
    CONTENT_SCALE,
    CONTENT_WORD,
    INITIAL,
    MIN_INTRON,
    SINGLE,
    TERMINAL,
    Content,
    ExonWeights,
    GeneModel,
    IntronWeights,
    Pruning,
)
from cgp_mpi.crf.screen import TYPICAL_EXON
from cgp_mpi.crf.strand import GC_STEP
from cgp_mpi.model.augustus.signals import signal_motifs
from cgp_mpi.model.augustus.species import Introns, Species, read_species
from cgp_mpi.model.augustus.words import log, widened
from cgp_mpi.model.parameters import Model

LARGEST_ODDS = 10.0  # nats for one base
RAREST_LENGTH = 1e-10  # probability
FASTEST_DECAY = 0.9  # per base, of the probability of long exons and introns
SLOWEST_DECAY = 1 - 1e-5
TOO_SHORT = -10.0  # nats for a single exon or an intron that AUGUSTUS rules out, so that evidence can still win
EDGE_INTRON = 0.01 / 0.9  # odds that a sequence starts or ends in an intron of one phase, not between genes

# What the import changes in AUGUSTUS's scores. One set serves all species; it was chosen on the training genes of the
# shipped models. AUGUSTUS gives every species the same gene density, but long introns go with sparse genes.
GENE_BONUS = 1.0  # nats, less 1 for each e-fold of the mean intron length above TYPICAL_INTRON
TYPICAL_INTRON = 1000  # bases
SHORT_INTRON = 100  # bases: stands for the mean of the introns whose lengths are listed
SINGLE_EXON_BONUS = -1.5  # nats
EXON_LENGTH_BONUS = 0.5  # nats for each e-fold above TYPICAL_EXON
INTRON_BASE_BONUS = -1e-4  # nats


class Calibration(NamedTuple):
    coding_weight: float
    exon_bonus: float  # nats


# Counted chains overstate their evidence, since bases are not independent. CRF training allows for some of that.
COUNTED = Calibration(0.6, 0.5)
DISCRIMINATIVE = Calibration(0.8, -0.5)


def import_species(folder: Path, shared: Model) -> Model:
    """`shared` gives what no species folder has: the comparative parameters and the weight of soft-masking."""
    species = read_species(folder)
    calibration = DISCRIMINATIVE if species.discriminative else COUNTED
    genes = GeneModel(
        _content(species),
        signal_motifs(species, calibration.coding_weight),
        _exon_weights(species, calibration, shared.genes.exons.terms[MASKED_TERM]),
        _intron_weights(species.introns, species.transitions.stay) if species.introns else _no_introns(),
        Pruning(),
        None,
    )
    provenance = {
        "method": "imported from AUGUSTUS",
        "program_version": __version__,
        "species": species.name,
        "genetic_code": species.genetic_code,
        "comparative": shared.provenance.get("comparative", {}),
    }
    return Model(genes, Biases(), shared.comparative, {}, provenance)


def _content(species: Species) -> Content:
    background = widened(log(species.intergenic), CONTENT_WORD)
    intron = species.introns.chain if species.introns else species.intergenic
    chains = np.hstack([widened(each, CONTENT_WORD) for each in (species.exons.coding, intron[:, None])])
    odds = np.clip(log(chains) - background[:, None], -LARGEST_ODDS, LARGEST_ODDS)
    return Content(
        (species.gc_centres[1:] + species.gc_centres[:-1]) / 2,
        max(species.gc_window, GC_STEP),
        np.ascontiguousarray(np.rint(CONTENT_SCALE * odds).swapaxes(1, 2), np.int16),
        background.astype(np.float32),
    )


def _exon_weights(species: Species, calibration: Calibration, masked_weight: float) -> ExonWeights:
    exons, transitions, kinds = species.exons, species.transitions, np.arange(4)
    rows = kinds if species.introns else np.full(4, SINGLE)
    length = log(3 * np.maximum(exons.length[rows], RAREST_LENGTH))
    length -= np.arange(length.shape[1]) * np.log(transitions.stay)
    length += log(np.array([[transitions.exon[kind]] for kind in kinds.tolist()]))
    length += calibration.exon_bonus + _shape_bonuses(species.introns, length.shape[1])
    length[SINGLE, : min(exons.shortest_single, length.shape[1] - 1)] += TOO_SHORT
    terms = np.ones(MASKED_TERM + 1)
    terms[CODING_TERM], terms[MASKED_TERM] = calibration.coding_weight, masked_weight
    decay = np.clip(exons.length_decay[rows], FASTEST_DECAY, SLOWEST_DECAY)
    return ExonWeights(terms, np.ascontiguousarray(length), np.log(decay / transitions.stay), np.log(transitions.phase))


def _shape_bonuses(introns: Introns | None, lengths: int) -> np.ndarray:
    """By kind of exon and length."""
    excess = np.mean(np.maximum(1 - introns.short_share, 0) * introns.mean_excess) if introns else 0.0
    gene = GENE_BONUS - np.log((SHORT_INTRON + excess) / TYPICAL_INTRON)
    by_kind = np.zeros((4, 1))
    by_kind[[INITIAL, TERMINAL]], by_kind[SINGLE] = gene / 2, gene + SINGLE_EXON_BONUS
    return by_kind + EXON_LENGTH_BONUS * np.log(np.arange(lengths).clip(1) / TYPICAL_EXON)


def _intron_weights(introns: Introns, stay: float) -> IntronWeights:
    """The table holds what the geometric tail's rate leaves over. GC classes share the mean of their lengths."""
    longer = 1 - np.clip(introns.short_share.mean(), 0.0, 0.9999)
    decay = np.clip(1 - np.mean(1 / np.maximum(introns.mean_excess, 1)), FASTEST_DECAY, SLOWEST_DECAY)
    listed = np.pad(introns.length, (0, max(0, MIN_INTRON - len(introns.length))))
    length = log(np.append((1 - longer) * np.maximum(listed, RAREST_LENGTH), longer * (1 - decay)))
    length -= np.arange(len(length)) * np.log(decay)
    signals = 2 + introns.donor.after + introns.acceptor_motif.shape[1] + introns.acceptor.before + 2
    length[: min(signals + 1, len(listed))] += TOO_SHORT
    per_base = np.array([np.log(decay / stay) + INTRON_BASE_BONUS, 1.0, 0.0, 0.0, 0.0])
    return IntronWeights(length, per_base, np.log(EDGE_INTRON * np.array([1 - decay, longer])))


def _no_introns() -> IntronWeights:
    return IntronWeights(np.full(MIN_INTRON + 1, TOO_SHORT), np.zeros(5), np.zeros(2))
