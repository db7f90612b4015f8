"""Writing a file so that it is either whole or absent, whenever the process dies; and deleting many."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from cgp_mpi.core.tasks import RunTasks

DELETED_TOGETHER = 64  # files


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


def delete_files(paths: Sequence[Path], run: RunTasks) -> None:
    """Delete those that exist, in tasks: each takes a while if it is large, or on a file server."""
    count = -(-len(paths) // DELETED_TOGETHER)
    run(_delete, [list(map(str, paths[first::count])) for first in range(count)])


def _delete(paths: list[str]) -> None:
    for path in paths:
        Path(path).unlink(missing_ok=True)
