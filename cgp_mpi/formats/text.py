"""Opening users' files: plain or compressed, with or without a byte order mark, any line ending."""

import io
import lzma
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TextIO

from isal.igzip_lib import IsalError
from xopen import xopen

from cgp_mpi.core.errors import InputError

EXCERPT_LENGTH = 60  # characters of the user's text that a message quotes


@contextmanager
def open_binary(path: Path) -> Iterator[BinaryIO]:
    """The decompressed bytes of a file. One that is missing, damaged or truncated raises InputError."""
    try:
        stream = xopen(path, "rb", threads=0)
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}); check the path and its permissions") from None
    with refusing_damage(path), stream:
        yield stream


@contextmanager
def refusing_damage(path: Path) -> Iterator[None]:
    """Turn a failure to decompress the file into an InputError."""
    try:
        yield
    except (EOFError, OSError, zlib.error, IsalError, lzma.LZMAError) as error:  # type: ignore[misc]
        if getattr(error, "errno", None):  # the system's fault, such as a full disk under the caller
            raise
        raise InputError(f"{path}: is damaged or truncated ({error}); copy or compress it again") from None


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    """Like `open_binary`, for UTF-8 text. Every line ends in a plain newline."""
    with open_binary(path) as stream, io.TextIOWrapper(stream, "utf-8-sig") as text:
        try:
            yield text
        except UnicodeDecodeError as error:
            near = error.object[max(0, error.start - EXCERPT_LENGTH // 2) : error.end].decode("ascii", "replace")
            raise InputError(
                f"{path}: is not UTF-8 text (at {excerpt(near)}); save it as UTF-8, or convert it with iconv"
            ) from None


def excerpt(text: str) -> str:
    """The start of some text, quoted for a message."""
    text = text.strip()
    return repr(text if len(text) <= EXCERPT_LENGTH else text[:EXCERPT_LENGTH] + "...")
