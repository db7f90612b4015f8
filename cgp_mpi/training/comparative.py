"""Learning the comparative network, on top of fixed single-genome scores and over many subsets of species."""

import numpy as np

from cgp_mpi.core.dna import UNKNOWN
from cgp_mpi.core.region import Alignment, Region
from cgp_mpi.core.tasks import RunTasks
from cgp_mpi.crf.candidates import likely_exons, score_exons
from cgp_mpi.crf.exons import distinct_exons, possible_exons
from cgp_mpi.crf.network import Network
from cgp_mpi.crf.strand import read_strands
from cgp_mpi.prediction.candidates import region_tracks, tuple_features
from cgp_mpi.prediction.task import Predictor
from cgp_mpi.training.descent import Lesson, Recipe
from cgp_mpi.training.examples import Example
from cgp_mpi.training.members import fit_members
from cgp_mpi.training.scaling import average_networks, standardise
from cgp_mpi.training.shelf import Shelved

MEMBERS = 2
RECIPE = Recipe(
    units=(16,), epochs=6, rate=0.005, decay=(0.3,), dropout=0.1, batch=100, reward=2.0, margin=0.0, intron_features=0
)


def subset_lessons(region: Region, example: Example, predictor: Predictor, subsets: list[np.ndarray]) -> list[Lesson]:
    """A lesson for each subset of genomes, a boolean mask, on a region with one genome's segments."""
    assert region.alignment
    model, code, introns = predictor.model.genes, predictor.code, predictor.model.genes.final_introns
    strands = read_strands(example.piece, model.content)
    likely, _ = likely_exons(example.piece, strands, model, code, predictor.settings.min_cds_length)
    exons = distinct_exons(
        likely, possible_exons(strands, code.is_stop, example.exons, True)
    )  # as lifting would add them
    scored = score_exons(example.piece, strands, model, code, exons)
    graph, agreement = scored.graph(introns, predictor.code), example.agreement(scored.exons)
    scored = scored._replace(potential=scored.potential[..., None], closings=scored.closings[..., None])
    lessons = []
    for subset in subsets:
        smaller = region._replace(alignment=only_genomes(region.alignment, subset))
        features, _, rows = tuple_features(smaller, region_tracks(smaller, predictor), predictor, scored.exons)
        lessons.append(
            Lesson(scored, graph, agreement, [features], rows[:, None], example, introns._replace(per_base=np.ones(1)))
        )
    return lessons


def random_subset(genomes: int, own: int, random: np.random.Generator) -> np.ndarray:
    """Genome `own` and some others; every order of magnitude of their number is as likely."""
    subset = np.arange(genomes) == own
    count = min(genomes - 1, int(np.exp(random.uniform(0, np.log(1.5 * genomes)))))
    subset[random.choice(np.flatnonzero(~subset), count, replace=False)] = True
    return subset


def only_genomes(alignment: Alignment, subset: np.ndarray) -> Alignment:
    """The alignment as if it held no other genomes; they remain in the tree, as missing data."""
    present = alignment.bases[subset]
    kept = np.any(present < UNKNOWN, axis=0) & (np.sum(present != UNKNOWN, axis=0) > 1)
    kept[:1] = True
    bases = np.where(subset[:, None], alignment.bases.compress(kept, axis=1), np.uint8(UNKNOWN))
    column = np.append(np.where(kept, np.cumsum(kept) - 1, -1), -1).astype(np.int32)[alignment.column]
    return Alignment(
        bases, alignment.coordinate.compress(kept, axis=1), column, alignment.placement, alignment.clade_column[kept]
    )


def learn_network(lessons: list[Shelved], seed: int, run: RunTasks) -> Network:
    lessons, (scaling,) = standardise(lessons, run)
    fits = fit_members([lessons] * MEMBERS, RECIPE, seed, run, "Fitting members")
    return average_networks([fit.networks[0] for fit in fits], scaling)
