"""The lines of a GFF3 or GTF file as columns, and the eight fields that both formats share."""

import re
from collections.abc import Sequence

import numpy as np

from cgp_mpi.core.intervals import first_rows
from cgp_mpi.results.columns import Table, take
from cgp_mpi.results.gene_set import GeneSet
from cgp_mpi.results.selection import thousandths

SOURCE = "cgp-mpi"
GENE, MRNA, EXON, CDS, UTR5, UTR3, START_CODON, STOP_CODON = range(8)
SCORE_TEXTS = np.array([f"{value / 1000:g}" for value in range(1001)] + ["."], object)

_NO_PHASE = 3
_STRANDS_AND_PHASES = np.array([f"{strand}\t{phase}" for strand in "-+" for phase in "012."], object)


def percent_encode(texts: list[str], reserved: str) -> list[str]:
    """Write control characters, and those in the character class `reserved`, as %XX."""
    pattern = re.compile(f"[\\x00-\\x1f\\x7f{reserved}]")
    if not pattern.search("".join(texts)):
        return texts
    return [pattern.sub(lambda match: "".join(f"%{byte:02X}" for byte in match[0].encode()), text) for text in texts]


def gene_features(gene_set: GeneSet) -> list[Table]:
    genes, transcripts = gene_set.genes, gene_set.transcripts
    return [
        _features(GENE, genes | {"transcript": first_rows(genes["transcript_count"])}),
        _features(MRNA, transcripts | {"transcript": np.arange(len(transcripts["id"]))}, phased=False),
    ]


def exon_features(gene_set: GeneSet) -> list[Table]:
    """Exons, CDS and UTRs."""
    transcripts, exons = gene_set.transcripts, gene_set.exons
    owner = exons["transcript"]
    left = exons | {"end": np.minimum(exons["end"], transcripts["cds_start"][owner])}
    right = exons | {"start": np.maximum(exons["start"], transcripts["cds_end"][owner])}
    forward = transcripts["strand"][owner] > 0
    return [
        _features(EXON, exons),
        _features(CDS, gene_set.cds),
        _features(np.where(forward, UTR5, UTR3), left),
        _features(np.where(forward, UTR3, UTR5), right),
    ]


def codon_features(gene_set: GeneSet) -> list[Table]:
    """Start and stop codons, in pieces where an intron splits them."""
    transcripts, cds = gene_set.transcripts, gene_set.cds
    owner, features = cds["transcript"], []
    for kind, flag, codon in (
        (START_CODON, "has_start", 0),
        (STOP_CODON, "has_stop", transcripts["cds_length"][owner] - 3),
    ):
        low = np.maximum(codon - cds["offset"], 0)
        high = np.minimum(codon + 3 - cds["offset"], cds["end"] - cds["start"])
        forward = transcripts["strand"][owner] > 0
        pieces = {
            "transcript": owner,
            "start": np.where(forward, cds["start"] + low, cds["end"] - high),
            "end": np.where(forward, cds["start"] + high, cds["end"] - low),
            "phase": (codon - cds["offset"] - low) % 3,
        }
        features.append(_features(kind, take(pieces, transcripts[flag][owner])))
    return features


def _features(kind: int | np.ndarray, rows: Table, phased: bool = True) -> Table:
    """The rows that are not empty, as features."""
    count = len(rows["start"])
    features = {name: rows[name] for name in ("transcript", "start", "end")} | {
        "kind": np.broadcast_to(kind, count),
        "score": thousandths(rows.get("posterior", np.full(count, np.nan))),
        "phase": rows["phase"] if phased and "phase" in rows else np.full(count, _NO_PHASE),
    }
    return take(features, rows["start"] < rows["end"])


def in_transcript_order(parts: list[Table]) -> Table:
    """One table: transcript after transcript, and within one in the order of `parts`."""
    features = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    return take(features, np.argsort(features["transcript"], kind="stable"))


def format_lines(
    gene_set: GeneSet, features: Table, contig_names: list[str], kind_names: Sequence[str], attributes: np.ndarray
) -> list[str]:
    transcripts, owner = gene_set.transcripts, features["transcript"]
    fields = (
        np.array(contig_names, object)[transcripts["contig"][owner]],
        np.array([f"{SOURCE}\t{name}" for name in kind_names], object)[features["kind"]],
        features["start"] + 1,
        features["end"],
        SCORE_TEXTS[features["score"]],
        _STRANDS_AND_PHASES[4 * (transcripts["strand"][owner] > 0) + features["phase"]],
        attributes,
    )
    return [
        f"{contig}\t{kind}\t{first}\t{last}\t{score}\t{strand_and_phase}\t{attribute}\n"
        for contig, kind, first, last, score, strand_and_phase, attribute in zip(
            *(field.tolist() for field in fields), strict=True
        )
    ]
