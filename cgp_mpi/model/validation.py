"""Checking that a model's arrays fit together, since kernels index them unchecked."""

import numpy as np

from cgp_mpi.comparative.features import TUPLE_FEATURES
from cgp_mpi.crf.exon_features import EXON_FEATURES
from cgp_mpi.crf.network import Network
from cgp_mpi.crf.parameters import CONTENT_WORD, MIN_INTRON, REPEAT_WORD, SITE_KINDS, ZONE_WORD, IntronWeights, Motifs
from cgp_mpi.crf.site_features import SITE_FEATURES
from cgp_mpi.crf.strand import GC_STEP, KNOWN_SHIFT
from cgp_mpi.model.parameters import Model


def check_model(model: Model) -> None:
    """Raise ValueError at the first thing that is wrong."""
    content, motifs, exons, introns, _, refinement = model.genes
    classes = content.gc_bounds.size + 1
    _expect("content.gc_bounds", content.gc_bounds, np.float64, classes - 1)
    _expect("content.table", content.table, np.int16, classes, 4**CONTENT_WORD, 4)
    _expect("content.background", content.background, np.float32, classes, 4**CONTENT_WORD)
    _expect("exons.terms", exons.terms, np.float64, SITE_KINDS + 2)
    _expect("exons.length", exons.length, np.float64, 4, max(exons.length.size // 4, MIN_INTRON))
    _expect("exons.length_slope", exons.length_slope, np.float64, 4)
    _expect("exons.phase", exons.phase, np.float64, 3)
    _expect("comparative.acceptance", model.comparative.acceptance, np.float64, 26, 26)
    _check_network(model.comparative.network, TUPLE_FEATURES)
    _check_motifs(motifs, classes)
    _check_introns(introns)
    if content.gc_window < GC_STEP or classes > 255 or min(model.comparative.coupling[:2]) <= 0:
        raise ValueError("a GC window, class count or rate is out of range")
    if refinement:
        _expect("zones", refinement.odds.zones, np.float32, SITE_KINDS, 2, 4**ZONE_WORD)
        _expect("repeats", refinement.odds.repeats, np.int8, 4**REPEAT_WORD)
        _check_introns(refinement.introns)
        widths = [*[SITE_FEATURES] * SITE_KINDS, EXON_FEATURES]
        for network, features in zip([*refinement.sites, refinement.exons], widths, strict=True):
            _check_network(network, features)


def _expect(name: str, array: np.ndarray, dtype: type, *shape: int) -> None:
    if array.dtype != dtype or array.shape != shape or not np.isfinite(array).all():
        raise ValueError(f"{name} should be finite {np.dtype(dtype)} of shape {shape}")


def _check_network(network: Network, features: int) -> None:
    units = network.output.size
    for array, shape in zip(network, [(features, units), (units,), (units,), (features,), (1,)], strict=True):
        _expect("a network's weights", array, np.float32, *shape)


def _check_introns(introns: IntronWeights) -> None:
    for array, size in zip(introns, [max(introns.length.size, MIN_INTRON + 1), 5, 2], strict=True):
        _expect("intron weights", array, np.float64, size)


def _check_motifs(motifs: Motifs, classes: int) -> None:
    terms, entries = motifs.last_base.size, motifs.table.size // classes
    _expect("motifs.first_term", motifs.first_term, np.int64, SITE_KINDS + 1)
    for array in (motifs.last_base, motifs.word_length, motifs.table_start):
        _expect("motif terms", array, np.int64, terms)
    _expect("motifs.table", motifs.table, np.float32, classes, entries)
    _expect("motifs.floor", motifs.floor, np.float64, SITE_KINDS)
    _expect("motifs.content_trim", motifs.content_trim, np.int64, SITE_KINDS)
    counts = np.concatenate([motifs.first_term, motifs.word_length, motifs.table_start, motifs.content_trim])
    too_long = np.any(motifs.word_length > KNOWN_SHIFT // 2) or np.any(
        motifs.table_start + 4**motifs.word_length > entries
    )
    if counts.min() < 0 or motifs.first_term.max() > terms or too_long:
        raise ValueError("a motif term lies outside its table")
