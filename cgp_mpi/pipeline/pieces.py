"""How one round of tasks hands rows to the next: each writes a piece for every task that needs some.

Rank 0 sees only where the pieces lie.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from cgp_mpi.pipeline.values import read_value


class Piece(NamedTuple):
    """A value in a file."""

    path: str
    end: int

    def read(self) -> Any:
        return read_value(Path(self.path), self.end)


def by_receiver(files: Iterable[tuple[Path, Mapping[int, int]]]) -> dict[int, list[Piece]]:
    """The pieces for each receiver, given for each file where the piece for each receiver ends. Others get none."""
    pieces = defaultdict(list)
    for path, ends in files:
        name = str(path)
        for receiver, end in ends.items():
            pieces[receiver].append(Piece(name, end))
    return pieces


def gather(pieces: Sequence[Piece]) -> Any:
    """Join pieces that are dictionaries, to any depth, of arrays."""
    return _join([piece.read() for piece in pieces])


def _join(parts: list[Any]) -> Any:
    if isinstance(parts[0], dict):
        return {name: _join([part.pop(name) for part in parts]) for name in list(parts[0])}
    return np.concatenate(parts)
