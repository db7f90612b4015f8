"""Word counts in and around known genes."""

from typing import NamedTuple

import numpy as np

from cgp_mpi.crf.candidates import site_keys
from cgp_mpi.crf.exons import exon_lengths
from cgp_mpi.crf.parameters import CONTENT_WORD, REPEAT_WORD, SITE_KINDS, Content
from cgp_mpi.crf.site_features import ZONES
from cgp_mpi.crf.strand import GC, INTRON, KNOWN_SHIFT, Strand, on_strand, read_strand, read_strands
from cgp_mpi.training.examples import Example

GC_WINDOW = 4000  # bases
INTERGENIC, UNLABELLED = 4, 5  # labels of bases, after the three codon positions and INTRON
SPLICE_SIGNAL = (8, 20)  # bases at an intron's 5' and 3' end that belong to its sites, not to its content
SITE_REACH = int(np.abs(ZONES).max())  # bases either side of a site that are kept


class Counts(NamedTuple):
    content: np.ndarray  # int32[classes, 4096, 6], by the label of the word's last base
    sites: tuple[np.ndarray, ...]  # by kind, uint32[sites, 2 * SITE_REACH]: `Strand.words` around each true site


def blank_content(gc_bounds: np.ndarray) -> Content:
    shape = len(gc_bounds) + 1, 4**CONTENT_WORD
    return Content(gc_bounds, GC_WINDOW, np.zeros((*shape, 4), np.int16), np.zeros(shape, np.float32))


def gc_around_exons(example: Example) -> np.ndarray:
    strand, exons = read_strand(example.piece, False, blank_content(np.empty(0))), example.exons
    middle = on_strand(strand, (exons["start"] + exons["end"]) // 2)
    low, high = np.maximum(middle - GC_WINDOW // 2, 0), np.minimum(middle + GC_WINDOW // 2, len(strand.words))
    known = np.concatenate([[0], np.cumsum(strand.words >> KNOWN_SHIFT > 0)])
    return (strand.counts[high, GC] - strand.counts[low, GC]) / (known[high] - known[low])


def count_words(gc_bounds: np.ndarray, example: Example) -> Counts:
    strands = read_strands(example.piece, blank_content(gc_bounds))
    shape = (len(gc_bounds) + 1, 4**CONTENT_WORD, UNLABELLED + 1)
    cells = []
    for strand in strands:
        words = strand.gc_class.astype(np.uint32) * shape[1] + (strand.words & (shape[1] - 1))
        cells.append((words * shape[2] + _label_bases(example, strand))[strand.words >> KNOWN_SHIFT >= CONTENT_WORD])
    content = np.bincount(np.concatenate(cells), minlength=int(np.prod(shape))).reshape(shape)
    return Counts(content.astype(np.int32), _site_windows(example, strands))


def count_long_words(examples: list[Example]) -> np.ndarray:
    """Counts of REPEAT_WORD bases on one strand, whatever they lie in, so that no label leaks through them."""
    counts = np.zeros(4**REPEAT_WORD, np.int32)
    for example in examples:
        words = read_strand(example.piece, False, blank_content(np.empty(0))).words
        np.add.at(counts, _last_bases(words, REPEAT_WORD), np.int32(1))
    return counts


def tally_words(words: np.ndarray, length: int) -> np.ndarray:
    return np.bincount(_last_bases(words, length), minlength=4**length).astype(float)


def add_counts(parts: list[Counts]) -> Counts:
    sites = tuple(np.concatenate([part.sites[kind] for part in parts]) for kind in range(SITE_KINDS))
    return Counts(sum((part.content for part in parts[1:]), parts[0].content), sites)


def _last_bases(words: np.ndarray, length: int) -> np.ndarray:
    """Of the words in which that many are known."""
    return words[words >> KNOWN_SHIFT >= length] & (4**length - 1)


def _label_bases(example: Example, strand: Strand) -> np.ndarray:
    """The opposite strand of an intron counts as intergenic; that of an exon is left out."""
    labels = np.full(len(strand.words), INTERGENIC, np.uint8)

    def between(start: int, end: int) -> slice:
        low, high = sorted(on_strand(strand, np.array([start, end])).tolist())
        return slice(max(low, 0), max(high, 0))

    for start, end in zip(*example.unknown, strict=True):
        labels[between(start, end)] = UNLABELLED
    for longest in (gene[0] for gene in example.genes if gene[0]["reverse"][0] == strand.reverse):
        for start, end in zip(longest["end"][:-1], longest["start"][1:], strict=True):
            intron = labels[between(start, end)]
            intron[:] = UNLABELLED
            intron[SPLICE_SIGNAL[0] : -SPLICE_SIGNAL[1]] = INTRON
    exons = example.exons
    for exon in exons:
        labels[between(exon["start"], exon["end"])] = UNLABELLED
    mine = exons[(exons["reverse"] == strand.reverse) & (exon_lengths(exons) > 2 * CONTENT_WORD)]
    for exon in mine:
        coding = labels[between(exon["start"], exon["end"])][CONTENT_WORD:-3]
        coding[:] = (np.arange(len(coding)) + CONTENT_WORD + int(exon["phase"])) % 3
    return labels


def _site_windows(example: Example, strands: tuple[Strand, Strand]) -> tuple[np.ndarray, ...]:
    keys = np.unique(np.concatenate(site_keys(example.exons)))
    keys = keys[~np.isin(keys // (2 * SITE_KINDS), example.piece.stretches)]
    windows = np.zeros((len(keys), 2 * SITE_REACH), np.uint32)
    for strand in strands:
        mine = keys // SITE_KINDS % 2 == strand.reverse
        positions = on_strand(strand, keys[mine] // (2 * SITE_KINDS))
        windows[mine] = np.pad(strand.words, SITE_REACH)[positions[:, None] + np.arange(2 * SITE_REACH)]
    return tuple(windows[keys % SITE_KINDS == kind] for kind in range(SITE_KINDS))
