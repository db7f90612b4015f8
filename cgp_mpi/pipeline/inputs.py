"""The first stages: every input is converted once into a store, from which any rank reads its own slices."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from cgp_mpi.config.schema import Config
from cgp_mpi.config.settings import Settings
from cgp_mpi.core.dna import GeneticCode, genetic_code
from cgp_mpi.core.genes import Span
from cgp_mpi.core.region import Region
from cgp_mpi.core.tree import Tree
from cgp_mpi.formats.annotation import describe_skipped
from cgp_mpi.formats.evidence.reduce import Evidence
from cgp_mpi.formats.fasta import Genome
from cgp_mpi.formats.fasta_parts import index_part, join_parts, split_fasta
from cgp_mpi.formats.maf import index_alignment
from cgp_mpi.formats.names import some_names
from cgp_mpi.formats.newick import read_tree
from cgp_mpi.parallel.pool import Pool
from cgp_mpi.pipeline.annotations import AnnotationStore, read_exclusions, store_annotation
from cgp_mpi.pipeline.evidence import evidence_guides, store_evidence
from cgp_mpi.pipeline.fingerprints import InputKeys
from cgp_mpi.pipeline.liftover import Clade, lift_guides, project_annotations
from cgp_mpi.pipeline.loci import LocusStore
from cgp_mpi.pipeline.resuming import build_in_tasks
from cgp_mpi.pipeline.work import build_store, checkpoint, stage_folder
from cgp_mpi.prediction.guide import Guide
from cgp_mpi.synteny.index import AlignmentIndex
from cgp_mpi.synteny.load import load_region
from cgp_mpi.synteny.phylogeny import estimate_tree
from cgp_mpi.synteny.plan import RegionPlan, plan_regions

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Inputs:
    """Handles on a run's inputs, by genome number. All but `plans` is small enough to send to every rank."""

    names: list[str]
    genomes: list[Genome]
    code: GeneticCode
    index: AlignmentIndex | None
    tree: Tree
    plans: list[RegionPlan]
    annotations: dict[int, AnnotationStore]
    training_exclude: dict[int, dict[str, list[Span]]]
    evidence: Evidence
    loci: LocusStore | None  # trusted genes and their lifts

    def load_region(self, plan: RegionPlan) -> Region:
        return load_region(plan, self.genomes, self.index, self.code)

    def guides(self, region: Region, settings: Settings) -> list[Guide]:
        """What evidence and trusted genes say about a region."""
        lifts = lift_guides(region, self.loci, self.genomes, settings)
        return evidence_guides(region, self.evidence.stores, self.code, settings) + lifts


def prepare_inputs(config: Config, pool: Pool, work: Path, keys: InputKeys | None = None, lift: bool = True) -> Inputs:
    """Convert what `work` does not hold yet. Quick inputs come first, so that their errors do too.

    Training has no use for trusted genes in other genomes, and need not `lift` them.
    """
    keys = keys or InputKeys(config, pool)
    names, code = list(config.genomes), genetic_code(config.genetic_code)
    given_tree = read_tree(config.tree, names) if config.tree else (None, False)

    pool.ledger.begin("genomes")
    genomes = _index_genomes(config, pool, stage_folder(work, "genomes", keys.of("genomes")))
    exclusions = {
        number: read_exclusions(config.training_exclude[name], genomes[number].names)
        for number, name in enumerate(names)
        if name in config.training_exclude
    }

    pool.ledger.begin("annotations")
    folder = stage_folder(work, "annotations", keys.of("genomes", "annotations", "genetic_code"))
    annotations = _store_annotations(config, genomes, pool, folder)

    pool.ledger.begin("evidence")
    evidence = store_evidence(config, genomes, pool, stage_folder(work, "evidence", keys.of("genomes", "evidence")))

    pool.ledger.begin("alignment")
    index = _index_alignment(config, genomes, pool, stage_folder(work, "alignment", keys.of("genomes", "alignment")))

    pool.ledger.begin("liftover")
    folder = stage_folder(work, "liftover", keys.of("genomes", "annotations", "alignment", "genetic_code"))
    loci = project_annotations(Clade(names, genomes, annotations, index, code), pool, folder) if lift else None

    pool.ledger.begin("tree")
    folder = stage_folder(work, "tree", keys.of("genomes", "alignment", "tree"))
    tree = checkpoint(folder / "tree", partial(_choose_tree, index, genomes, *given_tree))

    pool.ledger.begin("planning")
    plans = plan_regions(genomes, index, config.settings)
    return Inputs(names, genomes, code, index, tree, plans, annotations, exclusions, evidence, loci)


