"""The CRF spelled out on strings: every exon, every gene structure and its score, by brute force."""

import re
from functools import cache
from itertools import chain, product
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np
from Bio.Data.CodonTable import unambiguous_dna_by_id

from cgp_mpi.core.dna import encode, genetic_code
from cgp_mpi.crf.candidates import score_exons
from cgp_mpi.crf.exons import EXON
from cgp_mpi.crf.graph import SUPPORTED_INTRON
from cgp_mpi.crf.parameters import (
    ACCEPTOR,
    CONTENT_SCALE,
    CONTENT_WORD,
    DONOR,
    MIN_EXON,
    MIN_INTRON,
    START,
    STOP,
    Content,
    ExonWeights,
    GeneModel,
    IntronWeights,
    Motifs,
    Pruning,
)
from cgp_mpi.crf.strand import MIN_GAP, make_piece, read_strands

LONGEST_EDGE = MIN_INTRON + 10  # longer introns run along lanes
TABLES = [1, 6, 4, 1, 22, 14]  # genetic codes
PIECES = ["ATG", "TAA", "TAG", "TGA", "TGT", "TAGT", "TGGT", "GC", "AGAA", "AGA", "AGG", "AG", "GT", "C", "c", "t"]


class Exon(NamedTuple):
    start: int
    end: int
    reverse: bool
    has_start: bool
    has_stop: bool
    phase: int

    @property
    def spliced_left(self):
        return not (self.has_stop if self.reverse else self.has_start)

    @property
    def spliced_right(self):
        return not (self.has_start if self.reverse else self.has_stop)


def as_array(exons):
    array = np.zeros(len(exons), EXON)
    for number, name in enumerate(Exon._fields):
        array[name] = [exon[number] for exon in exons]
    return array


def as_exons(array):
    return [Exon(*row) for row in array[list(Exon._fields)].tolist()]


def turned(text):
    return text[::-1].translate(str.maketrans("ACGTacgt", "TGCAtgca"))


def random_text(random, length, gap=False):
    """Sequence dense in signals of both strands, and in splice sites that could split a stop codon."""
    text = ""
    while len(text) < length:
        piece = random.choice(PIECES)
        text += turned(piece) if random.random() < 0.5 else piece
    if not gap:
        return text
    cut, lone = random.integers(5, length - 5, 2)
    text = text[:lone] + "N" + text[lone + 1 :]
    return text[:cut] + "N" * MIN_GAP + text[cut:]


def random_model(random):
    """Small random scores, so that many structures are likely. Pruning is off."""
    word_length = random.integers(1, 4, 8)
    table_start = np.cumsum(4**word_length) - 4**word_length
    motifs = Motifs(
        first_term=np.arange(0, 9, 2),
        last_base=random.integers(-6, 6, 8),
        word_length=word_length,
        table_start=table_start,
        table=random.normal(0, 0.7, (2, (4**word_length).sum())).astype(np.float32),
        floor=np.full(4, -1.5),
        content_trim=random.integers(0, 4, 4),
    )
    table = random.normal(0, 0.2 * CONTENT_SCALE, (2, 4**CONTENT_WORD, 4)).astype(np.int16)
    content = Content(np.array([0.39]), 10_000, table, np.zeros((2, 4**CONTENT_WORD), np.float32))
    exons = ExonWeights(
        random.uniform(0.2, 1, 6), random.normal(0, 1, (4, 25)), random.normal(0, 0.05, 4), random.normal(0, 0.5, 3)
    )
    introns = IntronWeights(random.normal(1, 1, LONGEST_EDGE + 1), random.normal(0, 0.05, 5), random.normal(-1, 1, 2))
    return GeneModel(content, motifs, exons, introns, Pruning(1e6, 0.0), None)


