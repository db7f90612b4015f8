"""Short texts that change when an input does."""

import hashlib
import json
from pathlib import Path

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
