"""The rows of MAF text, checked for syntax."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from cgp_mpi.core.intervals import differs_from_previous
from cgp_mpi.formats.maf_kernels import BLOCK_START, LINE, MALFORMED, SEQUENCE, split_lines
from cgp_mpi.formats.text import excerpt

BROWSER_LINES = (b"track", b"browser")


class MafError(Exception):
    """A fault in MAF text. The reader of the file turns its offset into a line number."""

    def __init__(self, offset: int, message: str) -> None:
        super().__init__(message)
        self.offset = int(offset)


class Rows(NamedTuple):
    """Some `s` lines of a piece of a file."""

    text: bytes
    offset: int  # of the text in its part of the file
    lines: np.ndarray  # LINE
    block: np.ndarray  # of each line, ascending

    @property
    def letters(self) -> np.ndarray:
        return np.frombuffer(self.text, np.uint8)

    def take(self, chosen: np.ndarray) -> "Rows":
        return self._replace(lines=self.lines.take(chosen), block=self.block[chosen])

    def name(self, row: int) -> str:
        return self.text[self.lines["name_at"][row] : self.lines["name_end"][row]].decode(errors="replace")

    def error(self, row: int, fault: str) -> MafError:
        return MafError(self.offset + self.lines["name_at"][row], f"row {excerpt(self.name(row))} {fault}")

    def refuse_any(self, faulty: np.ndarray, fault: Callable[[int], str]) -> None:
        if faulty.any():
            row = int(faulty.argmax())
            raise self.error(row, fault(row))


def split_rows(text: bytes, offset: int) -> Rows:
    """The rows of whole blocks. Only a file's last line may lack its newline."""
    letters = np.frombuffer(text, np.uint8)
    ends = np.append(np.flatnonzero(letters == ord("\n")), len(letters))
    starts = np.append(0, ends[:-1] + 1)
    lines = np.zeros(len(ends), LINE)
    split_lines(letters, ends, lines)

    def line_error(number: int, fault: str) -> MafError:
        line = text[starts[number] : ends[number]].decode(errors="replace")
        return MafError(offset + starts[number], f"{excerpt(line)} {fault}")

    for number in np.flatnonzero(lines["kind"] == MALFORMED).tolist():
        if not text.startswith(BROWSER_LINES, starts[number]):
            raise line_error(
                number,
                "is not a MAF line such as 's GENOME.CONTIG START SIZE STRAND CONTIG_LENGTH BASES'; "
                "if the file is truncated or not MAF, export it again",
            )
    if lines[-1]["kind"] == BLOCK_START or lines[-1]["bases"] < lines[-1]["size"]:
        raise line_error(-1, "is where the file ends, so it is truncated; copy or export it again")
    rows = Rows(text, offset, lines, np.cumsum(lines["kind"] == BLOCK_START))
    rows = rows.take(np.flatnonzero(lines["kind"] == SEQUENCE))
    rows.refuse_any(rows.block == 0, lambda _: "is in no block; put a line 'a' before each block")
    widths = rows.lines["width"]
    rows.refuse_any(
        differs_from_previous(widths) & ~differs_from_previous(rows.block),
        lambda row: (
            f"has {widths[row]:,} columns, but the row above has {widths[row - 1]:,}; "
            "the file is truncated or damaged: copy or export it again"
        ),
    )
    return rows
