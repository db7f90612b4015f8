"""Lessons wait in files, so that any rank can use them and none has to hold them all."""

import mmap
import pickle
from pathlib import Path
from typing import NamedTuple

from cgp_mpi.training.descent import Lesson

ALIGNMENT = 64  # bytes; each array starts at a multiple of it


class Shelved(NamedTuple):
    """A handle on a lesson. Its file has the pickle and then each of its arrays."""

    path: Path
    sizes: list[int]  # in bytes, of those
    rows: list[int]  # of its tables

    def load(self) -> Lesson:
        """The lesson, with arrays that are mapped from the file. Changes to them stay in this process."""
        with self.path.open("rb") as file:
            data = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY))
        parts, start = [], 0
        for size in self.sizes:
            parts.append(data[start : start + size])
            start += size + -size % ALIGNMENT
        return pickle.loads(parts[0], buffers=parts[1:])


def shelve(lesson: Lesson, path: Path) -> Shelved:
    buffers: list[pickle.PickleBuffer] = []
    parts = [memoryview(pickle.dumps(lesson, 5, buffer_callback=buffers.append)), *(each.raw() for each in buffers)]
    path.unlink(missing_ok=True)  # it may be mapped
    with path.open("wb") as file:
        for part in parts:
            file.writelines([part, bytes(-len(part) % ALIGNMENT)])
    return Shelved(path, list(map(len, parts)), list(map(len, lesson.tables)))
