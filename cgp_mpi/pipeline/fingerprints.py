"""Short texts that change when an input does."""

import hashlib
import json
from dataclasses import asdict
from pathlib import Path

from cgp_mpi.config.schema import KEYS, Config
from cgp_mpi.parallel.pool import Pool

WHOLE_FILE_BYTES = 16 << 20  # a larger file is known by its size, modification time and first bytes
HEAD_BYTES = 1 << 16
DIGEST_LENGTH = 16  # hexadecimal digits


def digest(*values: object) -> str:
    """A fingerprint of JSON data and paths."""
    return hashlib.sha256(json.dumps(values, default=str).encode()).hexdigest()[:DIGEST_LENGTH]


def fingerprint(path: Path) -> str:
    """A fingerprint of a file, or of the files in a folder."""
    if path.is_dir():
        return digest([(file.name, fingerprint(file)) for file in sorted(path.iterdir()) if file.is_file()])
    status = path.stat()
    with path.open("rb") as file:
        if status.st_size <= WHOLE_FILE_BYTES:
            return f"size={status.st_size} sha256={hashlib.file_digest(file, 'sha256').hexdigest()}"
        head = hashlib.sha256(file.read(HEAD_BYTES)).hexdigest()
    return f"size={status.st_size} modified={status.st_mtime_ns} head={head[:DIGEST_LENGTH]}"


class InputKeys:
    """Fingerprints of a config's values, in which files count by what they hold and not by where they lie."""

    def __init__(self, config: Config, pool: Pool) -> None:
        paths = config.input_files()
        self.files = dict(zip(paths, pool.map(fingerprint, paths), strict=True))
        self._values = asdict(config)

    def of(self, *keys: str) -> str:
        """The fingerprint of some of the config's keys."""
        return digest(json.dumps([self._values[key] for key in keys], default=self.files.__getitem__))

    def by_key(self) -> dict[str, str]:
        """The fingerprint of each key that the result depends on."""
        return {key: self.of(key) for key in KEYS if key != "output"}
