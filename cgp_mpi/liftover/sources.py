"""An annotation's transcripts, grouped into the genes that are kept and lifted."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from cgp_mpi.core.genes import Transcript
from cgp_mpi.liftover.lifts import extent

NAMESAKE_DISTANCE = 100_000  # bases; transcripts with one gene ID that lie further apart are different genes


class SourceGene(NamedTuple):
    transcripts: list[Transcript]  # complete before partial, and then the longest CDS first
    fault: str = ""  # why none of them can be kept, if none can

    @property
    def liftable(self) -> list[Transcript]:
        """One transcript for each distinct CDS; partial ones only if the gene has no other."""
        complete = [each for each in self.transcripts if each.has_start and each.has_stop]
        distinct = {tuple(each.cds): each for each in complete or self.transcripts}
        return [] if self.fault else list(distinct.values())


def group_genes(transcripts: Iterable[tuple[Transcript, str]]) -> list[SourceGene]:
    """The genes of one contig, from its transcripts, each with the fault that rules it out or an empty text."""
    by_name: dict[tuple[str, int], list[list[tuple[Transcript, str]]]] = defaultdict(list)
    reach: dict[tuple[str, int], int] = {}
    for transcript, fault in sorted(transcripts, key=lambda pair: extent([pair[0]])):
        key, (start, end) = (transcript.gene, transcript.strand), extent([transcript])
        if key not in reach or start > reach[key] + NAMESAKE_DISTANCE:
            by_name[key].append([])
        by_name[key][-1].append((transcript, fault))
        reach[key] = max(reach.get(key, end), end)
    return [_gene(members) for namesakes in by_name.values() for members in namesakes]


def _gene(members: list[tuple[Transcript, str]]) -> SourceGene:
    members.sort(key=lambda pair: (not (pair[0].has_start and pair[0].has_stop), -pair[0].cds_length))
    kept = [transcript for transcript, fault in members if not fault]
    return SourceGene(kept) if kept else SourceGene([transcript for transcript, _ in members], members[0][1])
