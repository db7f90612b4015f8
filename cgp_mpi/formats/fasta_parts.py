"""Converting a large FASTA file in parts.

A part does not know its line numbers, so a file with a fault is read again as a whole, which finds the fault and says
where it is.
"""

import io
from collections.abc import Sequence
from pathlib import Path

from cgp_mpi.core.errors import InputError
from cgp_mpi.formats.fasta import Genome, index_genome, join_stores, write_store
from cgp_mpi.formats.parts import open_part, split_file
from cgp_mpi.formats.text import open_binary

Parts = list[Genome] | None  # the records of one part: none or one store; None if they have a fault


def split_fasta(fasta: Path) -> list[range]:
    """The parts to convert apart: just one unless the file starts with a header."""
    with open_binary(fasta) as stream:
        return split_file(fasta) if stream.read(1) == b">" else [range(fasta.stat().st_size)]


def index_part(fasta: Path, part: range, folder: Path) -> Parts:
    if len(part) == fasta.stat().st_size:
        return [index_genome(fasta, folder)]
    with open_part(fasta, part, b">") as stream:
        if not stream.peek():  # type: ignore[attr-defined]
            return []
        try:
            write_store(fasta, io.TextIOWrapper(stream, "utf-8"), folder / "part.genome")
        except (InputError, UnicodeDecodeError):
            return None
    return [Genome(folder / "part.genome")]


def join_parts(fasta: Path, parts: Sequence[Parts], folder: Path) -> Genome:
    stores = [store for part in parts for store in part or ()]
    names = [name for store in stores for name in store.names]
    if None in parts or len(set(names)) < len(names):
        return index_genome(fasta, folder)
    return stores[0] if len(stores) == 1 else join_stores(stores, folder / "joined.genome")
