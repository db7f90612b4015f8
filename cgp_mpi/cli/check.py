"""`cgp-mpi check`: validate the inputs and estimate the cost of a run."""

import argparse
from pathlib import Path

from cgp_mpi.parallel.launch import open_pool


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("config", type=Path, help="the YAML file that lists the inputs")
    parser.add_argument("--full", action="store_true", help="read large inputs to their end too; works under mpirun")


def run(args: argparse.Namespace) -> int:
    with open_pool() as pool:
        from cgp_mpi.config.load import load_config
        from cgp_mpi.pipeline.annotate import load_given_model
        from cgp_mpi.pipeline.findings import describe_findings
        from cgp_mpi.pipeline.survey import survey_inputs

        config = load_config(args.config)
        load_given_model(config)
        print(describe_findings(config, survey_inputs(config, pool, args.full)))
    return 0
