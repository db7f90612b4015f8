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
from cgp_mpi.liftover.status import CHANGED, IDENTICAL, describe_lift, is_counterpart, similarity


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
    """Join a decoded gene to the lifted one that it repeats or repairs, or add it if nothing is in its way."""
    best = gene.transcripts[0]
    near = [each for each in placed.overlapping(extent(gene.transcripts)) if each.locus]
    carried = [each for each in near if each.role == Role.LIFTED]
    twin = next((each for each in carried if any(_same_cds(best, other) for other in each.gene.transcripts)), None)
    home = twin or most_alike([reading_frames(best)], carried)
    others = [each for each in near if each is not home]
    alternatives = [each for each in gene.transcripts[1:] if not any(conflicts([each], other) for other in others)]
    gene = replace(gene, transcripts=[best, *alternatives])
    in_the_way = [other for other in others if conflicts([best], other)]
    if twin:
        _join(twin, gene, placed)
    elif home and home.locus:
        lift = _name_after_source(gene, [locus for locus in loci if locus.origin == home.locus.origin])
        if lift and lift.faults and gene.lift_status == CHANGED and not in_the_way:
            _join(home, gene, placed)
    else:
        lift = _name_after_source(gene, loci)  # source genes may overlap, and so may their lifts
        if all(lift and not other.gene.trusted for other in in_the_way):
            placed.add(extent(gene.transcripts), Placed(gene, None))


def _name_after_source(gene: Gene, loci: Iterable[Locus]) -> Lift | None:
    """Set a gene's source and status from the most similar lift that it is a counterpart of, and return that."""
    frames = reading_frames(gene.transcripts[0])
    found = [(locus, lift) for locus in loci for lift in locus.lifts if is_counterpart(frames, lift)]
    if not found:
        return None
    locus, lift = max(found, key=lambda pair: similarity(frames, pair[1]))
    gene.source = locus.source
    gene.lift_status, gene.lift_changes = describe_lift(gene.transcripts[0], lift)
    return lift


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
