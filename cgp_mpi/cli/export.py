"""The `h5-to-gff` command."""

import argparse
import logging
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from cgp_mpi import __version__
from cgp_mpi.cli.reporting import run_command
from cgp_mpi.cli.results_options import add_results_arguments, selection_of
from cgp_mpi.cli.startup import tune_process

log = logging.getLogger(__name__)

EXTRAS = {
    "gtf": "GENOME.gtf, for TSEBRA and StringTie",
    "proteins": "GENOME.proteins.fa",
    "cds": "GENOME.cds.fa",
    "indexed": "GENOME.gff3.gz, sorted, bgzipped and indexed for genome browsers",
    "orthologs": "orthologs.tsv, the genes of each ortholog group",
    "gain_loss": "gain_loss.tsv, exon gains and losses on the tree's branches",
    "liftover": "liftover.tsv, what became of each trusted gene in the other genomes",
}


def main(arguments: Sequence[str] | None = None) -> int:
    tune_process()
    parser = argparse.ArgumentParser(
        prog="h5-to-gff", description="Write DIR/GENOME.gff3 for every genome of a result."
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    parser.add_argument("-o", "--output", type=Path, default=Path(), metavar="DIR", help="folder (default: this one)")
    files = parser.add_argument_group("further files")
    for name, meaning in EXTRAS.items():
        files.add_argument(f"--{name.replace('_', '-')}", action="store_true", help=meaning)
    files.add_argument("--all", action="store_true", help="all of these")
    add_results_arguments(parser)
    return run_command(parser.prog, partial(run, parser.parse_args(arguments)))


def run(args: argparse.Namespace) -> int:
    from cgp_mpi.results.export.files import export
    from cgp_mpi.results.reader import Results

    extras = [name for name in EXTRAS if args.all or getattr(args, name)]
    with Results(args.results) as results:
        paths = export(results, args.output, selection_of(args), extras)
    log.info("Wrote %s", paths[0] if len(paths) == 1 else f"{len(paths)} files to {args.output.resolve()}")
    return 0
