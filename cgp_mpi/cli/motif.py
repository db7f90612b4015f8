"""`cgp-mpi motif`: search the predicted proteins."""

import argparse
import logging
import sys

from cgp_mpi.cli.results_options import add_results_arguments, selection_of

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_results_arguments(parser)
    parser.add_argument("pattern", metavar="PATTERN", help="in quotes, such as 'N-{P}-[ST]-{P}' or '^M.{2,4}C'")
    parser.add_argument("--regex", action="store_true", help="read PATTERN as a Python regular expression in any case")


def run(args: argparse.Namespace) -> int:
    from cgp_mpi.results.export.tsv import write_rows
    from cgp_mpi.results.motif.prosite import Prosite
    from cgp_mpi.results.motif.search import HEADER, find_matches, match_rows, parse_motif
    from cgp_mpi.results.reader import Results
    from cgp_mpi.results.selection import select

    motif = parse_motif(args.pattern, args.regex)
    found = matching = searched = 0
    with Results(args.results) as results:
        gene_sets = select(results, selection_of(args))
        write_rows(sys.stdout, [HEADER])
        for gene_set in gene_sets:
            proteins = results.proteins(gene_set)
            matches = find_matches(motif, proteins)
            write_rows(sys.stdout, match_rows(gene_set, proteins, matches))
            found += len(matches.protein)
            matching += len(set(matches.protein.tolist()))
            searched += len(proteins)
    syntax = "PROSITE pattern" if isinstance(motif, Prosite) else "regular expression"
    log.info("%s", f"Matches of the {syntax}: {found:,}, in {matching:,} of {searched:,} proteins")
    return 0
