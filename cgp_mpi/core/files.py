"""Writing a file so that it is either whole or absent, whenever the process dies."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(path: Path, scratch: Path | None = None) -> Iterator[Path]:
    """Yield a temporary path to write and close; it becomes `path` if the block succeeds.

    It lies beside `path`, or in the folder `scratch`, which must be on the same file system.
    """
    temporary = (scratch or path.parent) / f".{os.urandom(4).hex()}.partial.{path.name}"
    try:
        yield temporary
        sync(temporary)
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def sync(path: Path) -> None:
    """Wait until a file's contents are on the disk."""
    with path.open("rb") as file:
        os.fsync(file.fileno())
