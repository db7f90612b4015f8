"""The arguments that every command which reads a results file has."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from cgp_mpi.results.selection import Selection


def add_results_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("results", type=Path, metavar="results.h5", help="the file that cgp-mpi wrote")
    filters = parser.add_argument_group("filters")
    filters.add_argument("--genome", action="append", default=[], metavar="NAME", help="only this genome (repeatable)")
    filters.add_argument(
        "--interval",
        action="append",
        default=[],
        metavar="CONTIG[:FIRST-LAST]",
        help="only genes that overlap it, counted from 1 (repeatable)",
    )
    filters.add_argument(
        "--min-posterior", type=float, default=0.0, metavar="P", help="only transcripts at least this probable"
    )
    filters.add_argument("--one-per-gene", action="store_true", help="only each gene's representative transcript")


def selection_of(args: argparse.Namespace) -> "Selection":
    from cgp_mpi.results.selection import Selection

    return Selection(args.genome, args.interval, args.min_posterior, args.one_per_gene)
