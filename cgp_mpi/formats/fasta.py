"""Genomes: a FASTA file is streamed once into a store, from which any interval can be read.

A store is one file: a byte for each base (core.dna codes), the contig table as JSON, and the
table's offset as eight bytes. A joined store has only the table, which points into other stores.
"""

import json
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import BinaryIO, NamedTuple, TextIO

import numpy as np

from cgp_mpi.core.dna import BASE_BITS, MASKED, UNKNOWN, encode
from cgp_mpi.core.errors import InputError
from cgp_mpi.core.files import replacing
from cgp_mpi.core.genes import Span
from cgp_mpi.core.intervals import first_rows
from cgp_mpi.formats.genbank import is_genbank, read_records
from cgp_mpi.formats.text import excerpt, open_text

CHUNK_LENGTH = 1 << 18  # characters read at a time
MAX_HEADER_LENGTH = 1 << 20  # characters
MAX_CONTIG_LENGTH = 2**31 - 2**16  # bases; positions fit 32 bits, and one system call reads a whole contig
SURVEY_LENGTH = 16_000_000  # bases that a quick look reads
_OFFSET_BYTES = 8

_NOT_DNA = 255
_BASES = b"ACGTUacgtu"
_UNKNOWN_BASES = b"NRYSWKMBDHVXnryswkmbdhvx-."
_CODES = dict(zip(_BASES, encode(_BASES).tolist(), strict=True)) | dict.fromkeys(_UNKNOWN_BASES, UNKNOWN)
_TRANSLATION = bytes(_CODES.get(letter, _NOT_DNA) for letter in range(256))
_SPACE = b" \t\n"
_CASES = {"upper": encode("ACGT").tolist(), "lower": encode("acgt").tolist()}


class _Contigs(NamedTuple):
    names: list[str]
    lengths: np.ndarray
    files: list[str]  # the store that has each contig's bases
    offsets: np.ndarray  # of each contig's first base there
    numbers: dict[str, int]
    cases: set[str]  # those of _CASES that occur in the genome


@cache
def _contigs_of(store: Path) -> _Contigs:
    with open(store, "rb") as file:
        file.seek(-_OFFSET_BYTES, os.SEEK_END)
        file.seek(int.from_bytes(file.read(), "little"))
        table, cases = json.loads(file.read()[:-_OFFSET_BYTES])
    names = [name for part in table.values() for name in part]
    files = [path for file, part in table.items() for path in [file or str(store)] * len(part)]
    lengths = [np.array(list(part.values()), np.int64) for part in table.values()]
    offsets = np.concatenate([first_rows(each) for each in lengths])
    numbers = {name: i for i, name in enumerate(names)}
    return _Contigs(names, np.concatenate(lengths), files, offsets, numbers, set(cases))


@dataclass(frozen=True)
class Genome:
    """A handle on a store. It pickles as a path, and keeps no file open and no bases in memory."""

    store: Path

    @property
    def names(self) -> list[str]:
        """Contig names, in the FASTA's order."""
        return _contigs_of(self.store).names

    @property
    def lengths(self) -> np.ndarray:
        return _contigs_of(self.store).lengths

    @property
    def is_lower_case(self) -> bool:
        """Whether every base is. That says nothing about repeats, so `fetch` gives such a genome unmasked."""
        return _contigs_of(self.store).cases == {"lower"}

    def number_of(self, name: str) -> int | None:
        """The contig's place in `names`, or None if the genome lacks it."""
        return _contigs_of(self.store).numbers.get(name)

    def fetch(self, contig: int, start: int, end: int) -> np.ndarray:
        """The codes of an interval that lies inside the contig."""
        contigs = _contigs_of(self.store)
        if not 0 <= start <= end <= contigs.lengths[contig]:
            raise IndexError(f"{start} to {end} is outside {contigs.names[contig]} ({contigs.lengths[contig]} bases)")
        codes = np.empty(end - start, np.uint8)
        descriptor = os.open(contigs.files[contig], os.O_RDONLY)
        try:
            if os.preadv(descriptor, [codes.data], contigs.offsets[contig] + start) != end - start:
                raise OSError(f"{contigs.files[contig]} is truncated; delete it and run again")
        finally:
            os.close(descriptor)
        return codes & BASE_BITS if self.is_lower_case else codes

    def fetch_spans(self, contig: int, spans: list[Span]) -> np.ndarray:
        """The codes of one or more intervals of a contig, joined."""
        return np.concatenate([self.fetch(contig, start, end) for start, end in spans])


def index_genome(fasta: Path, folder: Path) -> Genome:
    """Convert a FASTA (or GenBank) file into a store in `folder`, which is for this genome alone."""
    store = folder.absolute() / "whole.genome"
    with open_text(fasta) as text:
        folder.mkdir(parents=True, exist_ok=True)
        write_store(fasta, text, store)
    return Genome(store)


def write_store(fasta: Path, text: TextIO, store: Path) -> None:
    """Store the records in `text`, which comes from `fasta`."""
    lengths: dict[str, int] = {}
    cases: set[str] = set()
    with replacing(store) as temporary, open(temporary, "wb") as file:
        for name, codes in _read_pieces(fasta, text):
            lengths[name] = lengths.get(name, 0) + file.write(codes)
            cases.update(case for case in _CASES.keys() - cases if any(base in codes for base in _CASES[case]))
            if lengths[name] > MAX_CONTIG_LENGTH:
                raise InputError(f"{fasta}: contig {name!r} has over {MAX_CONTIG_LENGTH:,} bases; split it at a gap")
        _write_table({"": lengths}, cases, file)


