"""The final genes of some contigs, and what became of each source gene that reached them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from cgp_mpi.core.genes import Gene
from cgp_mpi.liftover.lifts import Locus, Role, extent, reading_frames
from cgp_mpi.liftover.nearby import Nearby
from cgp_mpi.liftover.placing import Placed, conflicts, most_alike, place_genes
from cgp_mpi.liftover.status import is_counterpart

LIFTED, MERGED, BROKEN, UNALIGNED, SKIPPED = STATUSES = "lifted", "merged", "broken", "unaligned", "skipped"
ALIGNED_SHARE = 0.5  # of its CDS; a source gene with less in any one place is unaligned, not broken


class Outcome(NamedTuple):
    """What became of a source gene in one place."""

    source: str  # GENOME:ID
    status: str
    reason: str = ""
    aligned_share: float = 0.0


def add_trusted_genes(decoded: Sequence[Gene], loci: Iterable[Locus]) -> tuple[list[Gene], list[Outcome]]:
    """Join the decoded genes and the loci of whole contigs. Each contig's genes come together, by their start."""
    by_contig: dict[str, tuple[list[Gene], list[Locus]]] = defaultdict(lambda: ([], []))
    for gene in decoded:
        by_contig[gene.transcripts[0].contig][0].append(gene)
    for locus in loci:
        by_contig[locus.lifts[0].transcript.contig][1].append(locus)
    genes, outcomes = [], []
    for found, known in by_contig.values():
        placed = place_genes(found, known)
        kept = [each.gene for each in placed if each.role != Role.SKIPPED]
        genes += sorted(kept, key=lambda gene: extent(gene.transcripts))
        outcomes += [_outcome(locus, placed) for locus in known if locus.role != Role.TRUSTED]
    return genes, outcomes


def best_outcomes(sources: Iterable[str], outcomes: Iterable[Outcome]) -> list[Outcome]:
    """For each of the sources, the best of its outcomes in one genome."""
    ranked = sorted(outcomes, key=lambda each: (STATUSES.index(each.status), -each.aligned_share))
    best = {outcome.source: outcome for outcome in reversed(ranked)}
    return [best.get(source, Outcome(source, UNALIGNED)) for source in sources]


def _outcome(locus: Locus, placed: Nearby[Placed]) -> Outcome:
    principal, near = locus.lifts[0], placed.overlapping(locus.span)
    if locus.role == Role.SKIPPED:
        return Outcome(locus.source, SKIPPED, principal.faults[0])
    if any(each.gene.source == locus.source for each in near):
        return Outcome(locus.source, LIFTED)
    share = principal.aligned / principal.source_length
    counterparts = [each for each in near if each.role != Role.SKIPPED and _has_counterpart(each.gene, locus)]
    if other := most_alike([lift.frames for lift in locus.lifts], counterparts):
        name = f"trusted gene {other.gene.transcripts[0].gene}" if other.gene.trusted else other.gene.source
        return Outcome(locus.source, MERGED, f"same gene as {name}", share)
    if share < ALIGNED_SHARE:
        return Outcome(locus.source, UNALIGNED, f"{int(100 * share)}% aligned", share)
    in_the_way = [each.locus for each in near if each.gene.trusted and conflicts([principal.transcript], each)]
    reasons = principal.faults + [f"overlaps {each.source}" for each in in_the_way if each]
    return Outcome(locus.source, BROKEN, ", ".join(reasons), share)


def _has_counterpart(gene: Gene, locus: Locus) -> bool:
    named = gene.trusted or bool(gene.source)
    return named and any(
        is_counterpart(reading_frames(each), lift) for each in gene.transcripts for lift in locus.lifts
    )
