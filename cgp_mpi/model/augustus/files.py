"""The two kinds of file in a species folder: the `.cfg` of options, and `.pbl` files of tables."""

import os
import re
from pathlib import Path

import numpy as np

from cgp_mpi.core.dna import UNKNOWN, encode
from cgp_mpi.core.errors import InputError
from cgp_mpi.formats.names import some_names
from cgp_mpi.formats.text import excerpt, open_binary

OPTIONS_SUFFIX = "_parameters.cfg"
SHARED = 0  # in place of a GC class, for the sections before the first
LARGEST_COUNT = 1 << 20


class Options:
    """A folder's `*_parameters.cfg`, whatever the folder is called."""

    def __init__(self, folder: Path) -> None:
        found = sorted(folder.glob(f"[!.]*{OPTIONS_SUFFIX}"))
        found = [path for path in found if path.name == folder.name + OPTIONS_SUFFIX] or found
        if len(found) != 1:
            held = some_names([path.name for path in found]) or "none"
            raise InputError(
                f"{folder}: an AUGUSTUS species folder has one file named *{OPTIONS_SUFFIX}, but this has {held}; "
                "give the folder that holds one species' .cfg and .pbl files"
            )
        self.path, self.species = found[0], found[0].name.removesuffix(OPTIONS_SUFFIX)
        self.values = _read_options(self.path, set())

    def number(self, key: str, default: float | None, low: float, high: float) -> float:
        text = self.values.get(key, "" if default is None else str(default))
        try:
            if low <= float(text) <= high:
                return float(text)
        except ValueError:
            pass
        found = excerpt(text) if text else "missing"
        raise InputError(f"{self.path}: {key} is {found}; it should be a number from {low} to {high}")

    def integer(self, key: str, default: int | None, low: int, high: int) -> int:
        return int(self.number(key, default, low, high))

    def is_on(self, key: str, default: bool) -> bool:
        return self.values.get(key, str(default)).lower() in ("true", "on", "yes", "t", "y", "1")

    def tables(self, key: str) -> "TableFile":
        """The `.pbl` file that an option names."""
        path = self.path.parent / self.values.get(key, "")
        if not os.path.isfile(path):
            raise InputError(
                f"{self.path}: {key} is {excerpt(self.values.get(key, ''))}, which is no file in the folder; "
                "correct the name, or train the species with etraining if it is only a template"
            )
        return TableFile(path)


class TableFile:
    """Sections by name and GC class, the classes counting from 1."""

    def __init__(self, path: Path) -> None:
        self.path, self._texts, gc_class = path, {}, SHARED
        parts = re.split(r"\[([A-Za-z0-9_]{1,30})\]", _without_comments(path))
        for name, text in zip(parts[1::2], parts[2::2], strict=True):
            if name.isdigit():
                gc_class, name = int(name), ""
            self._texts[name, gc_class] = text

    def has(self, name: str, gc_class: int = SHARED) -> bool:
        return (name, gc_class) in self._texts

    def section(self, name: str, gc_class: int = SHARED) -> "Section":
        """With an empty name, what follows the class's own header."""
        place = f"{self.path}: [{name or gc_class}]" + (f" of GC class {gc_class}" if name and gc_class else "")
        if not self.has(name, gc_class):
            raise InputError(f"{place} is missing; restore the file, or run etraining again with the folder's options")
        return Section(place, self._texts[name, gc_class].split())


class Section:
    """Tokens that are read by count, since old files have stray tables before the next header."""

    def __init__(self, place: str, tokens: list[str]) -> None:
        self._place, self._tokens, self._next = place, tokens, 0

    @property
    def left(self) -> int:
        return len(self._tokens) - self._next

    def refuse(self, problem: str) -> InputError:
        return InputError(
            f"{self._place} {problem}; restore the file, or run etraining again with the folder's options"
        )

    def take(self, count: int) -> list[str]:
        if count > self.left:
            raise self.refuse("ends too early")
        self._next += count
        return self._tokens[self._next - count : self._next]

    def numbers(self, count: int) -> np.ndarray:
        return self._parse(self.take(count))

    def count(self, most: int = LARGEST_COUNT) -> int:
        (value,) = self.numbers(1)
        if value > most:
            raise self.refuse(f"has a size or order of {value:g}, but at most {most} is supported")
        return int(value)

    def listed_words(self, length: int, rows: int, columns: int = 1) -> np.ndarray:
        """float64[columns, 4**length] from rows of a word and its values; NaN for a word that is not listed."""
        tokens = self.take(rows * (columns + 1))
        words = tokens[:: columns + 1]
        bases = encode("".join(words).upper())
        if set(map(len, words)) - {length} or np.any(bases >= UNKNOWN):
            raise self.refuse(f"should list words of {length} bases")
        del tokens[:: columns + 1]
        table = np.full((columns, 4**length), np.nan)
        table[:, bases.reshape(rows, length) @ 4 ** np.arange(length)[::-1]] = (
            self._parse(tokens).reshape(rows, columns).T
        )
        return table

    def all_words(self, length: int, columns: int = 1) -> np.ndarray:
        table = self.listed_words(length, 4**length, columns)
        if np.isnan(table).any():
            raise self.refuse("lists a word twice")
        return table

    def _parse(self, tokens: list[str]) -> np.ndarray:
        try:
            values = np.array(tokens, float)
        except ValueError:
            raise self.refuse("has text where a number should be") from None
        if not np.all(np.isfinite(values) & (values >= 0)):
            raise self.refuse("has a number that is negative or not finite")
        return values


def _without_comments(path: Path) -> str:
    """Comments come in any encoding."""
    with open_binary(path) as stream:
        return re.sub(r"#[^\r\n]*", "", stream.read().decode("utf-8-sig", "replace"))


def _read_options(path: Path, seen: set[str]) -> dict[str, str]:
    """The last value of each key."""
    seen.add(os.path.realpath(path))
    values: dict[str, str] = {}
    for line in _without_comments(path).replace("\0", "").splitlines():
        match line.split():
            case ["include", name, *_] if os.path.realpath(path.parent / name) not in seen:
                values |= _read_options(path.parent / name, seen)
            case [key, value, *_]:
                values[key] = value
    return values
