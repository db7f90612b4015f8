"""UTRs from sequence alone: transcript ends, and one intron in the 5' UTR."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from cgp_mpi.core.dna import UNKNOWN
from cgp_mpi.core.genes import Span, Transcript
from cgp_mpi.evidence.flank import FIVE, MARGIN, THREE, Fetch, Flank
from cgp_mpi.evidence.utr_ends import EndModel, Example, length_scores, log_density, sequence_scores, train_end_model

LONGEST_EXON = {FIVE: 1500, THREE: 6000}  # untranslated bases
LONGEST_INTRON = 20_000  # bases
MIN_GENES = 100  # with a UTR on each side
_MAX_GENES = 2000
_MIN_UTR = 5  # bases; annotations without UTRs may still add the stop codon to an exon
_SITE = np.arange(-20, 20)  # the bases around a splice site that score it, outwards
_MIN_INTRON = 40  # bases
_SITES_TRIED = 20  # at each end of an intron
_BLUR = 50  # bases; an end is chosen where most probability lies within so many


class IntronModel(NamedTuple):
    """An intron in a 5' UTR. Its near site is the acceptor, and its far site the donor."""

    sites: np.ndarray  # float32[2, len(_SITE), 5]: log-odds of each base around the near and the far site
    distance: np.ndarray  # float32: log probability of the distance from the CDS, with the log-odds of having an intron
    length: np.ndarray  # float32[LONGEST_INTRON + 1]: log probability


class UtrModel(NamedTuple):
    ends: dict[str, EndModel]  # by side
    intron: IntronModel

    @staticmethod
    def from_arrays(arrays: Mapping[str, np.ndarray]) -> "UtrModel | None":
        if not arrays:
            return None
        ends = {side: EndModel(*(arrays[f"{side}_{name}"] for name in EndModel._fields)) for side in (FIVE, THREE)}
        return UtrModel(ends, IntronModel(*(arrays[f"intron_{name}"] for name in IntronModel._fields)))


def train_utr_model(transcripts: Sequence[Transcript], fetch: Fetch) -> dict[str, np.ndarray]:
    """A model as named arrays, from one transcript of each gene; empty if too few have UTRs."""
    chosen = {side: _with_utr(transcripts, side) for side in (FIVE, THREE)}
    if min(map(len, chosen.values())) < MIN_GENES:
        return {}
    parts: dict[str, EndModel | IntronModel] = {"intron": _train_introns(chosen[FIVE], fetch)}
    for side, pairs in chosen.items():
        outermost = [(flank, max(exons[-1][0], 0), exons[-1][1]) for flank, exons in pairs]
        longest = LONGEST_EXON[side]
        examples = [Example(flank.bases(fetch, near, near + longest), far - near) for flank, near, far in outermost]
        parts[side] = train_end_model(examples)
    return {f"{name}_{field}": array for name, part in parts.items() for field, array in part._asdict().items()}