def join_stores(parts: Sequence[Genome], store: Path) -> Genome:
    """A genome with the contigs of all the parts, whose bases stay where they are."""
    table = {str(part.store): dict(zip(part.names, part.lengths.tolist(), strict=True)) for part in parts}
    with replacing(store) as temporary, open(temporary, "wb") as file:
        _write_table(table, {case for part in parts for case in _contigs_of(part.store).cases}, file)
    return Genome(store)


class Survey(NamedTuple):
    """What the start of a genome's file shows."""

    lengths: dict[str, int]  # of the contigs seen; unless `complete`, the last may be longer
    complete: bool  # the whole file was read
    bases: int  # in the whole file; unless `complete`, estimated from its size
    masked_share: float
    unknown_share: float


def survey_genome(fasta: Path, limit: int = SURVEY_LENGTH) -> Survey:
    """Validate about the first `limit` bases of a genome, writing nothing."""
    lengths: dict[str, int] = {}
    seen = masked = unknown = 0
    complete, share_read = True, 1.0
    with open_text(fasta) as text:
        for name, codes in _read_pieces(fasta, text):
            if seen >= limit:
                complete, share_read = False, os.lseek(text.fileno(), 0, os.SEEK_CUR) / os.stat(fasta).st_size
                break
            lengths[name] = lengths.get(name, 0) + len(codes)
            seen += len(codes)
            masked += int(np.count_nonzero(np.frombuffer(codes, np.uint8) >= MASKED))
            unknown += codes.count(UNKNOWN)
    return Survey(lengths, complete, round(seen / share_read), masked / seen, unknown / seen)


def _write_table(table: dict[str, dict[str, int]], cases: set[str], file: BinaryIO) -> None:
    """Contig lengths by the store that has their bases; the empty name is this one."""
    file.write(json.dumps([table, sorted(cases)]).encode() + file.tell().to_bytes(_OFFSET_BYTES, "little"))


def _read_pieces(path: Path, text: TextIO) -> Iterator[tuple[str, bytes]]:
    """Contig names with consecutive pieces of their codes. Contigs without bases are left out."""
    seen: set[str] = set()
    name, has_bases = "", False
    for line, header, letters in _split_genbank(path, text) if is_genbank(path) else _split_fasta(path, text):
        if header is not None:
            name = _contig_name(header, seen, path, line)
            seen.add(name)
        codes = letters.encode().translate(_TRANSLATION, _SPACE)
        if codes and not name:
            raise InputError(
                f"{path}, line {line}: is not FASTA, for it starts with {excerpt(letters)}; "
                "the first line must be '>' and a contig's name"
            )
        if _NOT_DNA in codes:
            raise _not_dna(path, line, name, letters)
        if codes:
            has_bases = True
            yield name, codes
    if not has_bases:
        raise InputError(f"{path}: holds no sequence; give the genome as a FASTA file")


def _split_fasta(path: Path, text: TextIO) -> Iterator[tuple[int, str | None, str]]:
    """Line number, header (None where a record carries on) and the letters that follow it."""
    line = 1
    while chunk := text.read(CHUNK_LENGTH):
        if chunk.find(">", chunk.rfind("\n") + 1) >= 0:
            chunk += text.readline(MAX_HEADER_LENGTH)
        start = 0
        while start < len(chunk):
            header, body = None, start
            if chunk[start] == ">":
                body = _find(chunk, "\n", start)
                header = chunk[start + 1 : body]
                if len(header) >= MAX_HEADER_LENGTH:
                    raise InputError(f"{path}, line {line}: the header does not end; put the bases on the next line")
            start = _find(chunk, ">", body)
            yield line, header, chunk[body:start]
            line += chunk.count("\n", body, start)


def _find(text: str, letter: str, start: int) -> int:
    found = text.find(letter, start)
    return found if found >= 0 else len(text)


def _split_genbank(path: Path, text: TextIO) -> Iterator[tuple[int, str | None, str]]:
    for line, record in read_records(path, text):
        yield line, record.id, str(record.seq).upper() if record.seq.defined else ""


def _contig_name(header: str, seen: set[str], path: Path, line: int) -> str:
    words = header.split(maxsplit=1)
    if not words:
        raise InputError(f"{path}, line {line}: the header has no name; write one after '>'")
    if words[0] in seen:
        raise InputError(
            f"{path}, line {line}: a second contig is named {excerpt(words[0])}; "
            "make the names unique (a name ends at the first space)"
        )
    return words[0]


def _not_dna(path: Path, line: int, name: str, letters: str) -> InputError:
    place = next(i for i, letter in enumerate(letters) if ord(letter) not in _CODES and letter not in _SPACE.decode())
    line += letters.count("\n", 0, place)
    letter = letters[place]
    fix = "this looks like protein: give the genome's DNA" if letter.isalpha() or letter == "*" else "remove it"
    return InputError(f"{path}, line {line}: {letter!r} in contig {excerpt(name)} is not a base; {fix}")
