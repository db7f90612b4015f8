"""Decompressing a stretch of a BGZF file between two virtual offsets (SAM specification, section 4.1)."""

from collections.abc import Iterator
from pathlib import Path

from isal import isal_zlib
from isal.igzip_lib import IsalError

_HEADER_BYTES = 18  # a block's size, less 1, is in the last two
_GZIP_WINDOW = 31
WITHIN_BITS = 16  # a virtual offset is (a block's place in the file << WITHIN_BITS) + a place in its content


def read_stretch(path: Path, first: int, last: int, chunk_bytes: int) -> Iterator[bytes]:
    """The content from `first` up to `last`, in chunks. A damaged block raises ValueError."""
    (block, skipped), (last_block, kept) = divmod(first, 1 << WITHIN_BITS), divmod(last, 1 << WITHIN_BITS)
    chunk: list[bytes] = []
    size = 0
    with open(path, "rb", buffering=1 << 20) as file:
        file.seek(block)
        while block <= last_block and (header := file.read(_HEADER_BYTES)):
            block_bytes = max(int.from_bytes(header[-2:], "little") + 1, _HEADER_BYTES)
            try:
                content = isal_zlib.decompress(
                    header + file.read(block_bytes - _HEADER_BYTES), _GZIP_WINDOW, 1 << WITHIN_BITS
                )
            except IsalError as error:  # type: ignore[misc]
                raise ValueError(f"bad compressed block at byte {block}") from error
            chunk.append(content[skipped : kept if block == last_block else None])
            block, skipped, size = block + block_bytes, 0, size + len(content)
            if size >= chunk_bytes:
                yield b"".join(chunk)
                chunk, size = [], 0
    yield b"".join(chunk)
