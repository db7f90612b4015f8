"""`cgp-mpi advise` on configs, from its files to its output."""

import logging
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from cgp_mpi.config.advisor_set import read_advisor_set
from cgp_mpi.config.schema import Config
from cgp_mpi.config.write import write_config
from cgp_mpi.model.files import save_model
from cgp_mpi.model.parameters import Model
from cgp_mpi.parallel.pool import Pool
from cgp_mpi.pipeline.advice.own_settings import Subject, choose_settings, scoreboard_of
from cgp_mpi.pipeline.advice.sets import save_built_set
from cgp_mpi.pipeline.advice.tunables import SHIPPED_SET, SPACE
from cgp_mpi.pipeline.annotate import load_given_model
from cgp_mpi.pipeline.fingerprints import InputKeys
from cgp_mpi.pipeline.inputs import Inputs, prepare_inputs
from cgp_mpi.pipeline.work import open_work_folder, stage_folder

logger = logging.getLogger(__name__)


def advised_model_path(output: Path) -> Path:
    """Where a model that `auto` made is stored, for the advised config to name."""
    return output.absolute().with_name(f"{output.name}.model.h5")


def write_advised_config(
    config: Config, advisor_set: Path | None, most_trials: int | None, pool: Pool, output: Path
) -> None:
    vectors = read_advisor_set(advisor_set or SHIPPED_SET, SPACE)
    with open_work_folder(output) as work:
        inputs, model, folder = _prepare(config, pool, work)
        advice = choose_settings(config, inputs, model, pool, folder, vectors, most_trials)
        advised = replace(config, advise={}, settings=advice.settings)
        if model is None:
            save_model(advice.model, advised_model_path(output))
            advised = replace(advised, model=advised_model_path(output), start_from=())
        write_config(advised, output, advice.report)
    logger.info(f"Wrote {output}; run it like any config")


def write_own_set(configs: Mapping[Path, Config], most_trials: int | None, pool: Pool, output: Path) -> None:
    with open_work_folder(output) as work:
        subjects = []
        for number, config in enumerate(configs.values()):
            (work / str(number)).mkdir(exist_ok=True)
            inputs, model, folder = _prepare(config, pool, work / str(number))
            subjects.append(Subject(config, inputs, model, pool, folder))
        save_built_set(scoreboard_of(subjects), [path.name for path in configs], most_trials, output)


def _prepare(config: Config, pool: Pool, work: Path) -> tuple[Inputs, Model | None, Path]:
    model, keys = load_given_model(config), InputKeys(config, pool)
    return prepare_inputs(config, pool, work, keys), model, stage_folder(work, "advising", keys.by_key())
