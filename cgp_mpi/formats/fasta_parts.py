"""Converting a large uncompressed FASTA file in parts, so that many ranks can share the work.

A part has the records whose header starts in its range of bytes. It does not know its line numbers,
so a file with a fault is read again as a whole, which finds the fault and says where it is.
"""

import io
from collections.abc import Sequence
from pathlib import Path
from typing import BinaryIO

from cgp_mpi.core.errors import InputError
from cgp_mpi.formats.fasta import CHUNK_LENGTH, Genome, index_genome, join_stores, write_store

PART_BYTES = 1 << 26

Parts = list[Genome] | None  # the records of one range: none or one store; None if they have a fault


def split_fasta(fasta: Path) -> list[range]:
    """The ranges of bytes to convert apart: just one for a small or compressed file."""
    size = fasta.stat().st_size
    with fasta.open("rb") as file:
        step = PART_BYTES if file.read(1) == b">" else max(size, 1)
    return [range(start, min(start + step, size)) for start in range(0, max(size, 1), step)]


def index_part(fasta: Path, part: range, folder: Path) -> Parts:
    size = fasta.stat().st_size
    if len(part) == size:
        return [index_genome(fasta, folder)]
    with fasta.open("rb", buffering=0) as file:
        start = _next_header(file, part.start, part.stop) if part.start else 0
        if start == part.stop:
            return []
        window = _Window(file, start, _next_header(file, part.stop, size))
        try:
            write_store(fasta, io.TextIOWrapper(io.BufferedReader(window), "utf-8"), folder / "part.genome")
        except (InputError, UnicodeDecodeError):
            return None
    return [Genome(folder / "part.genome")]


def join_parts(fasta: Path, parts: Sequence[Parts], folder: Path) -> Genome:
    stores = [store for part in parts for store in part or ()]
    names = [name for store in stores for name in store.names]
    if None in parts or len(set(names)) < len(names):
        return index_genome(fasta, folder)
    return stores[0] if len(stores) == 1 else join_stores(stores, folder / "joined.genome")


def _next_header(file: BinaryIO, start: int, end: int) -> int:
    """The first offset from `start` on that has '>' after a newline, or else `end`."""
    for offset in range(start - 1, end - 1, CHUNK_LENGTH):
        file.seek(offset)
        chunk = file.read(min(CHUNK_LENGTH + 1, end - offset))
        if b">" in chunk and (found := chunk.find(b"\n>")) >= 0:
            return offset + found + 1
    return end


class _Window(io.RawIOBase):
    """A range of an open file, read as if it were the whole."""

    def __init__(self, file: BinaryIO, start: int, end: int) -> None:
        self._file, self._left = file, end - start
        file.seek(start)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        data = self._file.read(min(len(buffer), self._left))
        buffer[: len(data)] = data
        self._left -= len(data)
        return len(data)
