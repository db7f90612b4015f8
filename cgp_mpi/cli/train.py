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
    parser.add_argument(
        "--comparative",
        type=Path,
        nargs="*",
        metavar="CONFIG",
        help="keep the config's model, but learn how to score alignments from its clade and from these further ones",
    )


def run(args: argparse.Namespace) -> int:
    with open_pool() as pool:
        from cgp_mpi.config.load import load_config
        from cgp_mpi.model.files import save_model
        from cgp_mpi.pipeline.annotate import load_given_model
        from cgp_mpi.pipeline.comparative import train_comparative
        from cgp_mpi.pipeline.inputs import prepare_inputs
        from cgp_mpi.pipeline.training import choose_model
        from cgp_mpi.pipeline.work import open_work_folder, stage_folder

        configs = {path: load_config(path) for path in [args.config, *(args.comparative or [])]}
        inputs = [*configs, *(path for config in configs.values() for path in config.input_files())]
        if args.output.resolve() in [path.resolve() for path in inputs]:
            raise InputError(f"{args.output} is an input; choose another name for the model")
        if args.output.exists() and not args.force:
            raise InputError(f"{args.output} exists; choose another name, or replace it with --force")
        with open_work_folder(args.output, pool.map) as work:
            if args.comparative is None:
                config = configs[args.config]
                load_given_model(config)
                prepared = prepare_inputs(config, pool, work, lift=False)
                model = choose_model(config, prepared, pool, stage_folder(work, "training"), FEWEST_GENES)
            else:
                model = train_comparative(configs, pool, work)
            save_model(model, args.output)
        logger.info(f"Wrote {args.output}; use it with `model: {args.output}`")
    return 0
