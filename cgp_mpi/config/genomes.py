"""The `genomes` key: names and their files."""

import os
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from cgp_mpi.config.document import Entry
from cgp_mpi.config.paths import find_file, find_files, resolve

MAX_NAME_BYTES = 200  # leaves room for suffixes in a file name
_FASTA_SUFFIX = re.compile(r"\.(fa|fasta|fna|fas|fsa|mfa)(\.(gz|bgz|bz2|xz))?$", re.IGNORECASE)


def find_genomes(entry: Entry) -> dict[str, Path]:
    """From a mapping of names to files, or from files, folders and globs whose files give the names."""
    genomes: dict[str, Path] = {}
    spellings: dict[str, str] = {}
    for name, path, source in _named_files(entry):
        _check_name(name, source)
        folded = unicodedata.normalize("NFC", name).casefold()
        if first := spellings.get(folded):
            raise source.error(
                f"{first!r} ({genomes[first]}) and {name!r} ({path}) would share their output files; "
                "give them names that differ in more than case, as `name: file` lines"
            )
        spellings[folded], genomes[name] = name, path
    if not genomes:
        raise entry.error("lists no genome; add `name: file` lines")
    return genomes


def _named_files(entry: Entry) -> Iterator[tuple[str, Path, Entry]]:
    for item in entry.items():
        if item.is_mapping:
            yield from ((name, find_file(each), each) for name, each in item.mapping().items())
        else:
            files = _fasta_files(item) if os.path.isdir(resolve(item)) else find_files(item)
            yield from ((_name_of(path), path, item) for path in files)


def _fasta_files(entry: Entry) -> list[Path]:
    folder = resolve(entry)
    files = sorted(path for path in folder.glob("[!.]*") if _FASTA_SUFFIX.search(path.name))
    if not files:
        raise entry.error(f"{folder} has no .fa, .fasta or .fna file; name the files, or use a glob")
    return files


def _name_of(path: Path) -> str:
    name, count = _FASTA_SUFFIX.subn("", path.name)
    return name if count else Path(path.name.removesuffix(".gz")).stem


def _check_name(name: str, source: Entry) -> None:
    is_safe = name.isprintable() and name == name.strip() and not re.search(r"^\.|[/\\]", name)
    if not (is_safe and 0 < len(name.encode()) <= MAX_NAME_BYTES):
        raise source.error(
            f"the genome name {name!r} cannot name an output file; use 1 to {MAX_NAME_BYTES} characters, "
            "with no slash, no dot at the start and no space at either end"
        )
