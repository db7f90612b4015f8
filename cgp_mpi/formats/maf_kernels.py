"""The compiled loops of the MAF reader. `text` is the bytes of whole blocks."""

import numpy as np

from cgp_mpi.core.accelerate import kernel, subroutine
from cgp_mpi.core.dna import BASE_BITS, CODE_OF_LETTER, UNKNOWN
from cgp_mpi.synteny.blocks import ANCHOR_STEP, MAX_WIDTH

# The kinds of line.
OTHER, BLOCK_START, SEQUENCE, MALFORMED = range(4)

LINE = np.dtype(
    [
        ("kind", np.int64),
        ("name_at", np.int64),  # in the text; the remaining fields are those of SEQUENCE lines
        ("name_end", np.int64),
        ("name_hash", np.int64),
        ("start", np.int64),  # as written, until the reader moves it to the lowest base on the clade's axis
        ("size", np.int64),
        ("minus", np.int64),
        ("contig_length", np.int64),
        ("letters_at", np.int64),
        ("width", np.int64),
        ("bases", np.int64),  # letters that are not gaps
    ]
)

_SPACE, _DASH, _PLUS, _ZERO, _HASH, _A, _S = b" -+0#as"
_MAX_DIGITS = 15
_HASH_FACTOR = 0x100000001B3
_BASE_OF_LETTER = CODE_OF_LETTER & BASE_BITS


@subroutine
def _next_word(text: np.ndarray, at: int, end: int) -> tuple[int, int]:
    while at < end and text[at] <= _SPACE:
        at += 1
    word_end = at
    while word_end < end and text[word_end] > _SPACE:
        word_end += 1
    return at, word_end


@subroutine
def _next_number(text: np.ndarray, at: int, end: int) -> tuple[int, int]:
    """The value of the next word, or -1 if it is not a number, and where it ends."""
    at, word_end = _next_word(text, at, end)
    value = 0 if 0 < word_end - at <= _MAX_DIGITS else -1
    while at < word_end and value >= 0:
        digit = text[at] - _ZERO
        value = 10 * value + digit if 0 <= digit <= 9 else -1
        at += 1
    return value, word_end


@kernel
def split_lines(text: np.ndarray, line_ends: np.ndarray, lines: np.ndarray) -> None:
    """Fill in a zeroed LINE for each line. Comments and other one-letter lines, such as `i`, `e` and `q`, are OTHER."""
    for number in range(len(line_ends)):
        line, end = lines[number], line_ends[number]
        first, at = _next_word(text, line_ends[number - 1] + 1 if number else 0, end)
        if first == at or text[first] == _HASH:
            continue
        if at - first > 1 or text[first] != _S:
            line["kind"] = MALFORMED if at - first > 1 else BLOCK_START if text[first] == _A else OTHER
            continue
        line["name_at"], line["name_end"] = _next_word(text, at, end)
        for at in range(line["name_at"], line["name_end"]):
            line["name_hash"] = (line["name_hash"] ^ text[at]) * _HASH_FACTOR
        line["start"], at = _next_number(text, line["name_end"], end)
        line["size"], at = _next_number(text, at, end)
        strand, at = _next_word(text, at, end)
        has_strand = at - strand == 1 and (text[strand] == _PLUS or text[strand] == _DASH)
        line["minus"] = has_strand and text[strand] == _DASH
        line["contig_length"], at = _next_number(text, at, end)
        while at < end and text[at] <= _SPACE:
            at += 1
        while at < end and text[end - 1] <= _SPACE:
            end -= 1
        letters = text[at:end]
        bases = spaces = 0
        for column in range(len(letters)):
            bases += letters[column] != _DASH
            spaces += letters[column] <= _SPACE
        line["letters_at"], line["width"], line["bases"] = at, end - at, bases
        has_numbers = line["start"] >= 0 and line["size"] >= 0 and line["contig_length"] >= 0
        line["kind"] = SEQUENCE if has_strand and has_numbers and at < end and not spaces else MALFORMED


