"""Trials of a transcript assembler. Each finished one is a checkpoint; a failed one is tried again on resuming."""

import logging
import shlex
import shutil
from collections.abc import Sequence
from functools import lru_cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from cgp_mpi.advising.auc import area_under_curve, judge
from cgp_mpi.advising.scoreboard import REJECTED, Scoreboard, Trial
from cgp_mpi.advising.space import Vector, describe_vector
from cgp_mpi.config.tool import OUTPUT, Tool
from cgp_mpi.core.errors import InputError
from cgp_mpi.formats.chains import read_ranked_chains, read_reference_chains
from cgp_mpi.formats.evidence.bam import read_reference_names
from cgp_mpi.formats.evidence.strand_tags import copy_with_strand_tags
from cgp_mpi.formats.fasta import index_genome
from cgp_mpi.formats.names import require_common_contig
from cgp_mpi.parallel.pool import Pool
from cgp_mpi.pipeline.advice.program import ProgramFailed, run_program
from cgp_mpi.pipeline.fingerprints import digest, fingerprint
from cgp_mpi.pipeline.values import read_value
from cgp_mpi.pipeline.work import build_store, checkpoint, stage_folder

logger = logging.getLogger(__name__)

ASSEMBLY_NAME = "assembly.gtf"  # in the trial's own folder; the same for all, because programs quote it in the file


class Sample(NamedTuple):
    reads: Path
    reference: Path
    genome: Path | None = None  # from whose splice sites the reads get their strand


class Assembler(NamedTuple):
    """What a rank needs to run a trial."""

    tool: Tool
    reads: list[Path]  # by sample
    references: list[Path]  # checkpoints of their chains
    folder: Path

    def path(self, trial: Trial, suffix: str) -> Path:
        return self.folder / f"{digest(trial)}{suffix}"


class AssemblyTrials:
    """Scores trials for `board`. Of the assemblies, only each sample's best stays on disk."""

    def __init__(self, tool: Tool, samples: Sequence[Sample], pool: Pool, work: Path) -> None:
        tool = tool._replace(program=_find_program(tool.program))
        references = _store_references(samples, work)
        files = [
            fingerprint(path) for path in [Path(tool.program), *(path for each in samples for path in each if path)]
        ]
        folder = stage_folder(work, "trials", tool._replace(advisor_set=None, timeout=0), files)
        for abandoned in folder.glob("running-*"):
            shutil.rmtree(abandoned, ignore_errors=True)
        if finished := len(list(folder.glob("[!.]*.score"))):
            logger.info(f"Resuming: {finished:,} trials are already done")
        reads = pool.map(partial(_prepare_reads, folder), enumerate(samples))
        self._assembler = Assembler(tool, reads, references, folder)
        self._pool, self._best = pool, dict[int, tuple[float, Trial]]()
        self.board = Scoreboard([tool.space] * len(samples), self._estimate)

    def assembly(self, vector: Vector) -> Path:
        """The first sample's assembly with a vector that has been scored."""
        trial = Trial(0, vector)
        if not self._assembler.path(trial, ".gtf").exists():  # it lost to a trial that a resumed search did not repeat
            self._assembler.path(trial, ".score").unlink()
            if isinstance(failure := _attempt(self._assembler, trial), str):
                raise InputError(self._describe_failure(trial, failure))
        return self._assembler.path(trial, ".gtf")

    def _estimate(self, trials: list[Trial]) -> list[float]:
        label = "" if any(self.board.scores) else "Assembling"
        outcomes = self._pool.map(partial(_attempt, self._assembler), trials, label)
        failures = {trial: each for trial, each in zip(trials, outcomes, strict=True) if isinstance(each, str)}
        if len(failures) == len(trials) > 1 and not self._best:
            raise InputError(f"every trial failed. {self._describe_failure(trials[0], failures[trials[0]])}")
        scores = [REJECTED if isinstance(each, str) else each for each in outcomes]
        for trial, score in zip(trials, scores, strict=True):
            if trial in failures:
                logger.warning(f"A trial is lost. {self._describe_failure(trial, failures[trial])}")
            else:
                self._keep_if_best(trial, score)
        return scores

    def _keep_if_best(self, trial: Trial, score: float) -> None:
        best_score, loser = self._best.setdefault(trial.sample, (score, trial))
        if loser != trial:
            if score > best_score:
                self._best[trial.sample] = score, trial
            self._assembler.path(loser if score > best_score else trial, ".gtf").unlink(missing_ok=True)

    def _describe_failure(self, trial: Trial, failure: str) -> str:
        command = self._assembler.tool.command(self._assembler.reads[trial.sample], ASSEMBLY_NAME, trial.vector)
        return f"With {describe_vector(trial.vector)}, `{shlex.join(command)}` {failure}"


def _find_program(program: str) -> str:
    if found := shutil.which(program):
        return str(Path(found).absolute())
    raise InputError(
        f"the program {program!r} is not installed, or not executable; install it and put its folder in PATH, "
        "or give its path as `program` in a tool file"
    )


def _store_references(samples: Sequence[Sample], work: Path) -> list[Path]:
    """Parse each reference once, and check it against its samples."""
    contigs = [read_reference_names(sample.reads) for sample in samples]
    paths = list(dict.fromkeys(sample.reference for sample in samples))
    folder = stage_folder(work, "references", [fingerprint(path) for path in paths])
    for number, path in enumerate(paths):
        names = sorted({chain[0] for chain in checkpoint(folder / str(number), partial(read_reference_chains, path))})
        for sample, known in zip(samples, contigs, strict=True):
            if sample.reference == path:
                require_common_contig(path, names, known, str(sample.reads))
    return [folder / str(paths.index(sample.reference)) for sample in samples]


def _prepare_reads(folder: Path, task: tuple[int, Sample]) -> Path:
    """The file that trials read: the user's own, or with a genome a copy whose spliced reads have a strand."""
    number, (reads, _, fasta) = task
    if not fasta:
        return reads.absolute()

    def tag(store: Path) -> Path:
        genome = index_genome(fasta, store)
        require_common_contig(reads, read_reference_names(reads), genome.names, str(fasta))
        tagged = copy_with_strand_tags(reads, genome, store / "reads.bam")
        logger.info(f"{reads.name}: {tagged:,} spliced reads got their strand from {fasta.name}")
        return store / "reads.bam"

    return build_store(folder / f"sample{number}", tag)


def _attempt(assembler: Assembler, trial: Trial) -> float | str:
    """The trial's AUC, or how it failed."""
    try:
        return checkpoint(assembler.path(trial, ".score"), partial(_assemble, assembler, trial))
    except ProgramFailed as failure:
        return str(failure)


def _assemble(assembler: Assembler, trial: Trial) -> float:
    tool = assembler.tool
    with TemporaryDirectory(prefix="running-", dir=assembler.folder, ignore_cleanup_errors=True) as name:
        folder = Path(name)
        assembly = folder / ASSEMBLY_NAME
        stdout = folder / "stdout" if any(OUTPUT in argument for argument in tool.arguments) else assembly
        command = tool.command(assembler.reads[trial.sample], ASSEMBLY_NAME, trial.vector)
        run_program(command, folder, stdout, tool.timeout)
        try:
            ranked = read_ranked_chains(assembly, tool.confidence)
        except InputError as error:
            raise ProgramFailed(f"left no usable assembly: {str(error).replace(f'{folder}/', '')}") from error
        assembly.replace(assembler.path(trial, ".gtf"))
    reference = _reference_chains(assembler.references[trial.sample])
    return area_under_curve(judge(ranked, reference), len(reference))


_reference_chains = lru_cache(maxsize=1)(read_value)
