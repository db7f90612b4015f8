"""A transcript assembler, as a tool file describes it."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cgp_mpi.advising.space import FLAG, INTEGER, KINDS, Parameter, Vector
from cgp_mpi.config.advisor_set import SHIPPED_FOLDER
from cgp_mpi.config.document import Entry, read_document
from cgp_mpi.config.paths import find_file, resolve
from cgp_mpi.core.errors import InputError
from cgp_mpi.formats.names import suggestion

SHIPPED_TOOLS = ("stringtie", "scallop")
READS, OUTPUT, PARAMETERS = "{reads}", "{output}", "{parameters}"
STEP_RANGE = 4  # a first step is so many smallest steps, unless the file says otherwise
MOST_DOUBLINGS = 30  # in one step of a logarithmic parameter

_KEYS = ("program", "arguments", "confidence", "parameters", "advisor_set")
_NUMBER_KEYS = ("option", "type", "default", "min", "max", "step", "smallest_step", "scale")
_PLACEHOLDER = re.compile(r"\{\w+\}")


class Tool(NamedTuple):
    program: str  # a name to look up in PATH, or an absolute path
    arguments: list[str]  # with placeholders
    confidence: str  # the attribute that ranks transcripts
    space: list[Parameter]
    options: dict[str, str]  # by parameter
    advisor_set: Path | None
    fixed_options: Sequence[str] = ()  # the user's, for every trial
    timeout: float = 6 * 3600  # seconds for one trial

    def command(self, reads: Path, output: str, vector: Vector) -> list[str]:
        """Parameters at their default are left out, so the default trial is the program as it comes."""
        files, words = {READS: str(reads), OUTPUT: output}, [self.program]
        for argument in self.arguments:
            if argument == PARAMETERS:
                words += [*self.fixed_options, *self.option_words(vector)]
            else:
                words.append(_PLACEHOLDER.sub(lambda match: files[match[0]], argument))
        return words

    def option_words(self, vector: Vector) -> list[str]:
        words = []
        for name, value in vector:
            option, text = self.options[name], np.format_float_positional(float(value), trim="-")
            words += [option] if value is True else [option + text] if option.endswith("=") else [option, text]
        return words


def load_tool(name_or_path: str) -> Tool:
    shipped = name_or_path.lower() in SHIPPED_TOOLS
    path = SHIPPED_FOLDER / f"{name_or_path.lower()}.yaml" if shipped else Path(name_or_path)
    if not os.path.isfile(path):
        hint = suggestion(name_or_path, SHIPPED_TOOLS)
        raise InputError(f"--tool {name_or_path}: is neither a tool file nor a shipped tool; {hint}")
    document = read_document(path)
    entries = _with_keys(document, _KEYS, ("program", "arguments", "parameters"))
    program, parameters = entries["program"], entries["parameters"].mapping()
    space = [_parameter(name, entry) for name, entry in parameters.items()]
    return Tool(
        program=str(resolve(program)) if "/" in program.text() else _word(program),
        arguments=_arguments(entries["arguments"]),
        confidence=entries["confidence"].text() if "confidence" in entries else "cov",
        space=space,
        options={name: _word(entry.mapping()["option"]) for name, entry in parameters.items()},
        advisor_set=find_file(entries["advisor_set"]) if "advisor_set" in entries else None,
    )


def _with_keys(entry: Entry, known: Sequence[str], required: Sequence[str]) -> dict[str, Entry]:
    entries = entry.known_mapping(known, "key")
    if missing := [key for key in required if key not in entries]:
        raise entry.error(f"`{missing[0]}` is missing; add it")
    return entries


def _word(entry: Entry) -> str:
    if "\0" in entry.text():
        raise entry.error("a command cannot hold a NUL character; remove it")
    return entry.text()


def _arguments(entry: Entry) -> list[str]:
    arguments = [_word(item) for item in entry.items()]
    if PARAMETERS not in arguments or not any(READS in argument for argument in arguments):
        raise entry.error(f"expected a list, one word an item, with '{READS}' and '{PARAMETERS}'; no shell splits it")
    for item, argument in zip(entry.items(), arguments, strict=True):
        if argument != PARAMETERS and (unknown := set(_PLACEHOLDER.findall(argument)) - {READS, OUTPUT}):
            raise item.error(f"{min(unknown)} cannot stand here; use {READS}, {OUTPUT}, or {PARAMETERS} on its own")
    return arguments


def _parameter(name: str, entry: Entry) -> Parameter:
    kind = _with_keys(entry, _NUMBER_KEYS, ("option", "type"))["type"].choice(KINDS)
    if kind == FLAG:
        entry.known_mapping(("option", "type"), "key for a flag")
        return Parameter(name, False, 0, 1, 1, 1, FLAG)
    entries = _with_keys(entry, _NUMBER_KEYS, ("default", "min", "max", "step"))
    read = Entry.whole_number if kind == INTEGER else Entry.number
    logarithmic = "scale" in entries and entries["scale"].choice(("linear", "log")) == "log"
    low = _positive(entries["min"], read(entries["min"])) if logarithmic else read(entries["min"])
    high = read(entries["max"], low)
    default = read(entries["default"], low, high)
    step = entries["step"].number(0, MOST_DOUBLINGS) if logarithmic else read(entries["step"])
    smallest = _positive(entries["step"], step) / STEP_RANGE
    if "smallest_step" in entries:
        smallest = _positive(entries["smallest_step"], entries["smallest_step"].number(0, step))
    if kind == INTEGER and not logarithmic:
        smallest = max(smallest, 1)
    return Parameter(name, default, low, high, step, smallest, kind, logarithmic)


def _positive(entry: Entry, value: float) -> float:
    if value <= 0:
        raise entry.error("must be above 0")
    return value
