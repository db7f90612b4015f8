"""Convert MAF files into an AlignmentIndex, as tasks that each read one file or one byte range of a plain file."""

import codecs
import logging
import re
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from cgp_mpi.core.errors import InputError
from cgp_mpi.formats.fasta import Genome
from cgp_mpi.formats.maf_blocks import MafError, MafParser, Tally
from cgp_mpi.formats.text import open_binary
from cgp_mpi.synteny.blocks import Blocks, join_blocks
from cgp_mpi.synteny.index import AlignmentIndex
from cgp_mpi.synteny.indexing import SHARD_RUNS, Batch, RunTasks, build_index, run_serially, write_batch

log = logging.getLogger(__name__)

RANGE_SIZE = 1 << 26  # bytes of a plain file in one task
READ_SIZE = 1 << 21  # bytes
MAX_BLOCK_SIZE = 1 << 31  # bytes
STRAY_ROWS = 3  # rows with a wrong size are dropped up to this number, or this share of all rows
STRAY_SHARE = 0.01
LISTED_NAMES = 20

_BLOCK_START = b"\na"


class TextRange(NamedTuple):
    """The blocks whose preceding newline lies in a range of bytes, and in the first range what comes before them."""

    number: int
    path: Path
    start: int
    end: int | None  # None for the end of the file


def index_alignment(
    paths: Sequence[Path], names: Sequence[str], genomes: Sequence[Genome], folder: Path, run: RunTasks = run_serially
) -> AlignmentIndex:
    """Store the rows of the named genomes in `folder`. `run` carries out the tasks, as `Pool.map` does."""
    folder = folder.absolute()
    folder.mkdir(parents=True, exist_ok=True)
    bounds = [(path, start, end) for path in paths for start, end in _byte_ranges(path)]
    ranges = [TextRange(number, *bound) for number, bound in enumerate(bounds)]
    results = run(partial(_convert_range, names, genomes, folder), ranges, label="Reading the alignment")
    tallies = [tally for _, tally in results]
    _review_names(tallies, names, str(paths[0]) + (f" and {len(paths) - 1} more" if len(paths) > 1 else ""))
    _review_sizes(tallies, ranges)
    return build_index([batch for batches, _ in results for batch in batches], genomes, folder, run)


def _byte_ranges(path: Path) -> list[tuple[int, int | None]]:
    with open_binary(path) as stream:
        head = stream.read(64)
    with path.open("rb") as file:
        is_plain = file.read(64) == head
    cuts = list(range(RANGE_SIZE, path.stat().st_size, RANGE_SIZE)) if is_plain else []
    return list(zip([0, *cuts], [*cuts, None], strict=True))


def read_whole_blocks(text_range: TextRange) -> Iterator[tuple[bytes, int]]:
    """Pieces of text that end where a block does, each with its offset in the decompressed file."""
    _, path, offset, end = text_range
    with open_binary(path) as stream:
        if offset:
            stream.seek(offset)
        text = bytearray(stream.read(READ_SIZE))
        if not offset and text.startswith(codecs.BOM_UTF8):
            text[: len(codecs.BOM_UTF8)] = b" " * len(codecs.BOM_UTF8)
        has_begun, searched = not offset, 0
        while True:
            if not has_begun and (first := text.find(_BLOCK_START, searched)) >= 0:
                if end is not None and offset + first >= end:
                    return
                del text[: first + 1]
                has_begun, offset, searched = True, offset + first + 1, 0
            if has_begun and end is not None and (last := text.find(_BLOCK_START, max(end - offset, searched))) >= 0:
                yield bytes(text[: last + 1]), offset
                return
            if has_begun and (last := text.rfind(_BLOCK_START, searched)) >= 0:
                yield bytes(memoryview(text)[: last + 1]), offset
                del text[: last + 1]
                offset += last + 1
            if len(text) > MAX_BLOCK_SIZE:
                raise MafError(offset, f"a block has over {MAX_BLOCK_SIZE:,} bytes; export it in shorter blocks")
            searched = max(len(text) - 1, 0)
            if not (more := stream.read(READ_SIZE)):
                break
            text += more
        if has_begun:
            yield bytes(text), offset


def _convert_range(
    names: Sequence[str], genomes: Sequence[Genome], folder: Path, text_range: TextRange
) -> tuple[list[Batch], Tally]:
    parser = MafParser(names, genomes)
    batches: list[Batch] = []
    pending: list[Blocks] = []

    def flush() -> None:
        if any(len(blocks.headers) for blocks in pending):
            batches.append(
                write_batch(folder / f"range{text_range.number}.{len(batches)}.blocks", join_blocks(pending))
            )
        pending.clear()

    try:
        for text, offset in read_whole_blocks(text_range):
            pending.append(parser.parse(text, offset))
            if sum(len(blocks.runs) for blocks in pending) >= SHARD_RUNS:
                flush()
    except MafError as error:
        raise InputError(f"{_locate(text_range.path, error.offset)}: {error}") from None
    flush()
    return batches, parser.tally


def _locate(path: Path, offset: int) -> str:
    """The file and line of an offset. Lines are counted only for messages, since a task starts anywhere."""
    line = 1
    with open_binary(path) as stream:
        while text := stream.read(min(offset, READ_SIZE)):
            line += text.count(b"\n")
            offset -= len(text)
    return f"{path}, line {line}"


def _listing(names: Sequence[str]) -> str:
    more = f" and {len(names) - LISTED_NAMES} more" if len(names) > LISTED_NAMES else ""
    return ", ".join(names[:LISTED_NAMES]) + more


def _review_names(tallies: Sequence[Tally], names: Sequence[str], source: str) -> None:
    seen = set().union(*(tally.genomes for tally in tallies))
    examples = {}  # where a foreign genome's name ends is unknown, so show one row for each first word
    for name in sorted(set().union(*(tally.foreign_names for tally in tallies)), reverse=True):
        examples[re.split(r"(?<=...)\.", name)[0]] = name
    foreign = sorted(examples.values())
    if missing := [name for number, name in enumerate(names) if number not in seen]:
        present = [*foreign, *(f"{names[number]}.*" for number in sorted(seen))]
        if not present:
            raise InputError(f"{source}: holds no alignment rows; give a MAF file, or leave `alignment` out")
        raise InputError(
            f"{source}: has no row of genome {_listing(missing)}. Its rows have names like {_listing(present)}; "
            "name the genome in the config as its rows' names begin, or leave it out"
        )
    if foreign:
        log.info("Ignored alignment rows of genomes that the config lacks, such as %s", _listing(foreign))


def _review_sizes(tallies: Sequence[Tally], ranges: Sequence[TextRange]) -> None:
    wrong, rows = sum(tally.wrong_sizes for tally in tallies), sum(tally.rows for tally in tallies)
    if not wrong:
        return
    path, offset = next(
        (text_range.path, tally.first_wrong_size)
        for text_range, tally in zip(ranges, tallies, strict=True)
        if tally.wrong_sizes
    )
    if wrong > max(STRAY_ROWS, STRAY_SHARE * rows):
        raise InputError(
            f"{_locate(path, offset)}: the size field disagrees with the row's bases, as in {wrong:,} of {rows:,} "
            "rows; export the alignment again"
        )
    log.warning(
        "Dropped %d of %d alignment rows, whose size field disagrees with their bases (in %s)", wrong, rows, path
    )
