"""Reading a MAF file, or a byte range of one, in pieces that end where blocks do."""

import codecs
import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from cgp_mpi.core.errors import InputError
from cgp_mpi.formats.maf_rows import MafError, Rows, split_rows
from cgp_mpi.formats.text import open_binary

RANGE_SIZE = 1 << 26  # bytes of a plain file in one task
READ_SIZE = 1 << 21  # bytes
MAX_BLOCK_SIZE = 1 << 29  # bytes

_BLOCK_START = b"\na"


def byte_ranges(path: Path) -> list[tuple[int, int | None]]:
    """Ranges that can be read independently; the last ends in None. A compressed file is one range."""
    with open_binary(path) as stream:
        is_plain = isinstance(stream, io.BufferedReader)
    cuts = range(RANGE_SIZE, path.stat().st_size if is_plain else 0, RANGE_SIZE)
    return list(zip([0, *cuts], [*cuts, None], strict=True))


@contextmanager
def open_maf(path: Path) -> Iterator[BinaryIO]:
    """The file's bytes. A MafError inside the block becomes an InputError."""
    try:
        with open_binary(path) as stream:
            yield stream
    except MafError as error:
        raise InputError(f"{locate(path, error.offset)}: {error}") from None


def locate(path: Path, offset: int) -> str:
    """The file and line of an offset. Lines are counted only for messages, since a task starts anywhere."""
    newlines = returns = 0
    with open_binary(path) as stream:
        while text := stream.read(min(offset, READ_SIZE)):
            newlines, returns, offset = newlines + text.count(b"\n"), returns + text.count(b"\r"), offset - len(text)
    return f"{path}, line {(newlines or returns) + 1}"


def read_rows(stream: BinaryIO, start: int = 0, end: int | None = None) -> Iterator[Rows]:
    """The blocks whose preceding newline lies in a range of bytes; from byte 0, also what comes before them."""
    if start:
        stream.seek(start)
    for text, offset in _pieces(stream, start, end):
        if offset > start or not start:  # the first piece of a later range ends a block of the range before
            yield split_rows(text if offset else text.replace(codecs.BOM_UTF8, b"   ", 1), offset)


def _pieces(stream: BinaryIO, start: int, end: int | None) -> Iterator[tuple[bytes, int]]:
    """Text and its offset. It is cut before its first block and after each read, and ends at a block past `end`."""
    text, offset, is_last = bytearray(), start, False
    while more := stream.read(READ_SIZE):
        searched = max(len(text) - 1, 0)
        text += more.replace(b"\r", b"\n")
        first, last = text.find(_BLOCK_START, searched), text.rfind(_BLOCK_START, searched)
        if end is not None and (is_last := last >= max(end - offset, 0)):
            last = text.find(_BLOCK_START, max(end - offset, searched))
        done = 0
        for cut in (first + 1, last + 1) if offset == start else (last + 1,):
            if cut > done:
                yield bytes(memoryview(text)[done:cut]), offset + done
                done = cut
        if is_last:
            return
        del text[:done]
        offset += done
        if len(text) > MAX_BLOCK_SIZE:
            raise MafError(offset, f"a block has over {MAX_BLOCK_SIZE:,} bytes; export the file with shorter blocks")
    yield bytes(text), offset
