"""Reading a large text file in parts, so that many ranks can share the work.

A file can be entered anywhere if it is plain, and at any of its blocks if bgzip wrote it (SAM specification,
section 4.1). A record starts at a line with a certain first letter. A part is a range of the file's bytes, and has
the records whose preceding newline lies in that range, or in a block that starts there.
"""

import io
import mmap
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain
from pathlib import Path
from typing import BinaryIO

from isal import igzip

from cgp_mpi.formats.text import open_binary, refusing_damage

PART_BYTES = 1 << 25  # of text
COMPRESSION = 4  # about how many times smaller bgzip makes DNA
CHUNK_BYTES = 1 << 18

_BGZF_HEADER = bytes.fromhex("1f8b08040000000000ff060042430200")


def split_file(path: Path) -> list[range]:
    """The parts of a file: just one if it is small, or compressed in another way."""
    with open_binary(path) as stream:
        head, size = _head(path), path.stat().st_size
        is_plain = stream.read(len(head)) == head
    step = max(1, PART_BYTES if is_plain else PART_BYTES // COMPRESSION if head == _BGZF_HEADER else size)
    return [range(start, min(start + step, size)) for start in range(0, size, step)] or [range(0)]


@contextmanager
def open_part(path: Path, part: range, letter: bytes) -> Iterator[BinaryIO]:
    """The decompressed records of a part. The first part also has what comes before the first record."""
    size = path.stat().st_size
    if len(part) == size:
        with open_binary(path) as stream:
            yield stream
        return
    is_bgzf = _head(path) == _BGZF_HEADER
    start, end = _whole_blocks(path, part) if is_bgzf else (part.start, part.stop)
    with path.open("rb", buffering=0) as file, refusing_damage(path):
        own, rest = (_content(file, low, high, is_bgzf) for low, high in ((start, end), (end, size)))
        yield _as_stream(_records(own, rest, letter, part.start == 0))


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(len(_BGZF_HEADER))


def _whole_blocks(path: Path, part: range) -> tuple[int, int]:
    """The bytes of the blocks that start in a part."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        start = data.find(_BGZF_HEADER, part.start, part.stop + len(_BGZF_HEADER) - 1)
        if start < 0:
            return len(data), len(data)
        end = data.find(_BGZF_HEADER, part.stop)
        return start, end if end >= 0 else len(data)


def _content(file: BinaryIO, start: int, end: int, is_bgzf: bool) -> Iterator[bytes]:
    def stored() -> Iterator[bytes]:
        for offset in range(start, end, CHUNK_BYTES):
            file.seek(offset)
            yield file.read(min(CHUNK_BYTES, end - offset))

    return iter(partial(igzip.open(_as_stream(stored())).read, CHUNK_BYTES), b"") if is_bgzf else stored()


def _records(own: Iterator[bytes], rest: Iterator[bytes], letter: bytes, is_first: bool) -> Iterator[bytes]:
    """`own` from its first record on, and then `rest` up to the first record that has its newline there."""
    after = next(rest, b"")
    own = chain(own, [after[:1]])
    if not is_first:
        head = next((chunk[start:] for chunk, start in _record_starts(own, letter, b"") if start is not None), None)
        if head is None:
            return
        yield head
    yield from own
    for chunk, start in _record_starts(chain([after[1:]], rest), letter, after[:1]):
        yield chunk[:start]
        if start is not None:
            return


def _record_starts(chunks: Iterator[bytes], letter: bytes, byte_before: bytes) -> Iterator[tuple[bytes, int | None]]:
    """Each chunk, and where the first record starts in it, if one does."""
    for chunk in filter(None, chunks):
        start = (byte_before + chunk).find(b"\n" + letter) if letter in chunk else -1
        yield chunk, start + 1 - len(byte_before) if start >= 0 else None
        byte_before = chunk[-1:]


def _as_stream(chunks: Iterator[bytes]) -> BinaryIO:
    return io.BufferedReader(_Chunks(chunks))


class _Chunks(io.RawIOBase):
    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks, self._unread = filter(None, chunks), memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        unread = self._unread or memoryview(next(self._chunks, b""))
        count = min(len(buffer), len(unread))
        buffer[:count], self._unread = unread[:count], unread[count:]
        return count
