"""`cgp-mpi config.yaml`: annotate a clade."""

import argparse
import shlex
from dataclasses import replace
from pathlib import Path

from cgp_mpi.parallel.launch import open_pool


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("config", type=Path, help="the YAML file that lists the inputs")
    parser.add_argument("-o", "--output", type=Path, help="the results file, instead of the config's `output`")
    parser.add_argument("--force", action="store_true", help="replace a finished result")
    parser.add_argument("--region", type=int, metavar="N", help="predict region N alone, keep it, and stop")


def run(args: argparse.Namespace) -> int:
    # Before the pool opens, so that the workers import while rank 0 does.
    from cgp_mpi.config.load import load_config
    from cgp_mpi.pipeline.annotate import annotate, annotate_one_region
    from cgp_mpi.pipeline.regions import RegionsFailed

    with open_pool() as pool:
        config = load_config(args.config)
        if args.output:
            config = replace(config, output=args.output.absolute())
        try:
            if args.region is None:
                annotate(config, pool, args.force)
            else:
                annotate_one_region(config, pool, args.region)
        except RegionsFailed as failure:
            failure.add_note(f"To rerun one region alone: {_rerun_command(args, min(failure.crashes))}")
            raise
    return 0


def _rerun_command(args: argparse.Namespace, region: int) -> str:
    output = ["--output", str(args.output)] if args.output else []
    return shlex.join(["cgp-mpi", "run", str(args.config), *output, "--region", str(region)])
