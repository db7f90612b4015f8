"""Validating a config's inputs in seconds: the start of every file, and all of them if that is as quick."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from cgp_mpi.config.schema import Config
from cgp_mpi.core.errors import InputError
from cgp_mpi.formats.bed import read_bed
from cgp_mpi.formats.evidence.files import check_contigs, identify
from cgp_mpi.formats.fasta import Genome, Survey, survey_genome
from cgp_mpi.formats.genbank import is_genbank
from cgp_mpi.formats.gff import read_features
from cgp_mpi.formats.maf import MafSurvey, review_names, survey_alignment
from cgp_mpi.formats.newick import read_tree
from cgp_mpi.parallel.pool import Pool
from cgp_mpi.pipeline.advice.blocks import plan_blocks, read_references
from cgp_mpi.pipeline.inputs import Inputs, prepare_inputs

SURVEY_BYTES = 200_000_000  # read from the starts of all genomes together, and likewise of the alignment files
LEAST_SURVEY_BYTES = 100_000  # of each file
FULL_CHECK_BYTES = 1_500_000_000  # inputs up to this size, decompressed, are converted as in a run


class Findings(NamedTuple):
    genomes: list[Survey]
    alignment: list[MafSurvey]  # by file
    evidence: dict[Path, str]  # each file's format
    inputs: Inputs | None  # if everything was read; its stores are gone, but its numbers hold


def survey_inputs(config: Config, pool: Pool, full: bool) -> Findings:
    """Raise InputError for the first fault. With `full`, read everything however large it is."""
    names = list(config.genomes)
    genomes = pool.map(partial(survey_genome, limit=_share(len(names))), config.genomes.values())
    survey = partial(survey_alignment, names=names, limit=_share(len(config.alignment)))
    alignment = pool.map(survey, config.alignment)
    evidence = {path: identify(path).value for paths in config.evidence.values() for path in paths}
    others = [path for files in (config.evidence, config.annotations) for paths in files.values() for path in paths]
    size = sum(each.bases for each in genomes) + sum(each.text_size for each in alignment)
    with _scratch_beside(config.output) as scratch:
        if full or size + sum(path.stat().st_size for path in others) <= FULL_CHECK_BYTES:
            inputs = prepare_inputs(config, pool, Path(scratch))
            if config.advise:
                plan_blocks(read_references(config.advise, inputs), inputs, config.settings)
            return Findings(list(map(_completed, genomes, inputs.genomes)), alignment, evidence, inputs)
    _compare_starts(config, genomes, alignment)
    return Findings(genomes, alignment, evidence, None)


def _completed(survey: Survey, genome: Genome) -> Survey:
    lengths = dict(zip(genome.names, genome.lengths.tolist(), strict=True))
    return survey._replace(lengths=lengths, complete=True, bases=sum(lengths.values()))


def _share(files: int) -> int:
    return max(SURVEY_BYTES // max(files, 1), LEAST_SURVEY_BYTES)


def _scratch_beside(output: Path) -> TemporaryDirectory[str]:
    folder = next(parent for parent in output.parents if parent.exists())
    try:
        return TemporaryDirectory(prefix=".cgp-mpi-check-", dir=folder)
    except OSError as error:
        raise InputError(f"{folder}: cannot write here ({error.strerror}); choose another output") from error


def _compare_starts(config: Config, genomes: Sequence[Survey], alignment: Sequence[MafSurvey]) -> None:
    """What can be checked without the whole of any large file."""
    names = list(config.genomes)
    if config.tree:
        read_tree(config.tree, names)
    if alignment and all(each.complete for each in alignment):
        seen = {genome for each in alignment for genome in each.contig_lengths}
        review_names(config.alignment, names, seen, set().union(*(each.foreign_names for each in alignment)))
    for path, rows in zip(config.alignment, alignment, strict=True):
        for genome, lengths in rows.contig_lengths.items():
            _compare_lengths(path, names[genome], lengths, genomes[genome])
    for path in config.advise.values():
        _read_first_gene_line(path)
    for name, survey in zip(names, genomes, strict=True):
        read_bed(*config.training_exclude.get(name, ()))
        for path in config.annotations.get(name, ()):
            _read_first_gene_line(path)
        for path in config.evidence.get(name, ()) if survey.complete else ():
            check_contigs(path, identify(path), name, survey.lengths)


def _compare_lengths(maf: Path, name: str, lengths: dict[str, int], genome: Survey) -> None:
    whole_contigs = list(genome.lengths.items())[: None if genome.complete else -1]
    for contig, length in whole_contigs:
        if lengths.get(contig, length) != length:
            raise InputError(
                f"{maf}: contig {contig!r} of genome {name} has {lengths[contig]:,} bases here but {length:,} in its "
                "FASTA; give the FASTA that the alignment was made from"
            )


def _read_first_gene_line(path: Path) -> None:
    if not is_genbank(path) and next(read_features(path, {"cds"}), None) is None:
        raise InputError(f"{path}: has no CDS; give coding genes here, and assembled transcripts under `evidence`")
