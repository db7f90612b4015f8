"""Bases as small integers, and genetic codes.

A genome base is one byte: A, C, G, T are 0 to 3, anything else is UNKNOWN, and MASKED is added for
lower case. A codon is 16 * first + 4 * second + third.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from cgp_mpi.core.errors import InputError

A, C, G, T = range(4)
UNKNOWN = 4
GAP = 5  # only in alignments
MASKED = 8
BASE_BITS = 7  # `code & BASE_BITS` drops the masking
ATG = 16 * A + 4 * T + G

CODE_OF_LETTER = np.full(256, UNKNOWN, np.uint8)
CODE_OF_LETTER[list(b"ACGTU")] = A, C, G, T, T
CODE_OF_LETTER[list(b"acgtu")] = CODE_OF_LETTER[list(b"ACGTU")] + MASKED
CODE_OF_LETTER[ord("-")] = GAP
_LETTER_OF_CODE = b"ACGTN-NNacgtn-nn".ljust(256, b"N")
_COMPLEMENT = bytes(code ^ 3 if code & BASE_BITS < UNKNOWN else code for code in range(256))


def encode(letters: str | bytes) -> np.ndarray:
    return CODE_OF_LETTER[np.frombuffer(letters.encode() if isinstance(letters, str) else letters, np.uint8)]


def decode(codes: np.ndarray) -> str:
    return codes.tobytes().translate(_LETTER_OF_CODE).decode()


def reverse_complement(codes: np.ndarray) -> np.ndarray:
    return np.frombuffer(bytearray(codes[::-1].tobytes()).translate(_COMPLEMENT), np.uint8)


class GeneticCode(NamedTuple):
    """An NCBI translation table, indexed by codon."""

    amino_acids: np.ndarray  # uint8[64], one-letter codes; `*` for a stop
    is_stop: np.ndarray  # bool[64]


@cache
def genetic_code(table: int) -> GeneticCode:
    from Bio.Data.CodonTable import unambiguous_dna_by_id as tables

    if table not in tables:
        raise InputError(f"genetic_code {table} is not an NCBI table; choose from {sorted(tables)}")
    codons = [first + second + third for first in "ACGT" for second in "ACGT" for third in "ACGT"]
    amino_acids = np.array([ord(tables[table].forward_table.get(codon, "*")) for codon in codons], np.uint8)
    if ord("*") not in amino_acids:
        raise InputError(f"genetic_code {table} has no codon that always stops translation, which is not supported")
    return GeneticCode(amino_acids, amino_acids == ord("*"))


def translate(codes: np.ndarray, code: GeneticCode) -> str:
    """The protein of the whole codons in `codes`: `*` for a stop, X for a codon with an unknown base."""
    bases = (codes[: len(codes) // 3 * 3] & BASE_BITS).reshape(-1, 3)
    letters = code.amino_acids[(16 * bases[:, 0] + 4 * bases[:, 1] + bases[:, 2]) & 63]
    letters[(bases[:, 0] | bases[:, 1] | bases[:, 2]) >= UNKNOWN] = ord("X")
    return letters.tobytes().decode()
