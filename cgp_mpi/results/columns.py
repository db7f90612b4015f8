"""Tables as dictionaries of equally long arrays."""

from collections.abc import Iterable

import numpy as np

Table = dict[str, np.ndarray]


def take(table: Table, rows: np.ndarray | slice) -> Table:
    return {name: column[rows] for name, column in table.items()}


def text_column(texts: Iterable[str]) -> np.ndarray:
    return np.array([text.encode(errors="replace") for text in texts], "S")


def texts_of(column: np.ndarray) -> list[str]:
    return [text.decode(errors="replace") for text in column.tolist()]