class NaiveCrf:
    """`supported` maps (start, end, reverse) of introns to their bonus."""

    def __init__(self, text, model, table=1, supported=None):
        self.text, self.model, self.supported = text, model, supported or {}
        self.strands = text.upper(), turned(text).upper()
        self.stops = set(unambiguous_dna_by_id[table].stop_codons)
        gapped = re.sub(f"^N+|N{{{MIN_GAP},}}|N+$", lambda run: " " * len(run[0]), text)
        self.stretches = [match.span() for match in re.finditer(r"\S+", gapped)]

    def exons(self, floors=True):
        """Every exon between regular sites; with `floors`, only between those that score enough."""
        found = []
        for low, high in self.stretches:
            for start, end in product(range(low, high), range(low, high + 1)):
                for reverse, has_start, has_stop in product([False, True], repeat=3) if end - start >= MIN_EXON else []:
                    exon = Exon(start, end, reverse, has_start, has_stop, 0)
                    if all(self.is_site(exon, *site, floors) for site in self.sites(exon)):
                        found += filter(self.is_open, (exon._replace(phase=phase) for phase in range(3)))
        return found

    def on_strand(self, start, end, reverse):
        return (len(self.text) - end, len(self.text) - start) if reverse else (start, end)

    def stretch(self, start):
        return next((low, high) for low, high in self.stretches if low <= start < high)

    def sites(self, exon):
        five, three = self.on_strand(*exon[:3])
        return (START if exon.has_start else ACCEPTOR, five), (STOP if exon.has_stop else DONOR, three)

    def is_edge(self, exon, kind, position):
        low, high = self.on_strand(*self.stretch(exon.start), exon.reverse)
        return (kind, position) in ((ACCEPTOR, low), (DONOR, high))

    def is_site(self, exon, kind, position, floors=False):
        before, after = self.strands[exon.reverse][:position], self.strands[exon.reverse][position:]
        if kind == STOP:
            return before[-3:] in self.stops
        regular = {START: after[:3] == "ATG", DONOR: after[:2] in ("GT", "GC"), ACCEPTOR: before[-2:] == "AG"}[kind]
        return self.is_edge(exon, kind, position) or (
            regular and (not floors or self.motif(exon, kind, position) >= self.model.motifs.floor[kind])
        )

    def bases(self, exon):
        return self.strands[exon.reverse][slice(*self.on_strand(*exon[:3]))]

    def is_open(self, exon):
        bases = "-" * exon.phase + self.bases(exon)
        if (exon.has_start and exon.phase) or (exon.has_stop and len(bases) % 3):
            return False
        codons = re.findall("...", bases)
        return not self.stops.intersection(codons[:-1] if exon.has_stop else codons)

    def word(self, reverse, last, length):
        letters = self.strands[reverse][last + 1 - length : last + 1] if last + 1 >= length else "N"
        return None if "N" in letters else int(letters.translate(str.maketrans("ACGT", "0123")), 4)

    def gc_class(self, start):
        bases = self.strands[0][slice(*self.stretch(start))]
        return int((bases.count("G") + bases.count("C")) / len(bases) >= self.model.content.gc_bounds[0])

    def motif(self, exon, kind, position):
        motifs, score = self.model.motifs, 0.0
        if self.is_edge(exon, kind, position):
            return motifs.floor[kind]
        for term in range(*motifs.first_term[kind : kind + 2]):
            last = position + motifs.last_base[term]
            word = self.word(exon.reverse, last, motifs.word_length[term]) if last < len(self.text) else None
            if word is not None:
                score += float(motifs.table[self.gc_class(exon.start), motifs.table_start[term] + word])
        return score

    def log_odds(self, reverse, position, rank, column):
        word = self.word(reverse, position, CONTENT_WORD)
        return 0.0 if word is None else int(self.model.content.table[rank, word, column]) / CONTENT_SCALE

    def exon_score(self, exon):
        weights, motifs, length = self.model.exons, self.model.motifs, exon.end - exon.start
        (five_kind, five), (three_kind, three) = sites = self.sites(exon)
        score = sum(weights.terms[kind] * max(self.motif(exon, kind, at), motifs.floor[kind]) for kind, at in sites)
        first, last = five + motifs.content_trim[five_kind], three - motifs.content_trim[three_kind]
        rank = self.gc_class(exon.start)
        coding = sum(
            self.log_odds(exon.reverse, at, rank, (at - five + exon.phase) % 3)
            for at in range(min(first, last), max(first, last))
        )
        score += weights.terms[4] * coding * np.sign(last - first)  # trims that overlap count against the exon
        score += weights.terms[5] * sum(map(str.islower, self.text[exon.start : exon.end]))
        kind, tabled = 2 * exon.has_start + exon.has_stop, min(length, weights.length.shape[1] - 1)
        score += weights.length[kind, tabled] + weights.length_slope[kind] * (length - tabled)
        return score + (0 if exon.has_stop else weights.phase[(exon.phase + length) % 3])

    def intron_bases(self, start, end, reverse):
        text, score = self.strands[reverse], 0.0
        for at in range(*self.on_strand(start, end, reverse)):
            odds, base = self.log_odds(reverse, at, self.gc_class(start), 3), text[at]
            features = [1, odds, (base in "GC") - 0.5, text[at - 1 : at + 1] == "CG", (base == "T") - (base == "A")]
            score += self.model.introns.per_base @ features
        return score

    def spliced_codon(self, left, right):
        """The codon that an intron splits, or None if the exons' frames disagree."""
        first, second = (right, left) if left.reverse else (left, right)
        if (first.phase + first.end - first.start) % 3 != second.phase:
            return None
        return self.bases(first)[-second.phase :] + self.bases(second)[: 3 - second.phase] if second.phase else ""

    def is_regular(self, exon, right):
        return self.is_site(exon, *self.sites(exon)[right != exon.reverse])

    def intron_scores(self, left, right):
        """One score for each way to join two exons. A long supported intron can also be taken as a plain one."""
        length, lengths = right.start - left.end, self.model.introns.length
        if (
            left.reverse != right.reverse
            or length < MIN_INTRON
            or self.stretch(left.start) != self.stretch(right.start)
        ):
            return []
        if self.spliced_codon(left, right) in (None, *self.stops):
            return []
        score = lengths[min(length, len(lengths) - 1)] + self.intron_bases(left.end, right.start, left.reverse)
        plain = [score] if self.is_regular(left, True) and self.is_regular(right, False) else []
        bonus = self.supported.get((left.end, right.start, left.reverse))
        return plain if bonus is None else [score + bonus, *(plain if length >= len(lengths) - 1 else [])]

    def outer_scores(self, exon, right):
        """For ending a gene on one side of an exon: the gene's extent there and the score, if it can end."""
        inner, border = exon[right], self.stretch(exon.start)[right]
        if not (exon.spliced_right if right else exon.spliced_left):
            return [(inner, 0.0)]
        score = self.model.introns.open_end[int(right != exon.reverse)]
        score += self.intron_bases(*sorted([inner, border]), exon.reverse)
        return [(border, score)] if self.is_regular(exon, right) else []

    def genes(self, exons):
        """Extent, exons and score of every gene."""
        own = {exon: self.exon_score(exon) for exon in exons}
        closings = {exon: self.outer_scores(exon, True) for exon in exons}
        joins = {
            left: [(right, score) for right in exons if right.spliced_left for score in self.intron_scores(left, right)]
            for left in exons
            if left.spliced_right
        }

        def extend(start, gene, score):
            score += own[gene[-1]]
            yield from ((start, end, gene, score + closing) for end, closing in closings[gene[-1]])
            for right, intron in joins.get(gene[-1], []):
                yield from extend(start, (*gene, right), score + intron)

        openings = [(start, (exon,), score) for exon in exons for start, score in self.outer_scores(exon, False)]
        return [gene for opening in openings for gene in extend(*opening)]

    def structures(self, exons):
        """Every set of genes that do not overlap, and the scores."""
        found = [(0, (), 0.0)]
        for start, end, gene, score in sorted(self.genes(exons)):
            found += [(end, (*genes, gene), total + score) for reach, genes, total in found if reach <= start]
        return [genes for _, genes, _ in found], np.array([score for *_, score in found])


