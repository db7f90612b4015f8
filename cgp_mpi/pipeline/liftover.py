"""Liftover in a run: trusted genes are projected once, guide the regions, and join the genes at stitching."""

import logging
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cgp_mpi.core.dna import GeneticCode
from cgp_mpi.core.intervals import split_evenly
from cgp_mpi.core.region import Region
from cgp_mpi.formats.fasta import Genome
from cgp_mpi.liftover.genes import LIFTED, SKIPPED, Outcome, best_outcomes
from cgp_mpi.liftover.guide import LiftGuide
from cgp_mpi.liftover.lifts import Locus, extent
from cgp_mpi.liftover.projection import LocatedGene, project_genes
from cgp_mpi.liftover.settings import LiftoverSettings
from cgp_mpi.liftover.sources import group_genes
from cgp_mpi.parallel.pool import Pool
from cgp_mpi.pipeline.annotations import AnnotationStore
from cgp_mpi.pipeline.batches import Batch
from cgp_mpi.pipeline.loci import LocusStore, write_chunks
from cgp_mpi.pipeline.values import read_value, writing_values
from cgp_mpi.pipeline.work import checkpoint
from cgp_mpi.prediction.guide import Guide
from cgp_mpi.results.run import UnliftedGene
from cgp_mpi.synteny.axis import clade_axis
from cgp_mpi.synteny.index import AlignmentIndex

logger = logging.getLogger(__name__)

TASK_CELLS = 20_000_000  # source bases times genomes whose genes one task projects


class Clade(NamedTuple):
    """What projecting needs of a run's inputs."""

    names: list[str]
    genomes: list[Genome]
    annotations: Mapping[int, AnnotationStore]
    alignment: AlignmentIndex | None
    code: GeneticCode


class _Task(NamedTuple):
    number: int
    genome: int
    windows: list[list[int]]  # contig, start and end: the task has the genes that start there


class _Shard(NamedTuple):
    """The last value in a shard."""

    chunks: np.ndarray
    sources: list[str]  # the genes that were projected
    skipped: int  # genes


def project_annotations(clade: Clade, pool: Pool, folder: Path) -> LocusStore | None:
    """Store every trusted gene, and its lifts, unless an earlier run did."""
    if not clade.annotations:
        return None
    store = LocusStore(folder)
    skipped = checkpoint(folder / "done", partial(_fill_store, clade, pool, store))
    for genome, count in (+skipped).items():
        logger.warning(
            f"Annotation of {clade.names[genome]}: {count:,} genes cannot be read as proteins; they are left out, "
            "nothing is predicted in their place, and `h5-to-gff --liftover` lists them"
        )
    return store


def lift_guides(
    region: Region, store: LocusStore | None, genomes: Sequence[Genome], settings: LiftoverSettings
) -> list[Guide]:
    if not store:
        return []
    axis, segments = clade_axis(*genomes), region.segments
    starts, ends = (axis.position(segments["genome"], segments["contig"], segments[side]) for side in ("start", "end"))
    loci = store.overlapping(axis, starts, ends)
    return [LiftGuide(region, loci, settings)] if any(loci) else []


def loci_of_batch(batch: Batch, store: LocusStore, genomes: Sequence[Genome]) -> list[Locus]:
    axis = clade_axis(*genomes)
    origins = axis.origins[axis.first_contig[batch.genome] + np.array([batch.contigs.start, batch.contigs.stop])]
    return store.overlapping(axis, origins[:1], origins[1:])[0]


def outcomes_path(folder: Path, batch: Batch) -> Path:
    return folder / f"outcomes{batch.number}"


