"""A YAML or JSON document whose values know their line, and stay text until a type is asked for.

YAML's own typing would turn genomes named `no` or `2.10` into False and 2.1.
"""

import math
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import yaml

from cgp_mpi.core.errors import InputError
from cgp_mpi.formats.names import suggestion
from cgp_mpi.formats.text import excerpt, open_binary

MAX_SIZE = 8 << 20  # bytes
MAX_DEPTH = 20  # nested lists and mappings
_EMPTY = ("", "~", "null", "Null", "NULL")
_TRUTHS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


@dataclass(frozen=True)
class Entry:
    """One value of a document."""

    file: Path
    key: str  # the keys that lead to it, such as `evidence: mm10`
    node: yaml.Node
    line: int

    def error(self, message: str) -> InputError:
        return InputError(f"{self.file}, line {self.line}: {self.key + ': ' if self.key else ''}{message}")

    @property
    def is_empty(self) -> bool:
        return isinstance(self.node, yaml.ScalarNode) and not self.node.style and self.node.value in _EMPTY

    @property
    def is_mapping(self) -> bool:
        return isinstance(self.node, yaml.MappingNode)

    def mapping(self) -> dict[str, "Entry"]:
        if not self.is_mapping:
            raise self.error("expected `name: value` lines, with a space after each colon")
        entries: dict[str, Entry] = {}
        for key_node, node in self.node.value:
            key = self._child(key_node)
            name = key.text()
            if name in entries:
                raise key.error(f"{name!r} is given twice, first on line {entries[name].line}; keep one")
            entries[name] = Entry(self.file, f"{self.key}: {name}" if self.key else name, node, key.line)
        return entries

    def known_mapping(self, known: Collection[str], what: str) -> dict[str, "Entry"]:
        """The entries that have a value. Every key must be one of `known`."""
        entries = self.mapping()
        for name, entry in entries.items():
            if name not in known:
                raise entry.error(f"unknown {what}; {suggestion(name, known)}")
        return {name: entry for name, entry in entries.items() if not entry.is_empty}

    def items(self) -> list["Entry"]:
        """The items of a list. Any other value is a list of one."""
        return [self._child(node) for node in self.node.value] if isinstance(self.node, yaml.SequenceNode) else [self]

    def text(self) -> str:
        if not isinstance(self.node, yaml.ScalarNode):
            raise self.error("expected one value here; check the indentation, and quote text that has [, { or ': '")
        return self.node.value

    def choice(self, choices: Collection[str]) -> str:
        text = self.text().strip().lower()
        if text not in choices:
            raise self.error(f"{excerpt(self.text())} is not a choice; {suggestion(text, choices)}")
        return text

    def truth(self) -> bool:
        return _TRUTHS[self.choice(_TRUTHS)]

    def number(self, low: float = -math.inf, high: float = math.inf) -> float:
        try:
            value = float(self.text())
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise self.error(f"{excerpt(self.text())} is not a number; write it like 1500 or 0.25")
        if not low <= value <= high:
            raise self.error(f"{self.text()} is out of range; choose from {low:.12g} to {high:.12g}")
        return value

    def whole_number(self, low: float = -math.inf, high: float = math.inf) -> int:
        value = self.number(low, high)
        if not value.is_integer():
            raise self.error(f"{self.text()} is not a whole number; round it")
        return int(value)

    def _child(self, node: yaml.Node) -> "Entry":
        return Entry(self.file, self.key, node, node.start_mark.line + 1)


def read_document(path: Path) -> Entry:
    with open_binary(path) as file:
        content = file.read(MAX_SIZE + 1)
    if len(content) > MAX_SIZE:
        raise InputError(f"{path}: is over {MAX_SIZE >> 20} MB, too large for a YAML file; check the path")
    try:
        _refuse_deep_nesting(path, content)
        node = yaml.compose(content, yaml.CBaseLoader)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        raise InputError(
            f"{path}, line {mark.line + 1 if mark else 1}: not valid YAML ({error.problem}); indent with spaces, "
            "not tabs, and put single quotes around text that starts with * or has ': ' or a backslash"
        ) from None
    except yaml.YAMLError:
        raise InputError(f"{path}: is not YAML text; check the path, and save the file as UTF-8") from None
    if node is None:
        raise InputError(f"{path}: is empty; write `name: value` lines")
    return Entry(path, "", node, node.start_mark.line + 1)


def _refuse_deep_nesting(path: Path, content: bytes) -> None:
    """libyaml's composer would overflow the stack."""
    depth = 0
    for event in yaml.parse(content, yaml.CBaseLoader):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_DEPTH:
            raise InputError(f"{path}: has lists or mappings over {MAX_DEPTH} deep; close the brackets")
