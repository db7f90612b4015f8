"""Reducing every genome's evidence files to its store: read parts side by side, then pool shard by shard."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from cgp_mpi.core.errors import InputError
from cgp_mpi.core.files import delete_files, sync
from cgp_mpi.core.tasks import RunTasks
from cgp_mpi.evidence.calibration import Sample, calibrate
from cgp_mpi.formats.evidence import junctions
from cgp_mpi.formats.evidence.files import Format, Part, plan_parts, read_part
from cgp_mpi.formats.evidence.runs import AGREEING, OPPOSED, Runs
from cgp_mpi.formats.evidence.store import EvidenceStore, Shard, ShardPlan, plan_shards, write_shard
from cgp_mpi.formats.fasta import Genome

_STRANDED_SHARE = 0.9  # of spliced reads on one side
_MIN_JUNCTIONS = 30  # reads, before they say anything about a library
_MIN_MOTIF_SHARE = 0.1  # of junction reads; by chance, one in forty has a motif


class Library(NamedTuple):
    """What was made of one file."""

    genome: str
    path: Path
    description: str
    tally: dict[str, int]

    def __str__(self) -> str:
        counts = "; ".join(f"{count:,} {outcome}" for outcome, count in self.tally.items()) or "nothing used"
        return f"{self.genome}: {self.path.name} ({self.description}): {counts}"


class Evidence(NamedTuple):
    stores: dict[int, EvidenceStore]  # by the genome's place among all
    libraries: list[Library]


def reduce_evidence(
    files: Mapping[str, Sequence[Path]], genomes: Mapping[str, Genome], folder: Path, run: RunTasks
) -> Evidence:
    paths = [(path, name, genomes[name]) for name in files for path in dict.fromkeys(files[name])]
    plans = [  # an earlier attempt may have made a plan when its file lay elsewhere
        [part._replace(path=path) for part in plan]
        for (path, _, _), plan in zip(paths, run(_plan_file, paths), strict=True)
    ]
    parts = [part for plan in plans for part in plan]
    tasks = [(part, folder / f"part-{number}") for number, part in enumerate(parts)]
    read = iter(run(_read_part, tasks, label="Reading evidence", costs=[part.size for part in parts]))
    sources: dict[str, list[Runs]] = {name: [] for name in files}
    libraries = []
    for plan in plans:
        runs = [next(read) for _ in plan]
        libraries.append(_judge_library(plan[0], runs))
        sources[plan[0].genome_name] += runs
    stores = _write_stores(sources, genomes, folder, run)
    delete_files([path for runs in sources.values() for each in runs for path in each.files()], run)
    return Evidence({number: stores[name] for number, name in enumerate(genomes) if name in stores}, libraries)


def _plan_file(task: tuple[Path, str, Genome]) -> list[Part]:
    return plan_parts(*task)


def _read_part(task: tuple[Part, Path]) -> Runs:
    runs = read_part(*task)
    for path in runs.files():
        sync(path)
    return runs


def _write_shard(sources: Mapping[str, list[Runs]], task: tuple[str, ShardPlan]) -> tuple[Shard | None, Sample]:
    return write_shard(task[1], sources[task[0]])


def _judge_library(part: Part, runs: list[Runs]) -> Library:
    """Refuse a file made for another assembly, and settle which strand a library's reads come from."""
    tally = sum((each.tally for each in runs), Counter[str]())
    used, no_motif = tally[junctions.USED], tally[junctions.NO_MOTIF]
    if no_motif >= _MIN_JUNCTIONS and used < _MIN_MOTIF_SHARE * (used + no_motif):
        raise InputError(
            f"{part.path}: {no_motif:,} of {used + no_motif:,} junctions have no splice sites in genome "
            f"{part.genome_name}, so the file seems to be for another assembly; align to this genome's FASTA"
        )
    description = part.format.value
    if part.format is Format.READS:
        protocol, strand = _strandedness(sum((each.orientation for each in runs), Counter()))
        description += f", {protocol}"
        for each in runs:
            each.strands = (strand, -strand)
    return Library(part.genome_name, part.path, description, dict(tally))


def _strandedness(orientation: Counter[str]) -> tuple[str, int]:
    """The protocol, and the strand of a fragment whose first read runs forward."""
    needed = max(_STRANDED_SHARE * orientation.total(), _MIN_JUNCTIONS)
    if orientation[AGREEING] >= needed:
        return "stranded", 1
    return ("reverse-stranded", -1) if orientation[OPPOSED] >= needed else ("unstranded", 0)


def _write_stores(
    sources: dict[str, list[Runs]], genomes: Mapping[str, Genome], folder: Path, run: RunTasks
) -> dict[str, EvidenceStore]:
    tasks = []
    for number, name in enumerate(sources):
        (folder / str(number)).mkdir(exist_ok=True)
        tasks += [(name, plan) for plan in plan_shards(genomes[name], folder / str(number))]
    shards: dict[str, list[Shard]] = {name: [] for name in sources}
    samples: dict[str, list[Sample]] = {name: [] for name in sources}
    written = run(partial(_write_shard, sources), tasks, label="Pooling evidence")
    for (name, _), (shard, sample) in zip(tasks, written, strict=True):
        shards[name] += [shard] if shard else []
        samples[name].append(sample)
    return {name: EvidenceStore(genomes[name], tuple(shards[name]), calibrate(samples[name])) for name in sources}
