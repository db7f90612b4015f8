"""Putting one contig's trusted, lifted and decoded genes together.

Trusted genes come first, then intact lifts, the closest source first. Decoded genes lend these their
posteriors, stand in for the lifts that are not intact, and are kept as novel where nothing is in the way.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from cgp_mpi.core.genes import Gene, Transcript
from cgp_mpi.liftover.lifts import Frame, Lift, Locus, Role, extent, overlap, reading_frames, shared_bases
from cgp_mpi.liftover.nearby import Nearby
from cgp_mpi.liftover.status import IDENTICAL, PARTIAL, describe_lift, is_counterpart, similarity


@dataclass
class Placed:
    """A gene that has its place, and the locus that it was carried from; None if it was only decoded."""

    gene: Gene
    locus: Locus | None

    @property
    def role(self) -> Role | None:
        return self.locus.role if self.locus else None


def place_genes(decoded: Sequence[Gene], loci: Sequence[Locus]) -> Nearby[Placed]:
    """The contig's genes, and the skipped genes whose place is kept empty."""
    placed: Nearby[Placed] = Nearby()
    lifted: Nearby[Locus] = Nearby()
    for locus in loci:
        if locus.role == Role.LIFTED:
            lifted.add(locus.span, locus)
        else:
            placed.add(locus.span, Placed(Gene([lift.transcript for lift in locus.lifts], trusted=True), locus))
    intact = [locus for locus in lifted if _intact(locus)]
    for locus in sorted(intact, key=lambda locus: (-_intact(locus)[0].identity, locus.origin)):
        _place_intact(locus, placed)
    for gene in decoded:
        _place_decoded(gene, lifted.overlapping(extent(gene.transcripts)), placed)
    return placed


def most_alike(frames: Sequence[list[Frame]], candidates: Iterable[Placed]) -> Placed | None:
    """The gene that reads most of these bases in the same frame, if one reads any."""
    best, most = None, 0
    for candidate in candidates:
        own = [reading_frames(transcript) for transcript in candidate.gene.transcripts]
        if (shared := max(shared_bases(first, second) for first in own for second in frames)) > most:
            best, most = candidate, shared
    return best


def conflicts(transcripts: Sequence[Transcript], placed: Placed) -> bool:
    """Whether a CDS overlaps one of the gene's, or on the same strand one of its trusted UTRs."""
    for theirs in placed.gene.transcripts:
        for ours in transcripts:
            spans = (theirs.exons or theirs.cds) if placed.gene.trusted and ours.strand == theirs.strand else theirs.cds
            if overlap(ours.cds, spans):
                return True
    return False


def _intact(locus: Locus) -> list[Lift]:
    return [lift for lift in locus.lifts if not lift.faults]


def _place_intact(locus: Locus, placed: Nearby[Placed]) -> None:
    """A gene of its own, or further isoforms of the same gene from another source. It has no posterior yet."""
    near = placed.overlapping(locus.span)
    annotated = [each for each in near if each.gene.trusted]
    transcripts = [replace(lift.transcript, posterior=math.nan) for lift in _intact(locus)]
    transcripts = [each for each in transcripts if not any(conflicts([each], other) for other in annotated)]
    if not transcripts:
        return
    rivals = [
        each for each in near if each.locus and not each.gene.trusted and not _overlap_in_source(locus, each.locus)
    ]
    home = most_alike([reading_frames(each) for each in transcripts], rivals)
    home = home or Placed(Gene([], math.nan, source=locus.source, lift_status=IDENTICAL), locus)
    _add_isoforms(home.gene, transcripts)
    placed.add(extent(home.gene.transcripts), home)


def _overlap_in_source(first: Locus, second: Locus) -> bool:
    """Two such genes are distinct whatever they share."""
    return first.origin[0] < second.origin[1] and second.origin[0] < first.origin[1]


def _add_isoforms(gene: Gene, transcripts: Iterable[Transcript]) -> None:
    for transcript in transcripts:
        if all(transcript.cds != other.cds for other in gene.transcripts):
            gene.transcripts.append(transcript)


def _place_decoded(gene: Gene, loci: list[Locus], placed: Nearby[Placed]) -> None:
    best, frames = gene.transcripts[0], reading_frames(gene.transcripts[0])
    near = [each for each in placed.overlapping(extent(gene.transcripts)) if each.locus]
    carried = [each for each in near if each.role == Role.LIFTED]
    twins = [each for each in carried if any(_same_cds(best, other) for other in each.gene.transcripts)]
    home = twins[0] if twins else most_alike([frames], carried)
    others = [each for each in near if each is not home]
    alternatives = [each for each in gene.transcripts[1:] if not any(conflicts([each], other) for other in others)]
    gene = replace(gene, transcripts=[best, *alternatives])
    if home and twins:
        _join(home, gene, placed)
        return
    origin = _origin(best, [locus for locus in loci if not home or (home.locus and locus.origin == home.locus.origin)])
    if origin:
        gene.source = origin[0].source
        gene.lift_status, gene.lift_changes = describe_lift(best, origin[1])
    if home:
        repairs_an_isoform = origin and origin[1].faults and gene.lift_status != PARTIAL
        if repairs_an_isoform and not any(conflicts([best], other) for other in others):
            _join(home, gene, placed)
    elif not any(conflicts([best], other) for other in others if other.gene.trusted or not origin):
        placed.add(extent(gene.transcripts), Placed(gene, None))


def _origin(transcript: Transcript, loci: Iterable[Locus]) -> tuple[Locus, Lift] | None:
    """The lift that is most like a transcript, of those that it is a counterpart of."""
    frames = reading_frames(transcript)
    found = [(locus, lift) for locus in loci for lift in locus.lifts if is_counterpart(frames, lift)]
    return max(found, key=lambda pair: similarity(frames, pair[1]), default=None)


def _join(home: Placed, decoded: Gene, placed: Nearby[Placed]) -> None:
    """Give a lifted gene the decoded transcripts, which have posteriors. The first gene to come represents it."""
    gene = home.gene
    scored = [each for each in gene.transcripts if not math.isnan(each.posterior)]
    if not scored:
        gene.posterior = decoded.posterior
        if decoded.lift_status:
            gene.lift_status, gene.lift_changes = decoded.lift_status, decoded.lift_changes
    carried, gene.transcripts = gene.transcripts, scored
    _add_isoforms(gene, decoded.transcripts + carried)
    placed.add(extent(gene.transcripts), home)


def _same_cds(first: Transcript, second: Transcript) -> bool:
    return (first.strand, first.cds) == (second.strand, second.cds)
