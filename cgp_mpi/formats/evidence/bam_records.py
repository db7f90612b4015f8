"""Aligned blocks and junctions from raw BAM records (SAM specification, section 4.2)."""

from typing import NamedTuple

import numpy as np

from cgp_mpi.core.accelerate import kernel, subroutine

# What becomes of a record, and of a junction whose overhang could match by chance.
OUTCOMES = (
    "reads used",
    "reads rejected: unmapped",
    "reads rejected: secondary alignment",
    "reads rejected: duplicate or failed quality check",
    "reads rejected: contig not in the genome",
    "reads rejected: beyond the end of the contig",
    "junctions rejected: overhang too short for the intron",
    "junctions rejected: intron too long",
)
USED, UNMAPPED, SECONDARY, DISCARDED, OTHER_CONTIG, BEYOND_END, SHORT_OVERHANG, LONG_INTRON = range(len(OUTCOMES))
DAMAGED = -1
LENGTH_BITS = 21  # of an intron's length in a packed junction

_FIXED_BYTES = 32  # of a record, after its size and before its name
_UNMAPPED, _REVERSED, _SECOND_MATE, _SECONDARY, _FAILED_OR_DUPLICATE = 0x4, 0x10, 0x80, 0x100, 0x600
_SKIP = 3  # the CIGAR operation N
_ON_REFERENCE = 0b110001101  # a bit for each of the operations M, D, N, = and X
_CHANCE_BITS = 4  # an overhang counts if it would match within the intron's length once in 2**4 reads or less


class References(NamedTuple):
    """The contigs of a BAM header, placed on the genome's axis."""

    origin: np.ndarray  # int64; -1 for a contig that the genome lacks
    length: np.ndarray  # int64, in the genome
    axis_length: int


class Scan(NamedTuple):
    """Output buffers. A lane is 0 where a fragment's first read runs forward, else 1."""

    edges: np.ndarray  # int64: 2 * (lane * axis_length + position), plus 1 at the end of a block
    junctions: np.ndarray  # int64: 2 * ((start << LENGTH_BITS) + length) + lane
    filled: np.ndarray  # int64[2]: of edges and of junctions
    outcomes: np.ndarray  # int64[len(OUTCOMES)]


@subroutine
def _uint16(data: np.ndarray, at: int) -> int:
    return np.int64(data[at]) | np.int64(data[at + 1]) << 8  # type: ignore[return-value]


@subroutine
def _int32(data: np.ndarray, at: int) -> int:
    return ((_uint16(data, at) | _uint16(data, at + 2) << 16) ^ 0x80000000) - 0x80000000


@subroutine
def _add_block(scan: Scan, start: int, end: int) -> None:
    scan.edges[scan.filled[0]] = 2 * start
    scan.edges[scan.filled[0] + 1] = 2 * end + 1
    scan.filled[0] += 2


@subroutine
def _add_junction(scan: Scan, start: int, length: int, overhang: int, lane: int) -> None:
    if length >> LENGTH_BITS:
        scan.outcomes[LONG_INTRON] += 1
    elif overhang < LENGTH_BITS and 1 << 2 * overhang < length << _CHANCE_BITS:
        scan.outcomes[SHORT_OVERHANG] += 1
    else:
        scan.junctions[scan.filled[1]] = 2 * ((start << LENGTH_BITS) + length) + lane
        scan.filled[1] += 1


@subroutine
def _add_read(data: np.ndarray, record: int, cigar: int, cigar_end: int, references: References, scan: Scan) -> int:
    """Add one read's blocks and junctions, and return its outcome. Deletions count as covered."""
    contig, position, flag = _int32(data, record), _int32(data, record + 4), _uint16(data, record + 14)
    if flag & _UNMAPPED or contig < 0 or position < 0:
        return UNMAPPED
    if flag & (_SECONDARY | _FAILED_OR_DUPLICATE):
        return SECONDARY if flag & _SECONDARY else DISCARDED
    if references.origin[contig] < 0:
        return OTHER_CONTIG
    span = aligned = 0
    for at in range(cigar, cigar_end, 4):
        operation, length = _int32(data, at) & 15, _int32(data, at) >> 4 & 0xFFFFFFF
        if _ON_REFERENCE >> operation & 1:
            span += length
            aligned += 0 if operation == _SKIP else length
    if position + span > references.length[contig]:
        return BEYOND_END
    lane = 1 if (flag & _REVERSED != 0) != (flag & _SECOND_MATE != 0) else 0
    shift = lane * references.axis_length
    start = end = references.origin[contig] + position
    passed = 0
    for at in range(cigar, cigar_end, 4):
        operation, length = _int32(data, at) & 15, _int32(data, at) >> 4 & 0xFFFFFFF
        if operation == _SKIP:
            passed += end - start
            _add_block(scan, shift + start, shift + end)
            _add_junction(scan, end, length, min(passed, aligned - passed), lane)
            start = end = end + length
        elif _ON_REFERENCE >> operation & 1:
            end += length
    _add_block(scan, shift + start, shift + end)
    return USED


@kernel
def scan_records(data: np.ndarray, references: References, scan: Scan) -> int:
    """Scan the whole records in `data`; return the number of bytes that they take, or DAMAGED.

    Each buffer needs room for len(data) // 2 more entries.
    """
    at = 0
    while at + 4 + _FIXED_BYTES <= len(data):
        record, size = at + 4, _int32(data, at)
        cigar = record + _FIXED_BYTES + np.int64(data[record + 8])
        cigar_end = cigar + 4 * _uint16(data, record + 12)
        if cigar_end > record + size or not -1 <= _int32(data, record) < len(references.origin):
            return DAMAGED
        if record + size > len(data):
            break
        scan.outcomes[_add_read(data, record, cigar, cigar_end, references, scan)] += 1  # type: ignore[arg-type]
        at = record + size
    return at
