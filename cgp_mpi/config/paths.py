"""Finding the files that a config names."""

import glob
import os
import re
from pathlib import Path

from cgp_mpi.config.document import Entry

_INDEX_SUFFIXES = (".bai", ".csi", ".crai", ".tbi", ".fai", ".gzi")
_WILDCARD = re.compile(r"[*?\[]")


def resolve(entry: Entry) -> Path:
    """The absolute path that an entry spells, whether or not it exists."""
    return _folder(entry) / os.path.expanduser(_spelling(entry))


def find_file(entry: Entry) -> Path:
    path = resolve(entry)
    if os.path.isdir(path):
        raise entry.error(f"{path} is a folder; name a file")
    if not os.path.exists(path):
        raise entry.error(f"{path} does not exist; paths are relative to the config file")
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        raise entry.error(f"{path} is not a readable file; check its permissions, and save a pipe's output first")
    return path


def find_files(entry: Entry) -> tuple[Path, ...]:
    """The files of a path, a glob or a list of them, each once. A glob's matches are sorted."""
    return tuple(dict.fromkeys(path for item in entry.items() for path in _expand(item)))


def _expand(entry: Entry) -> list[Path]:
    pattern, folder = _spelling(entry), _folder(entry)
    if os.path.exists(resolve(entry)) or not _WILDCARD.search(pattern):
        return [find_file(entry)]
    if pattern.startswith("~"):  # the home folder's own name is no pattern
        home, _, pattern = pattern.partition("/")
        folder /= os.path.expanduser(home)
    matches = [folder / name for name in sorted(glob.glob(pattern, root_dir=folder, recursive=True))]
    files = [path for path in matches if path.suffix not in _INDEX_SUFFIXES and not os.path.isdir(path)]
    if not files:
        raise entry.error(f"no file matches {resolve(entry)}; paths are relative to the config file")
    return files


def _folder(entry: Entry) -> Path:
    return entry.file.absolute().parent.resolve()


def _spelling(entry: Entry) -> str:
    text = entry.text()
    if not text or "\0" in text:
        raise entry.error("expected a path")
    return text.replace("\\", "/")
