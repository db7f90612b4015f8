"""Checkpoint files: pickled values, one after another, each of which can be read alone.

They never leave the work folder of the run that wrote them, so their format may change at any time.
"""

import os
import pickle
import struct
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from cgp_mpi.core.errors import InputError
from cgp_mpi.core.files import replacing

_TRAILER = struct.Struct("<QI")  # after each value: its length in bytes and its CRC-32


@contextmanager
def writing_values(path: Path) -> Iterator[Callable[[Any], int]]:
    """Yield a function that appends a value and returns where it ends. The file appears when it is whole."""
    with replacing(path) as temporary, temporary.open("wb") as file:

        def write(value: Any) -> int:
            data = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
            file.writelines([data, _TRAILER.pack(len(data), zlib.crc32(data))])
            return file.tell()

        yield write


def read_value(path: Path, end: int | None = None) -> Any:
    """The value that ends at byte `end`, or else the last one."""
    with path.open("rb") as file:
        size = os.fstat(file.fileno()).st_size
        trailer = (size if end is None else end) - _TRAILER.size
        if 0 < trailer <= size - _TRAILER.size:
            file.seek(trailer)
            length, checksum = _TRAILER.unpack(file.read(_TRAILER.size))
            if 0 < length <= trailer:
                file.seek(trailer - length)
                if zlib.crc32(data := file.read(length)) == checksum:
                    return pickle.loads(data)
    raise InputError(f"{path}: this checkpoint is damaged; delete it and run again")
