"""What the text formats have in common: lines become claims, which are checked and written in batches."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from cgp_mpi.evidence.features import FEATURE, NO_PHASE, NO_PRIORITY, Kind, Source
from cgp_mpi.formats.evidence.junctions import orient_junctions
from cgp_mpi.formats.evidence.runs import BATCH, Runs
from cgp_mpi.formats.text import excerpt
from cgp_mpi.synteny.axis import Axis

MAX_COUNT = 1e9  # reads behind one line


class Claim(NamedTuple):
    """A FEATURE on a named contig. Claims of one group come from one molecule, and so share a strand."""

    contig: str
    start: int
    end: int
    kind: Kind
    strand: int
    weight: float
    source: Source = Source.RNA
    phase: int = NO_PHASE
    priority: int = NO_PRIORITY
    group: str = ""


def parse_count(text: str, what: str) -> float:
    """Raises ValueError, with a message that lacks only the file and the line."""
    try:
        count = float(text)
    except ValueError:
        count = math.nan
    if not 0 <= count <= MAX_COUNT:
        raise ValueError(f"{what} is {excerpt(text)}; give a number from 0 to {MAX_COUNT:,.0f}")
    return count


def contig_numbers(genome_name: str, names: Sequence[str]) -> dict[str, int]:
    """A contig goes by its own name or, as in AUGUSTUS's comparative mode, by GENOME.CONTIG."""
    plain = {name: number for number, name in enumerate(names)}
    return {f"{genome_name}.{name}": number for name, number in plain.items()} | plain


def write_claims(claims: Iterator[Claim], genome_name: str, axis: Axis, runs: Runs) -> None:
    numbers = contig_numbers(genome_name, axis.genomes[0].names)
    while batch := list(islice(claims, BATCH)):
        columns = dict(zip(Claim._fields, zip(*batch, strict=True), strict=True))
        features = np.zeros(len(batch), FEATURE)
        for name in FEATURE.fields or ():
            features[name] = np.fromiter(columns[name], FEATURE[name], len(batch))
        contigs = np.array([numbers.get(name, -1) for name in columns["contig"]])
        groups = _number_groups(zip(columns["contig"], columns["group"], strict=True))
        is_placed = _place(features, contigs, axis, runs)
        features, groups = features[is_placed], groups[is_placed]
        is_kept = orient_junctions(features, axis, runs.tally)
        _write(_orient_groups(features[is_kept], groups[is_kept]), runs)


def _number_groups(keys: Iterable[tuple[str, str]]) -> np.ndarray:
    """From 1; 0 for a claim without a group."""
    numbers: dict[tuple[str, str], int] = {}
    return np.array([numbers.setdefault(key, len(numbers) + 1) if key[1] else 0 for key in keys])


def _place(features: np.ndarray, contigs: np.ndarray, axis: Axis, runs: Runs) -> np.ndarray:
    """Move features onto the axis, and return which of them have a place there and some weight."""
    is_placed = np.ones(len(features), bool)
    for reason, is_rejected in (
        ("contig not in the genome", contigs < 0),
        ("beyond the end of the contig", features["end"] > axis.lengths[contigs]),
        ("no unique read", features["weight"] == 0),
    ):
        runs.tally[f"features rejected: {reason}"] += int(np.count_nonzero(is_placed & is_rejected))
        is_placed &= ~is_rejected
    features["start"] += axis.origins[contigs]
    features["end"] += axis.origins[contigs]
    return is_placed


def _orient_groups(features: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Give unstranded features their group's strand, where its other members agree on one."""
    strand = features["strand"]
    forward, reverse = (np.bincount(groups, strand == each) > 0 for each in (1, -1))
    features["strand"] = np.where((strand == 0) & (groups > 0), forward[groups].astype(int) - reverse[groups], strand)
    return features


def _write(features: np.ndarray, runs: Runs) -> None:
    """Transcribed stretches become depth; an exact exon stays a feature as well."""
    kind, is_rna = features["kind"], features["source"] == Source.RNA
    covered = features[is_rna & ((kind == Kind.EXON_PART) | (kind == Kind.EXON))]
    runs.add_intervals(covered["start"], covered["end"], covered["strand"], covered["weight"])
    runs.add_features(features[~is_rna | (kind != Kind.EXON_PART)])
    runs.tally["features used, besides junctions"] += int(np.count_nonzero(kind != Kind.INTRON))
