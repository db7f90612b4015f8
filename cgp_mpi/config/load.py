"""Reading and validating config.yaml."""

import os
import re
from collections.abc import Callable, Container
from dataclasses import fields
from pathlib import Path
from typing import Any, get_args, get_type_hints

from cgp_mpi.config.document import Entry, read_document
from cgp_mpi.config.genomes import find_genomes
from cgp_mpi.config.paths import find_file, find_files, resolve
from cgp_mpi.config.schema import ALTERNATIVES, AUTO, KEYS, SETTINGS, Config
from cgp_mpi.config.settings import Settings
from cgp_mpi.core.dna import genetic_code
from cgp_mpi.core.errors import InputError

MAX_SEED = 2**32 - 1


def load_config(path: str | Path) -> Config:
    document = read_document(Path(path))
    _refuse_misplaced(document, SETTINGS, "this is a setting; indent it under `settings:`")
    entries = document.known_mapping(KEYS, "key")
    if "genomes" not in entries:
        raise document.error("`genomes` is missing; list them as `name: file` lines, or name a folder of FASTA files")
    genomes = find_genomes(entries.pop("genomes"))
    readers = _readers(genomes)
    values = {key: readers[key](entry) for key, entry in entries.items()}
    values.setdefault("output", document.file.absolute().parent.resolve() / Config.output)
    shared = {each.name: values[each.name] for each in fields(Settings) if each.name in KEYS and each.name in values}
    values["settings"] = Settings(**values.get("settings", {}), **shared)
    config = Config(genomes, **values)
    if config.start_from and config.model != AUTO:
        raise entries["start_from"].error("applies only to `model: auto`; remove one of the two")
    _check_output(config, entries.get("output", document))
    return config


def _readers(genomes: dict[str, Path]) -> dict[str, Callable[[Entry], Any]]:
    def per_genome(read: Callable[[Entry], Any]) -> Callable[[Entry], dict[str, Any]]:
        def read_all(entry: Entry) -> dict[str, Any]:
            entries = entry.known_mapping(genomes, "genome")
            return {name: value for name in genomes if name in entries and (value := read(entries[name]))}

        return read_all

    return {
        "alignment": find_files,
        "tree": find_file,
        "model": _model,
        "start_from": lambda entry: tuple(dict.fromkeys(map(_starting_model, entry.items()))),
        "evidence": per_genome(find_files),
        "annotations": per_genome(find_files),
        "training_exclude": per_genome(find_files),
        "advise": per_genome(find_file),
        "alternatives": lambda entry: entry.choice(ALTERNATIVES),
        "genetic_code": _genetic_code,
        "seed": lambda entry: entry.whole_number(0, MAX_SEED),
        "output": resolve,
        "settings": _settings,
    }


def _refuse_misplaced(mapping: Entry, misplaced: Container[str], fix: str) -> None:
    for name, entry in mapping.mapping().items():
        if name in misplaced:
            raise entry.error(fix)


def _model(entry: Entry) -> str | Path:
    """A path, or a name for the model loader to look up."""
    text, path = entry.text(), resolve(entry)
    if text.lower() == AUTO:
        return AUTO
    if os.path.isdir(path) and any(path.glob("*_parameters.cfg")):
        return path
    return text if re.fullmatch(r"[\w-]+", text) and not os.path.isfile(path) else find_file(entry)


def _starting_model(entry: Entry) -> str | Path:
    model = _model(entry)
    if model == AUTO:
        raise entry.error("`auto` cannot start from itself; list model names or files")
    return model


def _genetic_code(entry: Entry) -> int:
    table = entry.whole_number()
    try:
        genetic_code(table)
    except InputError as error:
        raise entry.error(str(error).removeprefix("genetic_code ")) from None
    return table


def _settings(entry: Entry) -> dict[str, Any]:
    _refuse_misplaced(entry, KEYS, "this key belongs at the top level; remove its indentation")
    return {name: _setting(name, each) for name, each in entry.known_mapping(SETTINGS, "setting").items()}


def _setting(name: str, entry: Entry) -> Any:
    hint = get_type_hints(Settings)[name]
    types, limits = get_args(hint) or (hint,), SETTINGS[name].metadata
    if bool in types:
        return entry.truth()
    return (entry.whole_number if int in types else entry.number)(limits["low"], limits["high"])


def _check_output(config: Config, entry: Entry) -> None:
    if os.path.isdir(config.output):
        raise entry.error(f"{config.output} is a folder; name a file, such as results.h5")
    if os.path.realpath(config.output) in map(os.path.realpath, [entry.file, *config.input_files()]):
        raise entry.error(f"{config.output} is also an input; choose another name for the output")
