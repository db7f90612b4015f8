"""The `cgp-mpi` command."""

import argparse
import os
import sys
from collections.abc import Sequence
from functools import partial
from importlib import import_module

from cgp_mpi import __version__
from cgp_mpi.cli.reporting import run_command
from cgp_mpi.cli.startup import tune_process
from cgp_mpi.core.errors import InputError
from cgp_mpi.formats.names import suggestion
from cgp_mpi.parallel.signals import catch_stop_signals

# Each is a module of this package with `add_arguments(parser)` and `run(args) -> int`.
COMMANDS = {
    "run": "annotate the clade of a config, or resume doing so (the default command)",
    "check": "validate a config and its inputs, and estimate CPU time and memory",
    "train": "learn a model from a config's genomes and annotations",
    "evaluate": "compare predicted genes with a reference annotation",
    "advise": "choose settings for this program or for a transcript assembler",
    "report": "write a results file as one self-contained HTML page",
    "motif": "search predicted proteins for a PROSITE pattern or regular expression",
    "example": "write a small real clade and its commented config",
}
COMMANDS_ON_RANKS = ("run", "check", "train", "advise")
USAGE = "[mpirun -n RANKS] %(prog)s config.yaml\n       %(prog)s COMMAND ..."
DESCRIPTION = "Predict the genes of every genome of a clade at once. Export the result with h5-to-gff."


def main(arguments: Sequence[str] | None = None) -> int:
    return run_command("cgp-mpi", partial(_dispatch, list(sys.argv[1:] if arguments is None else arguments)))


def _dispatch(arguments: list[str]) -> int:
    if arguments and arguments[0] not in (*COMMANDS, "-h", "--help", "--version"):
        if arguments[0].isalpha() and not os.path.isfile(arguments[0]):
            raise InputError(
                f"{arguments[0]!r} is neither a config file nor a command; {suggestion(arguments[0], COMMANDS)}"
            )
        arguments.insert(0, "run")
    chosen = arguments[0] if arguments else ""
    if chosen in COMMANDS_ON_RANKS:
        catch_stop_signals()
    tune_process()
    args = _build_parser(chosen).parse_args(arguments)
    return args.run_command(args)


def _build_parser(chosen: str) -> argparse.ArgumentParser:
    """The parser, with the options of the chosen command only, so that no other is imported."""
    parser = argparse.ArgumentParser(prog="cgp-mpi", usage=USAGE, description=DESCRIPTION)
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", prog="cgp-mpi", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
        if name == chosen:
            module = import_module(f"cgp_mpi.cli.{name}")
            module.add_arguments(command)
            command.set_defaults(run_command=module.run)
    return parser
