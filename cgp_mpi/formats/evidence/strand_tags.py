"""Adding the XS tag, without which assemblers ignore the spliced reads of an unstranded library."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import pysam

from cgp_mpi.evidence.features import Kind, make_features
from cgp_mpi.formats.evidence.bam import open_alignments
from cgp_mpi.formats.evidence.junctions import orient_junctions
from cgp_mpi.formats.fasta import Genome
from cgp_mpi.synteny.axis import Axis, clade_axis

BATCH_READS = 20_000
_ON_GENOME = (pysam.CMATCH, pysam.CDEL, pysam.CREF_SKIP, pysam.CEQUAL, pysam.CDIFF)


def copy_with_strand_tags(reads: Path, genome: Genome, destination: Path) -> int:
    """Tag each spliced read that has no XS with the strand of most of its splice sites; return how many were."""
    axis, tagged = clade_axis(genome), 0
    with (
        open_alignments(reads) as source,
        pysam.AlignmentFile(str(destination), "wb", template=source) as copy,
    ):
        contigs, records = {name: genome.number_of(name) for name in source.references}, source.fetch(until_eof=True)
        while batch := list(islice(records, BATCH_READS)):
            for read, strand in zip(batch, _motif_strands(batch, contigs, axis).tolist(), strict=True):
                if strand:
                    read.set_tag("XS", "+" if strand > 0 else "-", "A")
                    tagged += 1
                copy.write(read)
    return tagged


def _motif_strands(batch: list[pysam.AlignedSegment], contigs: dict[str, int | None], axis: Axis) -> np.ndarray:
    """For each read that lacks a tag, its introns on the forward strand less those on the reverse."""
    rows = [
        (number, contig, start, end)
        for number, read in enumerate(batch)
        if "N" in (read.cigarstring or "") and not (read.has_tag("XS") and read.get_tag("XS") in ("+", "-"))
        if (contig := contigs.get(read.reference_name or "")) is not None
        for start, end in _introns(read)
        if end <= axis.lengths[contig]
    ]
    numbers, places, starts, ends = np.array(rows, np.int64).reshape(-1, 4).T
    introns = make_features(axis.origins[places] + starts, axis.origins[places] + ends, Kind.INTRON)
    orient_junctions(introns, axis, Counter())
    return np.bincount(numbers, introns["strand"], len(batch))


def _introns(read: pysam.AlignedSegment) -> Iterator[tuple[int, int]]:
    position = read.reference_start
    for operation, length in read.cigartuples or ():
        if operation == pysam.CREF_SKIP:
            yield position, position + length
        position += length * (operation in _ON_GENOME)
