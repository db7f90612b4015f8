"""A species folder's probabilities, as AUGUSTUS defines them.

A chain is a table over words, of P(last base | those before). Arrays start with an axis of GC classes
where the classes differ.
"""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cgp_mpi.core.dna import ATG
from cgp_mpi.core.errors import InputError
from cgp_mpi.crf.parameters import CONTENT_WORD, INITIAL, INTERNAL, SINGLE, TERMINAL
from cgp_mpi.model.augustus.files import Options, Section, TableFile
from cgp_mpi.model.augustus.transitions import INTRONLESS, Transitions, read_transitions

HIGHEST_ORDER = CONTENT_WORD - 1
WIDEST_MOTIF = 200  # bases
MOST_CLASSES = 20
TRANSLATION_TABLES = (*range(1, 7), *range(9, 17), *range(21, 25))  # AUGUSTUS takes any other for 1
STOP_OPTIONS = {"TAA": "ochreprob", "TAG": "amberprob", "TGA": "opalprob"}
KIND_COLUMNS = np.argsort([SINGLE, INITIAL, INTERNAL, TERMINAL])  # of the length table, by our kinds of exon


class Bins(NamedTuple):
    """A step function that discriminative training puts in place of a probability."""

    bounds: np.ndarray  # float64[bins - 1]
    values: np.ndarray  # float64[bins]


class Exons(NamedTuple):
    coding: np.ndarray  # float64[classes, 3, words]: a chain for each codon position of the last base
    initial: np.ndarray  # likewise, for the first `initial_bases` that have their context after the start codon
    initial_bases: int
    start_motif: np.ndarray  # float64[classes, width, words]: a chain for each base before the start codon
    start_bins: list[Bins | None]  # by class
    start_codon: float  # P(ATG)
    stop_codons: dict[str, float]
    length: np.ndarray  # float64[4, longest + 1], by kind of exon
    length_decay: np.ndarray  # float64[4]: per base beyond
    shortest_single: int  # bases


class SpliceSite(NamedTuple):
    """Probabilities of the bases around the consensus dinucleotide, which itself is left out."""

    before: int  # bases
    after: int
    words: np.ndarray  # float64[4**before, 4**after]


class Introns(NamedTuple):
    donor: SpliceSite
    acceptor: SpliceSite
    acceptor_motif: np.ndarray  # like `start_motif`, before the acceptor's word
    chain: np.ndarray  # float64[classes, words]
    length: np.ndarray  # float64[longest + 1]: given that an intron is no longer
    short_share: np.ndarray  # float64[classes]: of introns that are no longer
    mean_excess: np.ndarray  # float64[classes]: bases, of the others


class Species(NamedTuple):
    name: str
    genetic_code: int
    discriminative: bool  # trained as a CRF, not by counting
    gc_centres: np.ndarray  # float64[classes]
    gc_window: int  # bases
    intergenic: np.ndarray  # float64[classes, words]
    exons: Exons
    introns: Introns | None
    transitions: Transitions


def read_species(folder: Path) -> Species:
    options = Options(folder)
    gene_model = options.values.get("genemodel")
    if gene_model == "bacterium":
        raise InputError(f"{options.path}: this species is a prokaryote, and cgp-mpi finds only eukaryotic genes")
    classes = range(1, options.integer("/Constant/decomp_num_steps", 1, 1, MOST_CLASSES) + 1)
    low = options.number("/Constant/gc_range_min", 0.32, 0, 1)
    high = options.number("/Constant/gc_range_max", 0.73, low, 1)
    exons = _read_exons(options, classes)
    intron_file = None if gene_model == "intronless" else options.tables("/IntronModel/infile")
    introns = _read_introns(intron_file, options, classes) if intron_file else None
    intergenic = _by_class(options.tables("/IGenicModel/infile"), classes, _intergenic_chain)
    if introns and options.is_on("tieIgenicIntron", True) and introns.chain.shape == intergenic.shape:
        intergenic = introns.chain
    table = options.integer("translation_table", 1, 0, 1000)
    return Species(
        options.species,
        table if table in TRANSLATION_TABLES else 1,
        bool(intron_file and intron_file.has("DSSBIN")),
        low + (high - low) * np.array(classes) / (len(classes) + 1),
        options.integer("GCwinsize", 10_000, 1, 10**9),
        intergenic,
        exons,
        introns,
        read_transitions(options) if introns else INTRONLESS,
    )


def _by_class(file: TableFile, classes: range, read: Callable[[TableFile, int], np.ndarray]) -> np.ndarray:
    tables = [read(file, each) for each in classes]
    if len({table.shape for table in tables}) > 1:
        raise InputError(f"{file.path}: its GC classes have tables of different sizes; run etraining again")
    return np.stack(tables)


