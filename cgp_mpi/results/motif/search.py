"""From a pattern as the user typed it to a table of matches with protein and genome coordinates."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from cgp_mpi.core.errors import InputError
from cgp_mpi.core.intervals import first_rows
from cgp_mpi.results.columns import texts_of
from cgp_mpi.results.gene_set import GeneSet
from cgp_mpi.results.motif.prosite import Prosite, parse_prosite
from cgp_mpi.results.motif.scan import Matches, scan

Motif = Prosite | re.Pattern[bytes]

HEADER = "genome", "gene", "transcript", "first_residue", "last_residue", "match", "contig", "strand", "positions"

_ONLY_IN_REGEX = re.compile(r"[\^$\\|+?]|\.\s*\S|\{\d|\([A-Za-z\[]|\[[A-Za-z]*-[A-Za-z-]+\]")
_DASH_OUTSIDE_BRACKETS = re.compile(r"-(?![^\[\]]*\])")


def parse_motif(pattern: str, regex: bool = False) -> Motif:
    """A PROSITE pattern, unless it has syntax that only regular expressions have, and no dashes between elements."""
    if not pattern.strip():
        raise InputError("the pattern is empty; give one such as 'N-{P}-[ST]-{P}'")
    if not regex and (_DASH_OUTSIDE_BRACKETS.search(pattern) or not _ONLY_IN_REGEX.search(pattern)):
        return parse_prosite(pattern)
    try:
        return re.compile(pattern.encode("ascii"), re.IGNORECASE)
    except (re.error, ValueError, OverflowError, RecursionError) as error:
        raise InputError(f"malformed regular expression {pattern!r}: {error}") from error


def find_matches(motif: Motif, proteins: list[bytes]) -> Matches:
    if isinstance(motif, Prosite):
        return scan(motif, proteins)
    found = [(index, *match.span()) for index, protein in enumerate(proteins) for match in motif.finditer(protein)]
    table = np.array(found, np.int64).reshape(-1, 3)
    return Matches(*table[table[:, 1] < table[:, 2]].T)


def match_rows(gene_set: GeneSet, proteins: list[bytes], matches: Matches) -> Iterator[tuple[Any, ...]]:
    """Rows under HEADER, counted from 1."""
    transcripts, rows = gene_set.transcripts, matches.protein
    return zip(
        [gene_set.genome] * len(rows),
        texts_of(gene_set.genes["id"][transcripts["gene"][rows]]),
        texts_of(transcripts["id"][rows]),
        (matches.start + 1).tolist(),
        matches.end.tolist(),
        [proteins[row][start:end].decode() for row, start, end in np.transpose(matches).tolist()],
        texts_of(gene_set.contigs["name"][transcripts["contig"][rows]]),
        np.where(transcripts["strand"][rows] > 0, "+", "-").tolist(),
        _genome_positions(gene_set, matches),
        strict=True,
    )


def _genome_positions(gene_set: GeneSet, matches: Matches) -> list[str]:
    """The bases that code for each match: FIRST-LAST for each exon, ascending, joined by commas."""
    transcripts, cds, rows = gene_set.transcripts, gene_set.cds, matches.protein
    # Positions in all CDS spans laid end to end.
    span_offsets, length = first_rows(cds["end"] - cds["start"]), 3 * (matches.end - matches.start)
    from_5_prime = transcripts["phase"][rows] + 3 * matches.start
    from_3_prime = transcripts["cds_length"][rows] - from_5_prime - length
    low = first_rows(transcripts["cds_length"])[rows]
    low += np.where(transcripts["strand"][rows] > 0, from_5_prime, from_3_prime)
    bounds = np.stack([low, low + length - 1])
    spans = np.searchsorted(span_offsets, bounds, "right") - 1
    bases = cds["start"][spans] + bounds - span_offsets[spans] + 1
    introns = [
        f"{end},{start + 1}-" for end, start in zip(cds["end"].tolist(), cds["start"][1:].tolist(), strict=False)
    ]
    return [
        f"{first}-{''.join(introns[first_span:last_span])}{last}"
        for first, last, first_span, last_span in zip(*bases.tolist(), *spans.tolist(), strict=True)
    ]
