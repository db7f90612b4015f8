"""Coding sequence at one byte per codon: 25 * first + 5 * second + third, with A, C, G, T, N as 0 to 4.

Bytes follow the reading frame, so translation is one table look-up. An incomplete codon at either
end of a partial CDS is filled up with N.
"""

import numpy as np

from cgp_mpi.core.dna import BASE_BITS, UNKNOWN, GeneticCode, decode

_BASES_OF_CODON = np.indices((5, 5, 5), np.uint8).reshape(3, -1).T
LETTERS_OF_CODON = np.frombuffer(decode(_BASES_OF_CODON).encode().ljust(3 * 256, b"N"), "S3")


def leading_filler(phase: np.ndarray) -> np.ndarray:
    """How many N precede a CDS that has `phase` bases before its first whole codon."""
    return -phase % 3


def pack_codons(bases: np.ndarray) -> np.ndarray:
    triplets = np.minimum(bases & BASE_BITS, UNKNOWN).reshape(-1, 3)
    return 25 * triplets[:, 0] + 5 * triplets[:, 1] + triplets[:, 2]


def amino_acid_table(code: GeneticCode) -> np.ndarray:
    """The letter for each of the 125 codon bytes; X with an N, unless every base there gives the same letter."""
    letters = np.full((5, 5, 5), ord("X"), np.uint8)
    letters[:UNKNOWN, :UNKNOWN, :UNKNOWN] = code.amino_acids.reshape(4, 4, 4)
    for position in range(3):
        by_base = np.moveaxis(letters, position, 0)
        by_base[UNKNOWN] = np.where((by_base[:UNKNOWN] == by_base[0]).all(axis=0), by_base[0], ord("X"))
    return letters.ravel()