def probabilities(scores, temperature=1.0):
    weights = np.exp((scores - scores.max()) / temperature)
    return weights / weights.sum()


def make_case(naive, exons, table=1):
    """The real graph of some exons, beside their naive structures."""
    model, code, piece = naive.model, genetic_code(table), make_piece(encode(naive.text), 0)
    exons = sorted(exons)
    scored = score_exons(piece, read_strands(piece, model.content), model, code, as_array(exons))
    supported = np.array([(*place, bonus) for place, bonus in naive.supported.items()], SUPPORTED_INTRON)
    graph = scored.graph(model.introns, code, supported)
    structures, scores = naive.structures(exons)
    paths = [tuple(chain(*genes)) for genes in structures]
    items = scored.items(graph, model.introns)
    return SimpleNamespace(
        naive=naive, exons=exons, scored=scored, graph=graph, items=items, genes=structures, paths=paths, scores=scores
    )


@cache
def random_case(seed):
    """Forty of the exons of a random sequence. Odd seeds add exons with irregular ends, and supported introns."""
    random, table = np.random.default_rng(seed), TABLES[seed % len(TABLES)]
    naive = NaiveCrf(random_text(random, 100, gap=seed % 4 >= 2), random_model(random), table)
    every = naive.exons(floors=False)
    exons = {every[number] for number in random.permutation(len(every))[:40]}
    if seed % 2:
        shorter = [exon._replace(end=exon.end - 3) for exon in sorted(exons) if exon.spliced_right]
        shorter += [exon._replace(start=exon.start + 3) for exon in sorted(exons) if exon.spliced_left]
        exons |= {exon for exon in shorter[::4] if exon.end - exon.start >= MIN_EXON}
        for left, right in product(sorted(exons), repeat=2):
            if left.end < right.start and random.random() < 0.2:
                naive.supported[left.end, right.start, left.reverse] = random.normal(1, 1)
    return make_case(naive, exons, table)
