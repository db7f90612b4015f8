"""Keeping repeats out of self-training. Unmasked, they would take the model over within a few rounds."""

from functools import partial
from typing import NamedTuple

import numpy as np

from cgp_mpi.core.tasks import RunTasks
from cgp_mpi.crf.exons import exon_lengths
from cgp_mpi.crf.parameters import REPEAT_SCALE
from cgp_mpi.crf.strand import read_strand
from cgp_mpi.training.counting import blank_content
from cgp_mpi.training.examples import Example
from cgp_mpi.training.genes import count_repeats

UNIQUE_QUANTILE = 0.1  # of the first round's genes: one that is surely no repeat
REPEAT_EXCESS = 0.06  # nats per coding base above that gene's odds


class RepeatFilter(NamedTuple):
    table: np.ndarray  # as `WordOdds.repeats`
    limit: float  # nats per coding base

    def apply(self, examples: list[Example], run: RunTasks) -> list[Example]:
        """The examples with their repetitive genes as intergenic sequence."""
        odds = run(partial(_gene_odds, self.table), examples, "")
        return [
            example._replace(genes=[gene for gene, each in zip(example.genes, own, strict=True) if each <= self.limit])
            for example, own in zip(examples, odds, strict=True)
        ]


def find_repeats(examples: list[Example], run: RunTasks) -> RepeatFilter:
    """`examples` are of one genome, lest orthologs look repeated."""
    table = count_repeats(examples, run)
    odds = np.concatenate([[0.0], *run(partial(_gene_odds, table), examples, "")])
    return RepeatFilter(table, float(np.quantile(odds, UNIQUE_QUANTILE)) + REPEAT_EXCESS)


def _gene_odds(table: np.ndarray, example: Example) -> list[float]:
    words = read_strand(example.piece, False, blank_content(np.empty(0))).words
    sums = np.append(0, np.cumsum(table[words % len(table)])) / REPEAT_SCALE
    longest = [gene[0] for gene in example.genes]
    return [np.sum(sums[each["end"]] - sums[each["start"]]) / exon_lengths(each).sum() for each in longest]
