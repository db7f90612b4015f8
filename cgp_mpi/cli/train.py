"""`cgp-mpi train`: learn a model from a config's annotations, or without any."""

import argparse
import logging
from pathlib import Path

from cgp_mpi.core.errors import InputError
from cgp_mpi.parallel.launch import open_pool

logger = logging.getLogger(__name__)

FEWEST_GENES = 20  # trusted ones: asked to train, we use fewer than `auto` would


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("config", type=Path, help="the YAML file that lists the inputs")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="MODEL", help="the model file to write")
    parser.add_argument("--force", action="store_true", help="replace MODEL if it exists")


def run(args: argparse.Namespace) -> int:
    with open_pool() as pool:
        from cgp_mpi.config.load import load_config
        from cgp_mpi.model.files import save_model
        from cgp_mpi.pipeline.inputs import prepare_inputs
        from cgp_mpi.pipeline.training import choose_model
        from cgp_mpi.pipeline.work import open_work_folder

        config = load_config(args.config)
        if args.output.resolve() in [path.resolve() for path in [args.config, *config.input_files()]]:
            raise InputError(f"{args.output} is an input; choose another name for the model")
        if args.output.exists() and not args.force:
            raise InputError(f"{args.output} exists; choose another name, or replace it with --force")
        with open_work_folder(args.output) as work:
            model = choose_model(config, prepare_inputs(config, pool, work), pool, work, FEWEST_GENES)
            save_model(model, args.output)
        logger.info(f"Wrote {args.output}; use it with `model: {args.output}`")
    return 0