def _with_utr(transcripts: Sequence[Transcript], side: str) -> list[tuple[Flank, list[Span]]]:
    """Each gene's flank, and the exons of its transcript with the longest CDS as seen from there."""
    by_gene = {}
    for transcript in sorted(transcripts, key=lambda each: each.cds_length):
        flank = Flank.of(transcript, side)
        exons = flank.from_contig(transcript.exons)
        if exons and _MIN_UTR <= exons[-1][1] - max(exons[-1][0], 0) <= LONGEST_EXON[side]:
            by_gene[transcript.contig, transcript.gene or str(flank)] = flank, exons
    pairs = sorted(by_gene.values())
    return pairs[:: len(pairs) // _MAX_GENES + 1]


def _train_introns(pairs: list[tuple[Flank, list[Span]]], fetch: Fetch) -> IntronModel:
    """Splice sites are learned from each transcript's outermost intron, coding or not."""
    counts = np.full((2, len(_SITE), UNKNOWN + 1), 0.01)
    distances, lengths = [], []
    for flank, exons in pairs:
        if len(exons) > 1:
            near, far = exons[-2][1], exons[-1][0]
            for number, site in enumerate((near, far)):
                counts[number, np.arange(len(_SITE)), flank.bases(fetch, site, site)[MARGIN + _SITE]] += 1
            if near >= 0:
                distances.append(near)
                lengths.append(far - near)
    sites = np.log(4 * counts / counts.sum(axis=2, keepdims=True)).astype(np.float32)
    odds = np.log((len(lengths) + 0.01) / (len(pairs) - len(lengths) + 1), dtype=np.float32)
    return IntronModel(sites, log_density(distances, LONGEST_EXON[FIVE]) + odds, log_density(lengths, LONGEST_INTRON))


def end_scores(model: UtrModel, side: str, flank: Flank, fetch: Fetch, near: int, far: int) -> np.ndarray:
    """For an outermost exon from `near`: the score of ending at each distance up to `far`."""
    ends = model.ends[side]
    return sequence_scores(ends, flank.bases(fetch, near, far)) + length_scores(ends, far - near + 1)


def predict_utr(model: UtrModel, side: str, flank: Flank, fetch: Fetch, limit: int) -> list[Span]:
    """The untranslated exons, as distances up to `limit`."""
    intron = _likely_intron(model, flank, fetch, limit) if side == FIVE else None
    near = intron[1] if intron else 0
    scores = end_scores(model, side, flank, fetch, near, min(near + LONGEST_EXON[side], limit))
    mass = np.cumsum(np.pad(np.exp(scores - scores.max()), (_BLUR + 1, _BLUR)))
    low = max(int(np.argmax(mass[2 * _BLUR + 1 :] - mass[: len(scores)])) - _BLUR, bool(intron))
    end = near + low + int(np.argmax(scores[low : low + 2 * _BLUR + 1]))
    return [(0, intron[0]), (near, end)] if intron else [(0, end)]


def _likely_intron(model: UtrModel, flank: Flank, fetch: Fetch, limit: int) -> Span | None:
    """The 5' UTR intron, if one is more probable than all others and none together."""
    longest = LONGEST_EXON[FIVE]
    reach = min(limit, LONGEST_INTRON)
    bases = flank.bases(fetch, 0, reach)
    near, near_scores = _best_sites(model.intron.sites[0], bases, model.intron.distance[:reach])
    far, far_scores = _best_sites(model.intron.sites[1], bases, model.intron.length[:reach])
    ends = np.exp(np.minimum(sequence_scores(model.ends[FIVE], bases), 300))
    by_length = np.exp(length_scores(model.ends[FIVE], longest))
    unspliced, *first_exons = (ends[site : site + longest] @ by_length[: reach + 1 - site] for site in (0, *far))
    lengths = far - near[:, None]
    scores = (near_scores + model.intron.distance[near])[:, None] + far_scores + model.intron.length[lengths]
    odds = np.exp(scores, dtype=float) * first_exons * (lengths >= _MIN_INTRON)
    if not odds.size or 2 * odds.max() <= odds.sum() + unspliced:
        return None
    row, column = np.unravel_index(np.argmax(odds), odds.shape)
    return int(near[row]), int(far[column])


def _best_sites(table: np.ndarray, bases: np.ndarray, prior: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distances and scores of the best sites among those with the two most conserved bases."""
    is_site = np.ones(len(prior), bool)
    for offset in np.argsort(table.max(axis=1))[-2:]:
        is_site &= bases[MARGIN + _SITE[offset] :][: len(prior)] == table[offset].argmax()
    sites = np.flatnonzero(is_site)
    scores = table[np.arange(len(_SITE)), bases[MARGIN + sites[:, None] + _SITE]].sum(axis=1)
    best = np.argsort(-scores - prior[sites], kind="stable")[:_SITES_TRIED]
    return sites[best], scores[best]
