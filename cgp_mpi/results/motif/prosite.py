"""The syntax of PROSITE patterns, with ScanProsite's extensions: `*`, and dashes that may be left out."""

import re
from string import ascii_uppercase
from typing import NamedTuple

from cgp_mpi.core.errors import InputError

ANY = frozenset(ascii_uppercase)
UNBOUNDED = 1 << 40  # repeats; more than any protein has residues

_AMBIGUOUS = {"B": "DN", "Z": "EQ", "J": "IL"}
_ELEMENT = re.compile(r"(?P<letter>[A-Z])|\[(?P<allowed><?[A-Z]+>?|<?[A-Z]+<|>[A-Z]+)\]|\{(?P<barred>[A-Z]+)\}")
_REPEAT = re.compile(r"\((?P<fewest>[0-9]{1,9})(,(?P<most>[0-9]{1,9}))?\)|\*")


class Element(NamedTuple):
    residues: frozenset[str]
    fewest: int
    most: int
    or_terminus: str = ""  # < or >: that end of the protein may stand in for the residue, as in [G>]


class Prosite(NamedTuple):
    elements: list[Element]
    at_start: bool
    at_end: bool


def parse_prosite(pattern: str) -> Prosite:
    text = "".join(pattern.split()).removesuffix(".")
    at_start, at_end = text.startswith("<"), text.endswith(">")
    position, end = int(at_start), len(text) - at_end
    elements: list[Element] = []
    while True:
        element, after = _read_element(text, position)
        if (element.or_terminus == "<" and elements) or (element.or_terminus == ">" and after < end):
            raise _fault(text, position, "< may stand only in the first element and > only in the last")
        elements.append(element)
        if after == end:
            return Prosite(elements, at_start, at_end)
        position = after + text.startswith("-", after)


def _read_element(text: str, position: int) -> tuple[Element, int]:
    capitals = text.encode("ascii", "replace").upper().decode()
    if not (match := _ELEMENT.match(capitals, position)):
        raise _fault(text, position, "expected an amino acid, x, a choice such as [ST] or an exclusion such as {P}")
    listed = match["letter"] or match["allowed"] or match["barred"]
    residues = ANY if "X" in listed else ANY.intersection("".join(_AMBIGUOUS.get(each, each) for each in listed))
    if match["barred"] and not (residues := ANY - residues):
        raise _fault(text, position, "this excludes every amino acid")
    terminus = listed.strip(ascii_uppercase)[:1]
    if not (repeat := _REPEAT.match(text, match.end())):
        if text.startswith("(", match.end()):
            raise _fault(text, match.end(), "expected a count such as (3) or a range such as (2,4)")
        return Element(residues, 1, 1, terminus), match.end()
    fewest, most = int(repeat["fewest"] or 0), int(repeat["most"] or repeat["fewest"] or UNBOUNDED)
    if fewest > most:
        raise _fault(text, repeat.start(), f"write the smaller number first: ({most},{fewest})")
    if terminus:
        raise _fault(text, repeat.start(), "an element with < or > cannot be repeated")
    return Element(residues, fewest, most), repeat.end()


def _fault(text: str, position: int, problem: str) -> InputError:
    return InputError(
        f"malformed PROSITE pattern: {problem}\n  {text}\n  {' ' * position}^\nFor a regular expression, add --regex."
    )
