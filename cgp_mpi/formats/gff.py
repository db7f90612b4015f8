"""Lines and attributes of the GFF family: GFF3, GTF and the older GFF2."""

import re
from collections.abc import Container, Iterator
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from cgp_mpi.core.errors import InputError
from cgp_mpi.formats.text import excerpt, open_text

MAX_COORDINATE = 2**40
_STRANDS = {"+": 1, "-": -1, ".": 0, "?": 0}
_PHASES = {"0": 0, "1": 1, "2": 2}
_NOT_FEATURES = ("#", "track ", "browser ")
_ATTRIBUTE = re.compile(r'([^\s;="]+)(?:\s*=([^;]*)|\s+"([^"]*)"|\s+([^;]*))?')


class Feature(NamedTuple):
    line: int
    contig: str
    source: str
    kind: str  # in lower case
    start: int  # 0-based
    end: int  # exclusive
    score: str  # as written
    strand: int  # +1, -1, or 0 if unknown
    phase: int  # 0 if unknown
    attributes: str  # as written
    has_phase: bool


def read_features(path: Path, kinds: Container[str] | None = None) -> Iterator[Feature]:
    """The features of a file, up to any sequence at its end; only those of `kinds` (lower case), if given."""
    with open_text(path) as text:
        for number, line in enumerate(text, 1):
            if line.startswith("##FASTA") or (line.startswith(">") and number > 1):
                return
            if line.startswith(_NOT_FEATURES) or line.isspace():
                continue
            columns = line.split("\t", 8)
            if len(columns) < 8:  # pasting turns tabs into spaces
                columns = line.split(maxsplit=8)
            if len(columns) < 8 or not columns[3].strip().lstrip("-").isdecimal():
                raise InputError(
                    f"{path}, line {number}: {excerpt(line)} is not a GFF or GTF line, which has nine columns with "
                    "positions in the fourth and fifth; fix it, or start it with '#'"
                )
            kind = columns[2].strip().lower()
            if kinds is None or kind in kinds:
                yield _feature(path, number, kind, columns)


def _feature(path: Path, number: int, kind: str, columns: list[str]) -> Feature:
    try:
        first, last, strand = int(columns[3]), int(columns[4]), _STRANDS[columns[6].strip()]
    except (ValueError, KeyError):
        raise InputError(
            f"{path}, line {number}: expected two whole positions and a strand (+, - or .), but found "
            f"{excerpt(columns[3])}, {excerpt(columns[4])} and {excerpt(columns[6])}; fix the line"
        ) from None
    if not 1 <= first <= last <= MAX_COORDINATE:
        raise InputError(
            f"{path}, line {number}: {first} to {last} is not an interval; "
            "positions count from 1, and the lower comes first on both strands"
        )
    attributes = columns[8].strip() if len(columns) > 8 else ""
    if attributes.startswith('"') and attributes.endswith('"'):  # a spreadsheet quoted the cell
        attributes = attributes[1:-1].replace('""', '"')
    contig, phase = unquote(columns[0].strip()), _PHASES.get(columns[7].strip())
    return Feature(
        number, contig, columns[1], kind, first - 1, last, columns[5], strand, phase or 0, attributes, phase is not None
    )


def parse_attributes(text: str) -> dict[str, str]:
    """`key=value` (unescaped) and `key "value"` pairs. A repeated key keeps its first value."""
    return {
        key: unquote(escaped.strip()) if escaped else quoted or bare.strip()
        for key, escaped, quoted, bare in reversed(_ATTRIBUTE.findall(text))
    }


def find_attribute(text: str, key: str) -> list[str]:
    """The values of one attribute, such as a feature's several parents. Far faster than parsing them all."""
    place = text.find(key)
    while place >= 0:
        if _starts_attribute(text, place) and (match := _ATTRIBUTE.match(text, place)) and match[1] == key:
            if match[2] is not None:
                return [unquote(value.strip()) for value in match[2].split(",") if value.strip()]
            value = match[3] or (match[4] or "").strip()
            return [value] if value else []
        place = text.find(key, place + 1)
    return []


def _starts_attribute(text: str, place: int) -> bool:
    while place and text[place - 1] in " \t":
        place -= 1
    return place == 0 or text[place - 1] == ";"
