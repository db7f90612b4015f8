"""Exon and intron length scores, and the rates of each step of a gene, as a generative model has them."""

from typing import NamedTuple

import numpy as np

from cgp_mpi.core.tasks import RunTasks
from cgp_mpi.crf.exons import EXON, exon_kinds, exon_lengths
from cgp_mpi.crf.parameters import INITIAL, INTERNAL, MIN_INTRON, SINGLE, TERMINAL, ExonWeights, IntronWeights
from cgp_mpi.training.examples import Example, intron_lengths

LONGEST_EXON = 3000  # bases with a score of their own
EXPLICIT_SHARE = 0.9  # of introns, that get a length score of their own
EXPLICIT_RANGE = (300, 8000)  # bases
# In bases. A third of the vague genes have one exon, and the others three.
VAGUE_EXONS, VAGUE_SINGLE_EXONS, VAGUE_INTRONS, VAGUE_INTERGENIC = (30, 2000), (300, 4000), (30, 600), 1500
CODING_WEIGHT = 0.4  # Markov chains overstate what they know
MASKED_BASE = -0.04  # nats


class _Sample(NamedTuple):
    lengths: np.ndarray
    longest: int
    usual: float


def estimate_lengths(examples: list[Example], doubt: float, run: RunTasks) -> tuple[ExonWeights, IntronWeights]:
    """For each gene of the examples, `doubt` genes of a vague compact genome are counted too.

    That lets self-training find gene shapes which another species' model missed.
    """
    transcripts = [gene[0] for example in examples for gene in example.genes]
    exons, vague = np.concatenate([np.empty(0, EXON), *transcripts], dtype=EXON), int(doubt * len(transcripts) / 3)
    kinds = np.append(exon_kinds(exons), np.repeat([INTERNAL, TERMINAL, INITIAL, SINGLE], [2 * vague] * 3 + [vague]))
    spliced = np.tile(np.geomspace(*VAGUE_EXONS, 2 * vague), 3)
    lengths = np.concatenate([exon_lengths(exons), spliced, np.geomspace(*VAGUE_SINGLE_EXONS, vague)])
    introns = np.append(intron_lengths(examples), np.geomspace(*VAGUE_INTRONS, 4 * vague))
    sequence = sum(int(np.diff(each.piece.stretches).sum()) - each.unknown.bases for each in examples)
    intergenic = max(sequence - sum(each.extents.bases for each in examples), 300 * len(transcripts), 1000)
    intergenic += 3 * vague * VAGUE_INTERGENIC

    seen = np.bincount(kinds, minlength=4) + 1.0
    entry = np.empty(4)
    entry[[SINGLE, INITIAL]] = seen[[SINGLE, INITIAL]] / (2 * intergenic)
    entry[[INTERNAL, TERMINAL]] = seen[[INTERNAL, TERMINAL]] / seen[[INTERNAL, TERMINAL]].sum()
    entry[[SINGLE, TERMINAL]] *= 3  # given the frame, a third of all lengths can end at a stop
    longest = int(np.clip(np.quantile(introns, EXPLICIT_SHARE) if len(introns) else 0, *EXPLICIT_RANGE))
    samples = [_Sample(lengths[kinds == kind], LONGEST_EXON, 300) for kind in range(4)]
    *length, intron_length = run(_log_density, [*samples, _Sample(introns, longest, 100)])
    terms = np.array([1, 1, 1, 1, CODING_WEIGHT, MASKED_BASE])
    exon_weights = ExonWeights(terms, np.array(length) + np.log(entry)[:, None], np.full(4, -1 / 2000), np.zeros(3))

    excess = np.append(introns[introns > longest] - longest, longest)
    rate = -1 / np.minimum(excess, np.quantile(excess, 0.98)).mean()
    table = intron_length - rate * np.arange(longest + 1)
    open_end = np.array([np.log((introns.sum() + 100) / (6 * intergenic)), 0.0])
    return exon_weights, IntronWeights(table, np.array([rate, 0, 0, 0, 0]), open_end)


def length_basis(lengths: np.ndarray, longest: int, knots: int, shortest: int = MIN_INTRON) -> np.ndarray:
    """Hat functions, evenly spaced in log length, whose weights bend a table of length scores."""
    place = np.interp(np.log(np.maximum(lengths, 1)), np.log([shortest, longest]), [0, knots - 1])
    return np.maximum(0, 1 - np.abs(place[:, None] - np.arange(knots)))


def _log_density(sample: _Sample) -> np.ndarray:
    """Log P(length) up to `longest`: Gaussian kernels in log length, wide where samples are few.

    One very wide kernel at the `usual` length keeps every length possible.
    """
    lengths, longest, usual = sample
    logs = np.sort(np.log(lengths))
    logs = logs[:: len(logs) // 5000 + 1]
    rank, neighbours = np.arange(len(logs)), int(np.sqrt(len(logs))) + 1
    spread = logs[np.minimum(rank + neighbours, len(logs) - 1)] - logs[np.maximum(rank - neighbours, 0)]
    width = np.append(np.clip(spread / 2, (len(logs) + 1) ** -0.35, 0.6), 1.5)
    grid = np.linspace(0, np.log(longest), 500)
    kernels = np.exp(-0.5 * ((grid[:, None] - np.append(logs, np.log(usual))) / width) ** 2) / width
    at = np.log(np.maximum(np.arange(longest + 1), 1))
    return np.interp(at, grid, np.log(kernels.mean(axis=1) / np.sqrt(2 * np.pi))) - at
