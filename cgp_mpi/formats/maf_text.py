"""Reading a part of a MAF file, in pieces that end where blocks do."""

import codecs
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from cgp_mpi.core.errors import InputError
from cgp_mpi.formats.maf_rows import MafError, Rows, split_rows
from cgp_mpi.formats.parts import open_part

READ_SIZE = 1 << 21  # bytes
MAX_BLOCK_SIZE = 1 << 29  # bytes

_BLOCK_LETTER = b"a"


@contextmanager
def open_maf(path: Path, part: range) -> Iterator[BinaryIO]:
    """The part's bytes. A MafError inside the block becomes an InputError."""
    try:
        with open_part(path, part, _BLOCK_LETTER) as stream:
            yield stream
    except MafError as error:
        raise InputError(f"{locate(path, part, error.offset)}: {error}") from None


def locate(path: Path, part: range, offset: int) -> str:
    """The file and line of an offset in a part. Lines are counted only for messages, since a task starts anywhere."""
    newlines = returns = 0
    for each, left in ((range(part.start), sys.maxsize if part.start else 0), (part, offset)):
        with open_part(path, each, _BLOCK_LETTER) as stream:
            while text := stream.read(min(left, READ_SIZE)):
                newlines, returns, left = newlines + text.count(b"\n"), returns + text.count(b"\r"), left - len(text)
    return f"{path}, line {(newlines or returns) + 1}"


def read_rows(stream: BinaryIO) -> Iterator[Rows]:
    for text, offset in _pieces(stream):
        may_have_mark = codecs.BOM_UTF8[0] in text  # far quicker than the search for all three bytes
        yield split_rows(text.replace(codecs.BOM_UTF8, b"   ") if may_have_mark else text, offset)


def _pieces(stream: BinaryIO) -> Iterator[tuple[bytes, int]]:
    """Text and its offset. After each read, it is cut before the last block."""
    text, offset = bytearray(), 0
    while more := stream.read(READ_SIZE):
        searched = max(len(text) - 1, 0)
        text += more.replace(b"\r", b"\n")
        if cut := text.rfind(b"\n" + _BLOCK_LETTER, searched) + 1:
            yield bytes(memoryview(text)[:cut]), offset
            del text[:cut]
            offset += cut
        if len(text) > MAX_BLOCK_SIZE:
            raise MafError(offset, f"a block has over {MAX_BLOCK_SIZE:,} bytes; export the file with shorter blocks")
    yield bytes(text), offset