@kernel
def count_mismatches(
    text: np.ndarray, lines: np.ndarray, codes: np.ndarray, offsets: np.ndarray, mismatches: np.ndarray
) -> None:
    """Compare each row with the genome's bases at its offset in `codes`. An unknown base matches any."""
    for number in range(len(lines)):
        line = lines[number]
        letters = text[line["letters_at"] : line["letters_at"] + line["width"]]
        step, complement = (-1, 3) if line["minus"] else (1, 0)
        at = offsets[number] + (line["size"] - 1 if line["minus"] else 0)
        count = 0
        for column in range(len(letters)):
            if letters[column] != _DASH:
                written, true = _BASE_OF_LETTER[letters[column]], (codes[np.uint64(at)] & BASE_BITS) ^ complement
                if written != true and (written | true) < UNKNOWN:
                    count += 1
                at += step
        mismatches[number] = count


@subroutine
def _measure_piece(text: np.ndarray, anchor: np.void, first: int, columns: np.ndarray) -> tuple[int, int]:
    """Number the occupied `columns` (those not 0) from `first` up to the next cut. Returns its end and the count."""
    room = (
        (anchor["start"] + anchor["bases"] - 1) % ANCHOR_STEP + 1
        if anchor["minus"]
        else ANCHOR_STEP - (anchor["start"] + anchor["size"] - anchor["bases"]) % ANCHOR_STEP
    )
    end, width = first, 0
    while end < anchor["width"] and width < MAX_WIDTH:
        room -= text[anchor["letters_at"] + end] != _DASH
        if room < 0:
            break
        if columns[end]:
            width += 1
            columns[end] = width
        end += 1
    return end, width


@subroutine
def _find_runs(letters: np.ndarray, columns: np.ndarray, runs: np.ndarray, run: int) -> tuple[int, int, int]:
    """Append a row's ungapped runs at `run`. Returns their number, their bases and a hash of them."""
    first_run, size, digest, at, previous_end = run, 0, 0, 0, -1
    while at < len(letters):
        if letters[np.uint64(at)] == _DASH:
            at += 1
            continue
        start = at
        while at < len(letters) and letters[np.uint64(at)] != _DASH:
            at += 1
        column = columns[start] - 1
        if column != previous_end:
            runs[run]["column"], runs[run]["length"] = column, 0
            digest = (digest + column + size * MAX_WIDTH) * _HASH_FACTOR
            run += 1
        runs[run - 1]["length"] += at - start
        size += at - start
        previous_end = column + at - start
    return run - first_run, size, digest


@kernel
def cut_blocks(
    text: np.ndarray,
    lines: np.ndarray,
    first_lines: np.ndarray,
    columns: np.ndarray,
    headers: np.ndarray,
    rows: np.ndarray,
    runs: np.ndarray,
) -> tuple[int, int, int]:
    """Write blocks as synteny.blocks describes them, and return how many headers, rows and runs that took.

    `columns` is scratch space for the widest block. A line's `bases` counts down as they are written.
    """
    header_count = row_count = run_count = 0
    for block in range(len(first_lines) - 1):
        anchor = lines[first_lines[block]]
        for column in range(anchor["width"]):
            columns[column] = 0
        for number in range(first_lines[block], first_lines[block + 1]):
            letters = text[lines[number]["letters_at"] : lines[number]["letters_at"] + anchor["width"]]
            for column in range(len(letters)):
                columns[column] |= letters[column] != _DASH
        first = 0
        while first < anchor["width"]:
            end, width = _measure_piece(text, anchor, first, columns)
            next_row, next_run, digest = row_count, run_count, 0
            for number in range(first_lines[block], first_lines[block + 1]):
                line, row = lines[number], rows[next_row]
                letters = text[line["letters_at"] + first : line["letters_at"] + end]
                row["runs"], size, row_digest = _find_runs(letters, columns[first:end], runs, next_run)
                if size:
                    row["start"] = line["start"] + (
                        line["bases"] - size if line["minus"] else line["size"] - line["bases"]
                    )
                    row["size"], row["minus"] = size, line["minus"]
                    line["bases"] -= size
                    digest = (digest + row_digest + 2 * row["start"] + line["minus"]) * _HASH_FACTOR
                    next_row += 1
                    next_run += row["runs"]
            if next_row - row_count > 1:
                header = headers[header_count]
                header["digest"], header["rows"], header["width"] = digest, next_row - row_count, width
                header_count, row_count, run_count = header_count + 1, next_row, next_run
            first = end
    return header_count, row_count, run_count
