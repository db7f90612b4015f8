"""The transition probabilities of AUGUSTUS's states, reduced to one factor for each kind of exon."""

from typing import NamedTuple

import numpy as np

from cgp_mpi.crf.parameters import INITIAL, INTERNAL, SINGLE, TERMINAL
from cgp_mpi.model.augustus.files import Options, TableFile

# States of the forward strand; lists go by the phase at the exon's 3' end.
STATES = 47
INTERGENIC_STATE, SINGLE_STATE, TERMINAL_STATE = 0, 1, 8
INITIAL_STATES, INTERNAL_STATES = [2, 3, 4], [5, 6, 7]
DONOR_STATES, ACCEPTOR_STATES = [10, 15, 20], [13, 18, 23]


class Transitions(NamedTuple):
    stay: float  # for each intergenic base
    exon: dict[int, float]  # by kind: for entering and leaving it, averaged over phases
    phase: tuple[float, ...] = (1.0, 1.0, 1.0)  # relative to that average


STANDARD = Transitions(0.9999, {SINGLE: 9e-6, INITIAL: 1.37e-5, INTERNAL: 0.3, TERMINAL: 0.1})
# Here the other kinds are single exons that run off the sequence.
INTRONLESS = Transitions(0.99998, dict.fromkeys([SINGLE, INITIAL, INTERNAL, TERMINAL], 1e-5))


def read_transitions(options: Options) -> Transitions:
    """The species' own, if its folder has any."""
    path = options.path.with_name(f"{options.species}_trans_shadow_partial.pbl")
    if not path.is_file():
        return STANDARD
    section = TableFile(path).section("Transition")
    source, target, probability = section.numbers(section.left // 3 * 3).reshape(-1, 3).T
    if max(source.max(initial=0), target.max(initial=0)) >= STATES:
        raise section.refuse(f"should have {STATES} states")
    matrix = np.zeros((STATES, STATES))
    matrix[source.astype(int), target.astype(int)] = probability
    from_intergenic, from_intron = matrix[INTERGENIC_STATE], matrix[ACCEPTOR_STATES].mean(axis=0)
    internal = from_intron[INTERNAL_STATES] * matrix[INTERNAL_STATES, DONOR_STATES]
    if not 0.9 < from_intergenic[INTERGENIC_STATE] <= 1 or not internal.all():
        raise section.refuse("lacks transitions that genes need")
    exon = {
        SINGLE: from_intergenic[SINGLE_STATE] * matrix[SINGLE_STATE, INTERGENIC_STATE],
        INITIAL: np.mean(from_intergenic[INITIAL_STATES] * matrix[INITIAL_STATES, DONOR_STATES]),
        INTERNAL: internal.mean(),
        TERMINAL: from_intron[TERMINAL_STATE] * matrix[TERMINAL_STATE, INTERGENIC_STATE],
    }
    return Transitions(from_intergenic[INTERGENIC_STATE], exon, tuple(internal / internal.mean()))
