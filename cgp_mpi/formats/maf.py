"""Convert MAF files into an AlignmentIndex, as tasks that each read one part of a file."""

import logging
import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cgp_mpi.core.errors import InputError
from cgp_mpi.core.intervals import differs_from_previous
from cgp_mpi.core.tasks import RunTasks, run_serially
from cgp_mpi.formats.fasta import Genome
from cgp_mpi.formats.maf_blocks import BlockMaker, Tally
from cgp_mpi.formats.maf_names import RowNames, one_per_genome
from cgp_mpi.formats.maf_text import locate, open_maf, read_rows
from cgp_mpi.formats.names import some_names
from cgp_mpi.formats.parts import split_file
from cgp_mpi.synteny.index import AlignmentIndex
from cgp_mpi.synteny.indexing import Batch, build_index, write_batches

logger = logging.getLogger(__name__)

STRAY_ROWS = 3  # rows with a wrong size are dropped up to this number, or this share of all rows
STRAY_SHARE = 0.01
LISTED_NAMES = 20
SURVEY_SIZE = 1 << 25  # bytes of text that a quick look reads


class _Range(NamedTuple):
    number: int
    path: Path
    part: range


def index_alignment(
    paths: Sequence[Path], names: Sequence[str], genomes: Sequence[Genome], folder: Path, run: RunTasks = run_serially
) -> AlignmentIndex:
    """Store the rows of the named genomes in `folder`. `run` carries out the tasks, as `Pool.map` does."""
    folder = folder.absolute()
    folder.mkdir(parents=True, exist_ok=True)
    bounds = [(path, part) for path in paths for part in split_file(path)]
    ranges = [_Range(number, *bound) for number, bound in enumerate(bounds)]
    sizes = [len(each.part) for each in ranges]
    results = run(partial(_convert_range, names, genomes, folder), ranges, "Reading the alignment", sizes)
    tallies = [tally for _, tally in results]
    foreign_names = set().union(*(tally.foreign_names for tally in tallies))
    review_names(paths, names, set().union(*(tally.genomes for tally in tallies)), foreign_names)
    _review_sizes(tallies, ranges)
    return build_index([batch for batches, _ in results for batch in batches], genomes, folder, run)


def _convert_range(
    names: Sequence[str], genomes: Sequence[Genome], folder: Path, task: _Range
) -> tuple[list[Batch], Tally]:
    maker = BlockMaker(names, genomes)
    with open_maf(task.path, task.part) as stream:
        parts = map(maker.convert, read_rows(stream))
        return write_batches(parts, folder, f"range{task.number}"), maker.tally


def review_names(paths: Sequence[Path], names: Sequence[str], seen: set[int], foreign_names: set[str]) -> None:
    """Refuse an alignment unless all genomes were `seen` in it, and mention the rows of others."""
    source = f"{paths[0]} and {len(paths) - 1:,} more" if len(paths) > 1 else paths[0]
    foreign = one_per_genome(foreign_names)
    if not seen and not foreign:
        raise InputError(f"{source}: holds no alignment rows; give a MAF file, or leave `alignment` out")
    if missing := [name for number, name in enumerate(names) if number not in seen]:
        present = some_names([*foreign, *(f"{names[number]}.*" for number in sorted(seen))], LISTED_NAMES)
        raise InputError(
            f"{source}: has no row of genome {some_names(missing, LISTED_NAMES)}. Its rows have names like {present}; "
            "name the genome in the config as its rows' names begin, or leave it out"
        )
    if foreign:
        logger.info("Ignored the rows of genomes that the config lacks, like %s", some_names(foreign, LISTED_NAMES))


def _review_sizes(tallies: Sequence[Tally], ranges: Sequence[_Range]) -> None:
    wrong, rows = sum(tally.wrong_sizes for tally in tallies), sum(tally.rows for tally in tallies)
    if not wrong:
        return
    first = next(number for number, tally in enumerate(tallies) if tally.wrong_sizes)
    fault = f"the size field disagrees with the bases in {wrong:,} of {rows:,} rows"
    if wrong > max(STRAY_ROWS, STRAY_SHARE * rows):
        where = locate(ranges[first].path, ranges[first].part, tallies[first].first_wrong_size)
        raise InputError(f"{where}: {fault}, first here; export the alignment again")
    logger.warning("%s: %s of the alignment, which are dropped", ranges[first].path, fault)


class MafSurvey(NamedTuple):
    """What the start of a MAF file shows."""

    contig_lengths: dict[int, dict[str, int]]  # by genome and the rest of the row's name, which is normally a contig
    foreign_names: set[str]
    complete: bool  # the whole file was read
    columns: int  # in the whole file; unless `complete`, these are estimated from its size
    bases: int  # of configured genomes
    text_size: int  # bytes, decompressed


def survey_alignment(path: Path, names: Sequence[str], limit: int = SURVEY_SIZE) -> MafSurvey:
    """Check the syntax of about the first `limit` bytes, writing nothing and reading no genome."""
    row_names = RowNames(names)
    contig_lengths: dict[int, dict[str, int]] = {}
    foreign_names = set()
    totals, share_read, complete = np.zeros(3), 1.0, True
    with open_maf(path, range(path.stat().st_size)) as stream:
        for rows in read_rows(stream):
            lines = rows.lines
            _, firsts, which = np.unique(lines["name_hash"], return_index=True, return_inverse=True)
            bases = np.bincount(which, lines["bases"])
            for row, name_bases in zip(firsts.tolist(), bases, strict=True):
                if readings := row_names.readings(rows.name(row)):
                    genome, contig = readings[0]
                    contig_lengths.setdefault(genome, {})[contig] = int(lines["contig_length"][row])
                    totals += 0, name_bases, 0
                else:
                    foreign_names.add(rows.name(row))
            totals += lines["width"][differs_from_previous(rows.block)].sum(), 0, len(rows.text)
            if rows.offset + len(rows.text) > limit:
                share_read, complete = os.lseek(stream.fileno(), 0, os.SEEK_CUR) / path.stat().st_size, False
                break
    columns, total_bases, text_size = (round(total / share_read) for total in totals)
    return MafSurvey(contig_lengths, foreign_names, complete, columns, total_bases, text_size)
