"""`cgp-mpi train --comparative`: learning what alignments say, from clades that each have an annotated genome."""

import logging
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cgp_mpi.comparative.codons import blosum_acceptance
from cgp_mpi.comparative.parameters import Comparative
from cgp_mpi.config.schema import Config
from cgp_mpi.core.errors import InputError
from cgp_mpi.model.parameters import Model
from cgp_mpi.parallel.pool import Pool
from cgp_mpi.pipeline.annotate import load_given_model
from cgp_mpi.pipeline.examples import Window, annotated_windows, known_genes
from cgp_mpi.pipeline.inputs import Inputs, prepare_inputs
from cgp_mpi.prediction.task import Predictor
from cgp_mpi.synteny.plan import OWNED, RegionPlan
from cgp_mpi.training.comparative import learn_network, random_subset, subset_lessons
from cgp_mpi.training.coupling import COUPLINGS, try_couplings
from cgp_mpi.training.examples import ContigGenes
from cgp_mpi.training.shelf import Shelved, shelve

logger = logging.getLogger(__name__)

MOST_GENES = 2_500  # of each clade
CLADE_EXONS = 10_000  # a clade's exons are seen with about so many subsets in all, so that clades weigh alike
SUBSETS_RANGE = (2, 40)  # for each window
COUPLING_REGIONS = 16  # of each clade


class Clade(NamedTuple):
    inputs: Inputs
    predictor: Predictor
    windows: list[Window]
    folder: Path  # for its lessons


def train_comparative(configs: dict[Path, Config], pool: Pool, work: Path) -> Model:
    """The first config's model, with comparative parameters learned from all of the configs."""
    clades = [_read_clade(path, each, pool, work / f"clade{n}") for n, (path, each) in enumerate(configs.items())]
    lessons = [lesson for clade in clades for lesson in _clade_lessons(clade, pool)]
    if not lessons:
        raise InputError("no annotated gene lies near the alignment, so there is nothing to learn from")
    logger.info(f"Fitting the comparative network to {len(lessons):,} windows and subsets of genomes")
    first = clades[0].predictor
    comparative = first.model.comparative._replace(network=learn_network(lessons, first.seed, pool.map))

    scores = np.mean([_coupling_scores(clade, comparative, pool) for clade in clades], axis=0)
    coupling = COUPLINGS[int(np.argmax(scores))]
    logger.info(
        f"Chose {coupling}: exon F1 over all genomes {scores.max():.1%}; the worst choice had {scores.min():.1%}"
    )
    sources = [
        {"genomes": clade.inputs.names, "genes": sum(len(window.example.genes) for window in clade.windows)}
        for clade in clades
    ]
    provenance = first.model.provenance | {"comparative": {"clades": sources}}
    return first.model._replace(comparative=comparative._replace(coupling=coupling), provenance=provenance)


def _read_clade(path: Path, config: Config, pool: Pool, work: Path) -> Clade:
    model = load_given_model(config)
    if not (model and config.annotations and config.alignment and len(config.genomes) > 1):
        raise InputError(f"{path}: --comparative needs an `alignment`, `annotations`, and a `model` other than auto")
    work.mkdir(exist_ok=True)
    inputs = prepare_inputs(config, pool, work, lift=False)
    model = model._replace(comparative=model.comparative._replace(acceptance=blosum_acceptance()))
    predictor = Predictor(model, inputs.tree, inputs.code, config.settings, config.seed)
    return Clade(inputs, predictor, annotated_windows(inputs, config.seed, pool.map, MOST_GENES), work)


def _clade_lessons(clade: Clade, pool: Pool) -> list[Shelved]:
    exons = sum(len(window.example.exons) for window in clade.windows)
    subsets = int(np.clip(round(CLADE_EXONS / max(exons, 1)), *SUBSETS_RANGE))
    task = partial(_window_lessons, replace(clade.inputs, plans=[]), clade.predictor, subsets, clade.folder)
    return [lesson for lessons in pool.map(task, clade.windows, "Describing alignments") for lesson in lessons]


def _window_lessons(inputs: Inputs, predictor: Predictor, count: int, folder: Path, window: Window) -> list[Shelved]:
    region = inputs.load_region(RegionPlan(0, np.array([window[:4]], OWNED), 0))
    if not region.alignment:
        return []
    random = np.random.default_rng([predictor.seed, *window[:3]])
    subsets = [random_subset(len(inputs.names), window.genome, random) for _ in range(count)]
    (segment,) = region.segments
    example = window.example.moved(int(segment["offset"] + window.start - segment["start"]))
    lessons, name = subset_lessons(region, example, predictor, subsets), "-".join(map(str, window[:3]))
    return [shelve(lesson, folder / f"lesson{name}.{number}") for number, lesson in enumerate(lessons)]


def _coupling_scores(clade: Clade, comparative: Comparative, pool: Pool) -> np.ndarray:
    """Each coupling's exon F1, on the regions that own the first windows."""
    inputs, genome = clade.inputs, clade.windows[0].genome
    places = [window for window in clade.windows if window.genome == genome and window.example.genes]
    plans = {plan.number: plan for window in places[:COUPLING_REGIONS] for plan in inputs.plans if _meets(plan, window)}
    by_name = known_genes(inputs, genome, pool.map)
    known = {inputs.genomes[genome].number_of(name) or 0: genes for name, genes in by_name.items()}
    predictor = clade.predictor._replace(model=clade.predictor.model._replace(comparative=comparative))
    task = partial(_try_region, replace(inputs, plans=[]), predictor, genome, known)
    right, judged = np.sum(pool.map(task, plans.values(), "Trying rates of gain and loss"), axis=0).T
    return right / np.maximum(judged, 1)


def _meets(plan: RegionPlan, window: Window) -> bool:
    own = plan.owned[(plan.owned["genome"] == window.genome) & (plan.owned["contig"] == window.contig)]
    return bool(np.any((own["start"] < window.end) & (own["end"] > window.start)))


def _try_region(
    inputs: Inputs, predictor: Predictor, genome: int, known: dict[int, ContigGenes], plan: RegionPlan
) -> np.ndarray:
    region = inputs.load_region(plan)
    return try_couplings(region, predictor, genome, known) if region.alignment else np.zeros((len(COUPLINGS), 2))
