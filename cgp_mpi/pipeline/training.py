"""`model: auto` and `cgp-mpi train`: choosing what to learn from."""

import logging
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from cgp_mpi import __version__
from cgp_mpi.config.schema import Config
from cgp_mpi.evaluation.summary import accuracy_data, accuracy_table
from cgp_mpi.evidence.utr_model import train_utr_model
from cgp_mpi.model.files import SHIPPED, load_model
from cgp_mpi.model.parameters import Model
from cgp_mpi.parallel.pool import Pool
from cgp_mpi.pipeline.adaptation import adapt_model
from cgp_mpi.pipeline.evidence import fetch_within
from cgp_mpi.pipeline.examples import annotated_windows, trusted_transcripts
from cgp_mpi.pipeline.inputs import Inputs
from cgp_mpi.training.adaptation import median_intron
from cgp_mpi.training.examples import Example
from cgp_mpi.training.genes import FOLDS, learn_genes
from cgp_mpi.training.omissions import mask_omitted_genes

logger = logging.getLogger(__name__)

ENOUGH_GENES = 200  # trusted ones, for `auto` to train on them


def choose_model(config: Config, inputs: Inputs, pool: Pool, work: Path, enough: int = ENOUGH_GENES) -> Model:
    """Train on the trusted genes if there are `enough`; otherwise adapt the best of `start_from` to the genomes."""
    sources = config.start_from or SHIPPED
    examples = [window.example for window in annotated_windows(inputs, config.seed, pool.map)]
    genes = sum(len(example.genes) for example in examples)
    if genes >= enough and sum(bool(example.genes) for example in examples) >= FOLDS:
        return _train_on_annotation(config, inputs, pool, examples, load_model(sources[0]), work)
    if inputs.annotations:
        need = f"{enough}, spread over {FOLDS} stretches of the genome"
        logger.info(f"{genes:,} trusted genes are too few to train on; that takes {need}")
    starts = {Path(each).name: model for each, model in zip(sources, pool.map(load_model, sources), strict=True)}
    model, examples, name = adapt_model(starts, inputs, pool, config.settings.min_cds_length, config.seed, work)
    if not examples:
        return model
    size = _size(examples)
    logger.info(f"Adapted the {name} model to {size['genes']:,} confident genes in {size['bases']:,} bases")
    return model._replace(provenance=_provenance(config, f"adapted from {name}", model) | size)


def _train_on_annotation(
    config: Config, inputs: Inputs, pool: Pool, examples: list[Example], start: Model, work: Path
) -> Model:
    size = _size(examples)
    logger.info(f"Training on {size['genes']:,} trusted genes in {size['bases']:,} bases")
    if masked := mask_omitted_genes(examples, inputs.code, config.settings.min_cds_length, pool.map):
        logger.info("The annotation lacks many of the genes on its contigs; likely ones count as unknown sequence")
        examples = masked
    learned = learn_genes(examples, inputs.code, config.settings.min_cds_length, config.seed, pool.map, work)
    logger.info(f"Held-out accuracy in {FOLDS} folds, without the alignment:\n{accuracy_table(learned.accuracy)}")
    richest = max(inputs.annotations, key=lambda genome: inputs.annotations[genome].transcript_count)
    (utr,) = pool.map(partial(_learn_utrs, replace(inputs, plans=[])), [richest])
    provenance = _provenance(config, "trained on annotations", start) | size
    provenance["annotations"] = {name: [path.name for path in paths] for name, paths in config.annotations.items()}
    provenance["held_out"] = accuracy_data(learned.accuracy)
    return Model(learned.genes, learned.biases, start.comparative, utr, provenance)


def _learn_utrs(inputs: Inputs, genome: int) -> dict[str, np.ndarray]:
    return train_utr_model(trusted_transcripts(inputs, genome), partial(fetch_within, inputs.genomes[genome]))


def _size(examples: list[Example]) -> dict[str, int | None]:
    return {
        "median_intron": median_intron(examples),
        "genes": sum(len(each.genes) for each in examples),
        "bases": sum(len(each.piece.sequence) for each in examples),
    }


def _provenance(config: Config, method: str, start: Model) -> dict[str, Any]:
    """Files are named without their folders, so that a model can be passed on."""
    return {
        "method": method,
        "program_version": __version__,
        "genomes": {name: path.name for name, path in config.genomes.items()},
        "genetic_code": config.genetic_code,
        "seed": config.seed,
        "comparative": start.provenance.get("comparative", {}),
    }
