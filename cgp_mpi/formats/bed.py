"""Intervals from BED files."""

from collections import defaultdict
from pathlib import Path

from cgp_mpi.core.errors import InputError
from cgp_mpi.core.genes import Span
from cgp_mpi.core.spans import merge_spans
from cgp_mpi.formats.text import excerpt, open_text

MAX_DIGITS = 12


def read_bed(*paths: Path) -> dict[str, list[Span]]:
    """The merged intervals of each contig. Columns after the third are ignored."""
    spans = defaultdict(list)
    for path in paths:
        with open_text(path) as text:
            for number, line in enumerate(text, 1):
                columns = line.split(maxsplit=3)
                if not columns or columns[0].startswith("#") or columns[0] in ("track", "browser"):
                    continue
                bounds = [int(each) for each in columns[1:3] if each.isdecimal() and len(each) <= MAX_DIGITS]
                if len(bounds) < 2 or bounds[0] > bounds[1]:
                    raise InputError(
                        f"{path}, line {number}: {excerpt(line)} is not a BED line; write the contig, the start "
                        "and the end, separated by tabs, or start the line with '#'"
                    )
                if bounds[0] < bounds[1]:
                    spans[columns[0]].append((bounds[0], bounds[1]))
    return {contig: merge_spans(each) for contig, each in spans.items()}