def build_stores(
    builders: Mapping[int, Callable[[Path], Any]], costs: Sequence[int], label: str, pool: Pool, folder: Path
) -> dict[int, Any]:
    """Call each builder on some rank, with a folder of its own, unless an earlier run did; return the handles."""
    tasks = [(folder / str(number), build) for number, build in builders.items()]
    return dict(zip(builders, pool.map(_build, tasks, label, costs), strict=True))


def _build(task: tuple[Path, Callable[[Path], Any]]) -> Any:
    return build_store(*task)


def _index_genomes(config: Config, pool: Pool, folder: Path) -> list[Genome]:
    splits = [(path, split_fasta(path)) for path in config.genomes.values()]
    tasks = [(path, part) for path, parts in splits for part in parts]
    builders = {number: partial(index_part, *task) for number, task in enumerate(tasks)}
    stores = iter(build_stores(builders, [len(part) for _, part in tasks], "Reading genomes", pool, folder).values())
    genomes = [
        build_store(folder / f"genome{number}", partial(join_parts, path, list(islice(stores, len(parts)))))
        for number, (path, parts) in enumerate(splits)
    ]
    bases, contigs = sum(int(genome.lengths.sum()) for genome in genomes), sum(len(each.names) for each in genomes)
    logger.info(f"Genomes: {len(genomes):,}, with {bases:,} bases; contigs: {contigs:,}")
    if lower := [name for name, genome in zip(config.genomes, genomes, strict=True) if genome.is_lower_case]:
        logger.info(f"Read as unmasked, because every base is lower case: {some_names(lower)}")
    return genomes


def _store_annotations(config: Config, genomes: list[Genome], pool: Pool, folder: Path) -> dict[int, AnnotationStore]:
    names, code = list(config.genomes), genetic_code(config.genetic_code)
    files = {number: config.annotations[name] for number, name in enumerate(names) if name in config.annotations}
    builders = {number: partial(store_annotation, paths, genomes[number], code) for number, paths in files.items()}
    costs = [sum(path.stat().st_size for path in paths) for paths in files.values()]
    stores: dict[int, AnnotationStore] = build_stores(builders, costs, "Reading annotations", pool, folder)
    for number, store in stores.items():
        skipped = f"; {describe_skipped(store.skipped)}" if store.skipped else ""
        logger.info(f"Annotation of {names[number]}: {store.transcript_count:,} transcripts{skipped}")
    return stores


def _index_alignment(config: Config, genomes: list[Genome], pool: Pool, folder: Path) -> AlignmentIndex | None:
    if not config.alignment or len(genomes) == 1:
        return None
    index = build_in_tasks(folder, partial(index_alignment, config.alignment, list(config.genomes), genomes), pool)
    share = index.aligned_bases.sum() / sum(genome.lengths.sum() for genome in genomes)
    logger.info(f"Alignment: {index.column_count:,} columns, covering {share:.1%} of the bases")
    return index


def _choose_tree(index: AlignmentIndex | None, genomes: list[Genome], given: Tree | None, lengths_usable: bool) -> Tree:
    if index:
        return estimate_tree(index, genomes, given, lengths_usable)
    return given or _unresolved_tree(len(genomes))


def _unresolved_tree(leaves: int) -> Tree:
    """A ladder with branches of length 0: without an alignment, nothing is known and nothing asks."""
    joins = np.arange(leaves, 2 * leaves - 1)
    parent = np.concatenate([joins[:1], joins, joins[1:], [-1]])
    return Tree(parent.astype(np.int32), np.zeros(len(parent)))
