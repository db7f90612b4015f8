"""Tables as dictionaries of equally long arrays, and rows that come in runs."""

from collections.abc import Iterable

import numpy as np

from cgp_mpi.synteny.intervals import differs_from_previous

Table = dict[str, np.ndarray]


def take(table: Table, rows: np.ndarray) -> Table:
    return {name: column[rows] for name, column in table.items()}


def text_column(texts: Iterable[str]) -> np.ndarray:
    return np.array([text.encode(errors="replace") for text in texts], "S")


def texts_of(column: np.ndarray) -> list[str]:
    return [text.decode(errors="replace") for text in column.tolist()]


def owners(counts: np.ndarray) -> np.ndarray:
    """For runs of the given lengths, the run of each row."""
    return np.repeat(np.arange(len(counts)), counts)


def first_rows(counts: np.ndarray) -> np.ndarray:
    """For runs of the given lengths, the first row of each run."""
    return np.cumsum(counts, dtype=np.int64) - counts


def runs(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first row and the length of each run of equal values."""
    firsts = np.flatnonzero(differs_from_previous(values))
    return firsts, np.diff(firsts, append=len(values))
