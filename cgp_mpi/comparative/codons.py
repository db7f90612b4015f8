"""What a change from one codon to another says about selection."""

import numpy as np

from cgp_mpi.core.dna import GeneticCode

TRANSITION_BIAS = 3.0  # neutral rate of a transition over that of a transversion
STOP_ACCEPTANCE = 0.004
TYPICAL_ACCEPTANCE = 0.15  # of amino acids whose BLOSUM62 score is 0
ACCEPTANCE_PER_SCORE = 0.35  # its logarithm rises by this with each point of BLOSUM62

# What `change_table` holds for a pair of codons.
ODDS, SYNONYMOUS, NEUTRAL_SYNONYMOUS, STOPS = range(4)
CODON_TRACKS = 4


def blosum_acceptance() -> np.ndarray:
    from Bio.Align.substitution_matrices import load

    blosum, letters = load("BLOSUM62"), [chr(code) for code in range(ord("A"), ord("Z") + 1)]
    scores = [[blosum[a, b] if a in blosum.alphabet and b in blosum.alphabet else 0 for b in letters] for a in letters]
    return np.minimum(TYPICAL_ACCEPTANCE * np.exp(ACCEPTANCE_PER_SCORE * np.array(scores)), 1.0)


def change_table(acceptance: np.ndarray, code: GeneticCode) -> np.ndarray:
    """float64[64, 64, 2 * CODON_TRACKS]: by the two words, read along the columns and then against them.

    ODDS is the log-likelihood ratio of coding against neutral evolution for this change, given that so
    many of the codon's bases changed. It is thus free of the branch's length and of the local rate.
    SYNONYMOUS counts the changed bases that are silent, and NEUTRAL_SYNONYMOUS how many would be by chance.
    """
    codons, places = np.arange(64), np.array([16, 4, 1])
    bases = codons[:, None] // places % 4
    difference = bases[:, None] ^ bases[None]
    changed = (difference > 0).sum(axis=2)
    neutral = TRANSITION_BIAS ** (difference == 2).sum(axis=2)
    same = code.amino_acids[:, None] == code.amino_acids
    has_stop = (code.is_stop[:, None] | code.is_stop) & ~same
    letter = np.where(code.is_stop, 0, code.amino_acids - ord("A"))
    accepted = np.where(same, 1.0, np.where(has_stop, STOP_ACCEPTANCE, acceptance[letter[:, None], letter]))
    one_step = codons[:, None, None] + (bases[None] - bases[:, None]) * places
    silent = ((code.amino_acids[one_step] == code.amino_acids[:, None, None]) & (difference > 0)).sum(axis=2)
    silent = np.where(same, changed, (silent + silent.T) / 2)

    def neutral_mean(values: np.ndarray) -> np.ndarray:
        weights = neutral[..., None] * (changed[..., None] == np.arange(4))
        means = (weights * values[..., None]).sum(axis=1) / weights.sum(axis=1)
        return np.take_along_axis(means, changed, axis=1)

    along = np.stack([np.log(accepted / neutral_mean(accepted)), silent, neutral_mean(silent), has_stop], axis=2)
    turned = (3 - bases[:, ::-1]) @ places
    return np.concatenate([along, along[turned[:, None], turned]], axis=2)