def list_unlifted(
    store: LocusStore | None, batches: Sequence[Batch], names: Sequence[str], pool: Pool, folder: Path
) -> list[UnliftedGene]:
    """The source genes that no gene is named after, from the outcomes that stitching left in `folder`."""
    if not store:
        return []
    tasks = [list(group) for _, group in groupby(batches, lambda batch: batch.genome)]
    tables = pool.map(partial(_unlifted_in, store, folder), tasks)
    for name, (rows, lifted) in zip(names, tables, strict=True):
        tally = Counter({LIFTED: lifted}) + Counter(row.status for row in rows if row.status != SKIPPED)
        if tally:
            logger.info(f"Source genes in {name}: " + ", ".join(f"{n:,} {what}" for what, n in tally.items()))
    return [row for rows, _ in tables for row in rows]


def _unlifted_in(store: LocusStore, folder: Path, batches: list[Batch]) -> tuple[list[UnliftedGene], int]:
    """A genome's rows, and the number of source genes that need none."""
    genome = batches[0].genome
    outcomes: list[Outcome] = [each for batch in batches for each in read_value(outcomes_path(folder, batch))]
    sources = [
        name for other, names in read_value(store.folder / "sources").items() if other != genome for name in names
    ]
    best = best_outcomes(sources, outcomes)
    listed = [each for each in best if each.status != LIFTED] + [each for each in outcomes if each.status == SKIPPED]
    rows = [UnliftedGene(genome, each.source, each.status, each.reason) for each in listed]
    return rows, sum(each.status == LIFTED for each in best)


def _fill_store(clade: Clade, pool: Pool, store: LocusStore) -> Counter[int]:
    """Returns the number of skipped genes of each genome."""
    tasks = [_Task(number, *each) for number, each in enumerate(_plan_windows(clade))]
    costs = [sum(end - start for _, start, end in task.windows) for task in tasks]
    shards = pool.map(partial(_project, clade, store), tasks, "Projecting trusted genes", costs)
    store.write_index([shard.chunks for shard in shards])
    sources: dict[int, dict[str, None]] = {genome: {} for genome in clade.annotations}
    skipped: Counter[int] = Counter()
    for task, shard in zip(tasks, shards, strict=True):
        sources[task.genome] |= dict.fromkeys(shard.sources)
        skipped[task.genome] += shard.skipped
    with writing_values(store.folder / "sources") as write:
        write(sources)
    return skipped


def _plan_windows(clade: Clade) -> Iterator[tuple[int, list[list[int]]]]:
    size = TASK_CELLS // len(clade.genomes)
    for number, annotation in clade.annotations.items():
        genome, annotated = clade.genomes[number], annotation.contigs | annotation.flawed_contigs
        contigs = np.flatnonzero([name in annotated for name in genome.names])
        starts, ends, source = split_evenly(np.zeros_like(contigs), genome.lengths[contigs], size)
        cuts = np.flatnonzero(np.diff(np.cumsum(ends - starts) // size)) + 1
        for windows in np.split(np.column_stack([contigs[source], starts, ends]), cuts):
            yield number, windows.tolist()


def _project(clade: Clade, store: LocusStore, task: _Task) -> _Shard:
    path, axis = store.shard_path(task.number), clade_axis(*clade.genomes)
    if path.exists():
        return read_value(path)
    genes = [gene for window in task.windows for gene in _genes_in(clade, task.genome, *window)]
    sources = [each.label for each in genes if not each.gene.fault]
    with writing_values(path) as write:
        chunks = write_chunks(project_genes(genes, clade.alignment, axis, clade.code), axis, task.number, write)
        shard = _Shard(chunks, sources, len(genes) - len(sources))
        write(shard)
    return shard


def _genes_in(clade: Clade, genome: int, contig: int, start: int, end: int) -> Iterator[LocatedGene]:
    annotation, name = clade.annotations[genome], clade.genomes[genome].names[contig]
    for gene in group_genes([(each, "") for each in annotation.transcripts(name)] + annotation.flawed(name)):
        if start <= extent(gene.transcripts)[0] < end:
            yield LocatedGene(gene, f"{clade.names[genome]}:{gene.transcripts[0].gene}", genome, contig)
