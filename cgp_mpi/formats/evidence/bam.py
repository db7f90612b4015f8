"""Aligned reads in BAM, CRAM or SAM, in any order: their depth and their junctions.

pysam reads headers and indexes and converts CRAM. The records themselves go through a kernel,
because one Python object for each read would cost ten times as much as decompressing it.
"""

import errno
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pysam

from cgp_mpi.core.errors import InputError
from cgp_mpi.evidence.features import Kind, make_features
from cgp_mpi.evidence.steps import Steps
from cgp_mpi.formats.evidence.bam_records import DAMAGED, LENGTH_BITS, OUTCOMES, References, Scan, scan_records
from cgp_mpi.formats.evidence.bgzf import WITHIN_BITS, read_stretch
from cgp_mpi.formats.evidence.junctions import orient_junctions
from cgp_mpi.formats.evidence.runs import AGREEING, OPPOSED, Runs
from cgp_mpi.synteny.axis import Axis

PART_BYTES = 128 << 20  # of an indexed BAM for one task
_CUT_SPACING = 1 << 20  # bases between the places where the index is asked for a cut
_CHUNK_BYTES = 2 << 20  # decompressed at a time
_RUN_EDGES = 1 << 20  # block ends held before a run is written
_MAX_RECORD_BYTES = 64 << 20  # a read of 40 Mb
_WRITE_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_PLACEMENT_FIELDS = 0x3E  # htslib's flag, contig, position, quality and CIGAR: CRAM needs no reference for these


class Stretch(NamedTuple):
    """Whole records of a BAM, between two virtual offsets."""

    first: int
    last: int


WHOLE = Stretch(0, 1 << 62)


@contextmanager
def open_alignments(path: Path) -> Iterator[pysam.AlignmentFile]:
    """Open the file; whatever goes wrong while it is open, but for a full disk, is the file's fault."""
    pysam.set_verbosity(0)
    try:
        with pysam.AlignmentFile(str(path), check_sq=False) as file:
            if not file.nreferences:
                raise InputError(f"{path}: the reads are not aligned; align them to the genome with a spliced aligner")
            yield file
    except (OSError, ValueError, pysam.SamtoolsError) as error:
        if isinstance(error, OSError) and error.errno in _WRITE_ERRORS:
            raise
        raise InputError(
            f"{path}: cannot read the alignments ({error}); the file or its index is truncated, damaged or "
            "out of date: check it with `samtools quickcheck`, and write or index it again"
        ) from error


def read_reference_names(path: Path) -> Sequence[str]:
    with open_alignments(path) as file:
        return file.references


def split_reads(path: Path) -> list[Stretch]:
    """Stretches that can be read side by side. Only an index tells where records begin."""
    cuts = [WHOLE.first]
    with open_alignments(path) as file:
        if path.stat().st_size > PART_BYTES and file.is_bam and file.has_index():
            for contig, length in zip(file.references, file.lengths, strict=True):
                for start in range(0, length, _CUT_SPACING):
                    found = next(file.fetch(contig, start, start + _CUT_SPACING), None) is not None
                    if found and file.tell() - cuts[-1] >> WITHIN_BITS >= PART_BYTES:
                        cuts.append(file.tell())
    return [Stretch(first, last) for first, last in pairwise([*cuts, WHOLE.last])]


def read_reads(path: Path, stretch: Stretch, axis: Axis, runs: Runs) -> None:
    """Lanes follow the direction of each fragment's first read, until the library's strandedness is known."""
    with open_alignments(path) as file:
        references = _place_references(file.references, axis)
        if file.is_bam:
            _scan(path, Stretch(stretch.first or file.tell(), stretch.last), references, axis, runs)
            return
        converted = runs.stem.with_suffix(".bam")
        try:
            fields = ["--input-fmt-option", f"required_fields={_PLACEMENT_FIELDS}"] if file.is_cram else []
            pysam.view("-1", "--no-PG", *fields, "-o", str(converted), str(path.absolute()), catch_stdout=False)
            read_reads(converted, WHOLE, axis, runs)
        finally:
            converted.unlink(missing_ok=True)


def _place_references(names: Sequence[str], axis: Axis) -> References:
    numbers = {name: number for number, name in enumerate(axis.genomes[0].names)}
    contigs = np.array([numbers.get(name, -1) for name in names])
    origin = np.where(contigs < 0, -1, axis.origins[contigs])
    return References(origin, axis.lengths[contigs], int(axis.origins[-1]))


def _scan(path: Path, stretch: Stretch, references: References, axis: Axis, runs: Runs) -> None:
    room = _RUN_EDGES + _MAX_RECORD_BYTES  # only the pages that are written take memory
    counts = np.zeros(2, np.int64), np.zeros(len(OUTCOMES), np.int64)
    scan = Scan(np.empty(room, np.int64), np.empty(room // 2, np.int64), *counts)
    data = b""
    for chunk in read_stretch(path, *stretch, _CHUNK_BYTES):
        data += chunk
        used = scan_records(np.frombuffer(data, np.uint8), references, scan)
        if used == DAMAGED or len(data) - used > _MAX_RECORD_BYTES:
            raise ValueError("a record makes no sense")
        data = data[used:]
        if scan.filled[0] >= _RUN_EDGES:
            _write_run(scan, axis, runs)
    if data:
        raise ValueError("the last record is incomplete")
    _write_run(scan, axis, runs)
    runs.tally.update(dict(zip(OUTCOMES, scan.outcomes.tolist(), strict=True)))


def _write_run(scan: Scan, axis: Axis, runs: Runs) -> None:
    edges, counts = np.unique(scan.edges[: scan.filled[0]], return_counts=True)
    runs.add_depth(Steps.from_changes(edges >> 1, np.where(edges & 1, -counts, counts)))
    packed, counts = np.unique(scan.junctions[: scan.filled[1]], return_counts=True)
    start, length = np.divmod(packed >> 1, 1 << LENGTH_BITS)
    junctions = make_features(start, start + length, Kind.INTRON, weight=counts)
    is_kept = orient_junctions(junctions, axis, runs.tally)
    agreement = junctions["strand"] * np.where(packed & 1, -1, 1)
    runs.orientation.update({AGREEING: int(counts[agreement > 0].sum()), OPPOSED: int(counts[agreement < 0].sum())})
    runs.add_features(junctions[is_kept])
    scan.filled[:] = 0
