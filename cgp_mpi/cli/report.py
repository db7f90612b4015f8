"""`cgp-mpi report`: a results file as one HTML page."""

import argparse
import logging
from pathlib import Path

from cgp_mpi.cli.results_options import add_results_arguments, selection_of
from cgp_mpi.core.errors import InputError
from cgp_mpi.core.files import replacing

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o", "--output", type=Path, default=Path("report.html"), metavar="FILE", help="default: %(default)s"
    )
    add_results_arguments(parser)
    parser.epilog = "The filters choose what is pictured; the summary always covers the whole result."


def run(args: argparse.Namespace) -> int:
    from cgp_mpi.results.reader import Results
    from cgp_mpi.results.report.page import render_report

    with Results(args.results) as results:
        if args.output.is_dir() or args.output.resolve() == args.results.resolve():
            raise InputError(f"{args.output} is a folder or the results file itself; name a page, as in -o report.html")
        page = render_report(results, selection_of(args))
    args.output.parent.mkdir(parents=True, exist_ok=True)
    with replacing(args.output) as temporary:
        temporary.write_text(page, encoding="utf-8")
    log.info("Wrote %s; open it in a browser", args.output.resolve())
    return 0
