"""A whole run, stage by stage, as rank 0 drives it. Every stage skips what an earlier attempt finished."""

import logging
import time
from functools import partial
from pathlib import Path

from cgp_mpi.config.schema import AUTO, Config
from cgp_mpi.core.errors import InputError
from cgp_mpi.model.files import load_model, save_model
from cgp_mpi.model.parameters import Model
from cgp_mpi.parallel.pool import Pool
from cgp_mpi.parallel.signals import Stopped
from cgp_mpi.pipeline.advice.own_settings import choose_settings
from cgp_mpi.pipeline.batches import plan_batches
from cgp_mpi.pipeline.fingerprints import InputKeys
from cgp_mpi.pipeline.inputs import Inputs, prepare_inputs
from cgp_mpi.pipeline.liftover import list_unlifted
from cgp_mpi.pipeline.output import describe_run, is_finished, model_path, protect_inputs
from cgp_mpi.pipeline.regions import predict_regions, shard_path
from cgp_mpi.pipeline.stitching import stitch_batches
from cgp_mpi.pipeline.training import choose_model
from cgp_mpi.pipeline.work import checkpoint, open_work_folder, stage_folder
from cgp_mpi.pipeline.writing import finish_batches
from cgp_mpi.prediction.task import Predictor
from cgp_mpi.results.writer import write_results

logger = logging.getLogger(__name__)


def annotate(config: Config, pool: Pool, force: bool = False) -> None:
    """Write `config.output`. Only `force` replaces a finished result, and only once the new one is whole."""
    start = time.monotonic()
    protect_inputs(config)
    with open_work_folder(config.output, pool.map) as work:
        keys = InputKeys(config, pool)
        if not force and is_finished(config.output, keys):
            logger.info(f"{config.output} is already done, from the same inputs and settings")
            return
        inputs, predictor = _prepare(config, pool, work, keys)

        pool.ledger.begin("regions")
        logger.info(f"Regions: {len(inputs.plans):,}; ranks: {pool.size:,}")
        batches = plan_batches([genome.lengths for genome in inputs.genomes])
        folder = stage_folder(work, "regions", keys.by_key())
        regions = predict_regions(inputs.plans, batches, inputs, predictor, pool, folder)

        pool.ledger.begin("stitching")
        folder = stage_folder(work, "genes", keys.by_key())
        stored = stitch_batches(batches, regions, inputs, predictor, pool, folder)
        unlifted = list_unlifted(inputs.loci, batches, inputs.names, pool, folder)

        pool.ledger.begin("writing")
        if config.model == AUTO:
            save_model(predictor.model, model_path(config.output))
            logger.info(f"To use this model again, set `model: {model_path(config.output)}`")
        genomes = dict(zip(inputs.names, inputs.genomes, strict=True))
        run = describe_run(config, keys, inputs, predictor, regions, pool)._replace(unlifted=unlifted)
        genomes_at = inputs.index.genomes_at if inputs.index else None
        folder = stage_folder(work, "homology", keys.by_key())
        genes = finish_batches(stored, inputs.names, inputs.tree, genomes_at, pool.map, folder)
        write_results(config.output, genomes, genes, run, work)
    logger.info(f"Wrote {config.output} after {time.monotonic() - start:,.1f} s; export it with h5-to-gff")


def annotate_one_region(config: Config, pool: Pool, number: int) -> None:
    """Predict one region afresh and keep its checkpoint. That is no complete result, so it ends with Stopped."""
    with open_work_folder(config.output) as work:
        keys = InputKeys(config, pool)
        inputs, predictor = _prepare(config, pool, work, keys)
        if number not in range(len(inputs.plans)):
            raise InputError(f"--region {number}: the regions are numbered from 0 to {len(inputs.plans) - 1}")
        batches = plan_batches([genome.lengths for genome in inputs.genomes])
        folder = stage_folder(work, "regions", keys.by_key())
        shard_path(folder, number).unlink(missing_ok=True)
        predict_regions([inputs.plans[number]], batches, inputs, predictor, pool, folder)
        raise Stopped(f"{inputs.plans[number].describe(inputs.names, inputs.genomes)} is done; go on without --region")


def _prepare(config: Config, pool: Pool, work: Path, keys: InputKeys) -> tuple[Inputs, Predictor]:
    """The stages before the regions: what they read, and the model and settings that they are predicted with."""
    model = load_given_model(config)
    inputs = prepare_inputs(config, pool, work, keys)
    if config.advise:
        pool.ledger.begin("advising")
        folder = stage_folder(work, "advising", keys.by_key())
        advice = checkpoint(folder / "advice", partial(choose_settings, config, inputs, model, pool, folder))
        return inputs, Predictor(advice.model, inputs.tree, inputs.code, advice.settings, config.seed)
    if model is None:
        pool.ledger.begin("training")
        folder = stage_folder(work, "training", keys.by_key())
        model = checkpoint(folder / "model", partial(choose_model, config, inputs, pool, folder))
    return inputs, Predictor(model, inputs.tree, inputs.code, config.settings, config.seed)


def load_given_model(config: Config) -> Model | None:
    """The model that the config names, or None for `auto`. A bad one is refused here, before any long work."""
    for candidate in config.start_from:
        _load_for_code(candidate, config.genetic_code)
    return None if config.model == AUTO else _load_for_code(config.model, config.genetic_code)


def _load_for_code(name_or_path: str | Path, table: int) -> Model:
    model = load_model(name_or_path)
    if (own := model.provenance.get("genetic_code", table)) != table:
        logger.warning(
            f"model {name_or_path} was made for translation table {own}, but this run reads codons by table {table}; "
            f"if these genomes use the model's, set `genetic_code: {own}`"
        )
    return model