def _read_exons(options: Options, classes: range) -> Exons:
    file, order = options.tables("/ExonModel/infile"), options.integer("/ExonModel/k", 4, 0, HIGHEST_ORDER)

    def coding_chain(file: TableFile, gc_class: int) -> np.ndarray:
        if file.has("EMISSION", gc_class):
            return _chain(file.section("EMISSION", gc_class), 3)
        return _chain_from_joint(file.section("P_ls", gc_class), order, 3)

    start_codon = 1.0
    if file.has("STARTCODONS"):
        section = file.section("STARTCODONS")
        start_codon = np.nan_to_num(section.listed_words(3, section.count(64)))[0, ATG]
    return Exons(
        _by_class(file, classes, coding_chain),
        _by_class(file, classes, lambda file, each: _chain(file.section("INITEMISSION", each), 3)),
        options.integer("/Constant/init_coding_len", 15, 0, WIDEST_MOTIF),
        _by_class(file, classes, lambda file, each: _motif(file.section("TRANSINIT", each))),
        [_bins(file.section("TRANSINITBIN", each)) if file.has("TRANSINITBIN", each) else None for each in classes],
        start_codon,
        {codon: options.number(f"/Constant/{key}", 0.333, 0, 1) for codon, key in STOP_OPTIONS.items()},
        *_exon_lengths(file.section("LENGTH")),
        options.integer("/Constant/min_coding_len", 102, 0, 10**6),
    )


def _exon_lengths(section: Section) -> tuple[np.ndarray, np.ndarray]:
    longest = section.count()
    if longest < 100:
        raise section.refuse("has too few lengths")
    section.take(2)
    totals, longer = section.numbers(8).reshape(2, 4)
    length = section.numbers(5 * (longest + 1)).reshape(-1, 5)[:, 1:].T / 1000
    return length[KIND_COLUMNS], (1 - length[:, -1] * (totals + 1) / (longer + 1))[KIND_COLUMNS]


def _read_introns(file: TableFile, options: Options, classes: range) -> Introns:
    def splice_site(name: str) -> SpliceSite:
        before, after = (options.integer(f"/Constant/{name.lower()}_{end}", None, 0, 5) for end in ("start", "end"))
        return _splice_site(file, name, before, after)

    lengths = file.section("LENGTH")
    transition = _by_class(file, classes, lambda file, each: file.section("TRANSITION", each).numbers(2))
    return Introns(
        splice_site("DSS"),
        splice_site("ASS"),
        _by_class(file, classes, lambda file, each: _motif(file.section("ASSMOTIF", each))),
        _by_class(file, classes, lambda file, each: _chain(file.section("EMISSION", each), 1)[0]),
        lengths.numbers(lengths.count() + 1) / 1000,
        *transition.T,
    )


def _splice_site(file: TableFile, name: str, before: int, after: int) -> SpliceSite:
    section, size = file.section(name), 4 ** (before + after)
    if section.count(4**8) != size:
        raise section.refuse(f"does not have the {before} + {after} bases that the options give it")
    sites, pseudocount = section.numbers(2)
    listed = section.listed_words(before + after, size if name == "DSS" else section.left // 2)[0] / 1000
    words = np.nan_to_num(listed, nan=pseudocount / max(sites + pseudocount * size, 1))
    if file.has(f"{name}BIN"):
        bins = _bins(file.section(f"{name}BIN"))
        words = bins.values[np.searchsorted(bins.bounds, words, side="right")]
    return SpliceSite(before, after, words.reshape(4**before, 4**after))


def _intergenic_chain(file: TableFile, gc_class: int) -> np.ndarray:
    order = file.section("", gc_class).count(HIGHEST_ORDER)
    if not file.has("EMISSION", gc_class):
        return _chain_from_joint(file.section("P_ls", gc_class), order, 1)[0]
    section = file.section("EMISSION", gc_class)
    section.take(1)
    return section.all_words(order + 1)[0]


def _chain(section: Section, columns: int) -> np.ndarray:
    section.take(1)
    order = section.count(HIGHEST_ORDER)
    section.take(1)
    return section.all_words(order + 1, columns)


def _chain_from_joint(section: Section, order: int, columns: int) -> np.ndarray:
    """From the last of the tables of words of 1, 2, ... bases, each of which follows its number."""
    section.take(1 + sum(1 + 4**length * (columns + 1) for length in range(1, order + 1)))
    joint = section.all_words(order + 1, columns).reshape(columns, -1, 4) + np.finfo(float).tiny
    return (joint / joint.sum(axis=2, keepdims=True)).reshape(columns, -1)


def _motif(section: Section) -> np.ndarray:
    width, words = section.count(WIDEST_MOTIF), 4 ** (section.count(HIGHEST_ORDER) + 1)
    return section.numbers(width * (words + 1)).reshape(width, words + 1)[:, 1:]


def _bins(section: Section) -> Bins:
    numbers = section.numbers(2 * max(section.count(), 1) - 1)
    return Bins(numbers[1::2], numbers[::2])
