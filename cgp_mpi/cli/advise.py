"""`cgp-mpi advise`: choose settings for this program or for a transcript assembler."""

import argparse
import math
import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from cgp_mpi.core.errors import InputError
from cgp_mpi.formats.names import suggestion
from cgp_mpi.parallel.launch import open_pool
from cgp_mpi.parallel.pool import Pool

if TYPE_CHECKING:
    from cgp_mpi.config.schema import Config


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("inputs", type=Path, nargs="+", metavar="INPUT", help="a config, or with --tool a sorted BAM file")
    add(
        "--reference",
        action="append",
        default=[],
        metavar="[GENOME=]FILE",
        help="a genome's reference annotation (default: the config's `advise`), or with --tool a transcriptome; "
        "repeat it for further genomes or BAM files",
    )
    add("-o", "--output", type=Path, required=True, help="the advised config, best assembly or advisor set to write")
    add("--force", action="store_true", help="replace the output if it exists")
    add("--trials", type=int, metavar="N", help="try at most N vectors: the advisor set, then coordinate ascent")
    sets = parser.add_mutually_exclusive_group().add_argument
    sets("--set", type=Path, metavar="FILE", help="an advisor set, instead of the shipped one")
    sets("--build-set", action="store_true", help="write an advisor set, from one or more inputs")
    add = parser.add_argument_group("transcript assemblers").add_argument
    add("--tool", help="stringtie, scallop, or a YAML file that describes an assembler")
    add("--tool-option", action="append", default=[], metavar="WORD", help="pass to every trial: --tool-option=--rf")
    add("--genome", action="append", default=[], metavar="FASTA", help="add missing XS tags from its splice sites")
    add("--timeout", type=float, metavar="SECONDS", help="give up a trial after so long (default: 6 hours)")


def run(args: argparse.Namespace) -> int:
    with open_pool() as pool:
        if len(args.inputs) > 1 and not args.build_set:
            raise InputError("advice is for one input at a time; several are for --build-set")
        for option in ("trials", "timeout"):
            if getattr(args, option) is not None and not 0 < getattr(args, option) < math.inf:
                raise InputError(f"--{option} {getattr(args, option)}: must be a number above 0")
        (_advise_tool if args.tool else _advise_configs)(args, pool)
    return 0


def _advise_tool(args: argparse.Namespace, pool: Pool) -> None:
    from cgp_mpi.config.tool import load_tool
    from cgp_mpi.pipeline.advice.assemblies import Sample
    from cgp_mpi.pipeline.advice.for_tool import write_best_assembly, write_tool_set

    tool = load_tool(args.tool)
    tool = tool._replace(
        advisor_set=args.set or tool.advisor_set, fixed_options=args.tool_option, timeout=args.timeout or tool.timeout
    )
    references = _for_each_input(args, "reference")
    genomes = _for_each_input(args, "genome") if args.genome else [None] * len(args.inputs)
    samples = list(map(Sample, map(_existing_file, args.inputs), references, genomes))
    _protect(args.output, args.force, [*args.inputs, *references, *genomes, Path(args.tool), tool.advisor_set])
    if args.build_set:
        write_tool_set(tool, samples, args.trials, pool, args.output)
    else:
        write_best_assembly(tool, samples[0], args.trials, pool, args.output)


def _for_each_input(args: argparse.Namespace, option: str) -> list[Path]:
    paths = getattr(args, option)
    if len(paths) not in (1, len(args.inputs)):
        raise InputError(f"with --tool, give --{option} FILE once, or once for each BAM file")
    return list(map(_existing_file, paths)) * (len(args.inputs) // len(paths))


def _advise_configs(args: argparse.Namespace, pool: Pool) -> None:
    from cgp_mpi.config.schema import AUTO
    from cgp_mpi.pipeline.advice.for_config import advised_model_path, write_advised_config, write_own_set

    has_reads = any(path.suffix in (".bam", ".cram", ".sam") for path in args.inputs)
    if has_reads or args.tool_option or args.genome or args.timeout:
        raise InputError("reads, --tool-option, --genome and --timeout are for assemblers; name one with --tool")
    configs = {path: _load_with_references(path, args.reference) for path in args.inputs}
    read = [*configs, args.set, *(path for each in configs.values() for path in [*each.input_files(), each.output])]
    _protect(args.output, args.force, read)
    if args.build_set:
        write_own_set(configs, args.trials, pool, args.output)
        return
    (config,) = configs.values()
    if config.model == AUTO:
        _protect(advised_model_path(args.output), args.force or not args.output.exists(), read)
    write_advised_config(config, args.set, args.trials, pool, args.output)


def _load_with_references(path: Path, references: list[str]) -> "Config":
    from cgp_mpi.config.load import load_config

    config, files = load_config(path), {}
    for text in references:
        name, is_named, file = text.partition("=")
        if not is_named:
            raise InputError(f"--reference {text}: say which genome of {path} it annotates, as GENOME=FILE")
        if name not in config.genomes:
            raise InputError(f"--reference {text}: {path} has no such genome; {suggestion(name, config.genomes)}")
        if name in files:
            raise InputError(f"--reference {text}: {name} already has a reference; join the files")
        files[name] = _existing_file(os.path.expanduser(file))
    if not files and not config.advise:
        raise InputError(f"{path}: advising needs a reference annotation; give --reference GENOME=FILE")
    return replace(config, advise={name: files[name] for name in config.genomes if name in files} or config.advise)


def _existing_file(path: str | Path) -> Path:
    if not os.path.isfile(path):
        raise InputError(f"{path}: is not a file; check the path, and save a pipe's output first")
    return Path(path).absolute()


def _protect(output: Path, force: bool, others: Iterable[Path | None]) -> None:
    if output.resolve() in [path.resolve() for path in others if path]:
        raise InputError(f"{output} is an input, or the config's own output; choose another name")
    if output.exists() and not force:
        raise InputError(f"{output} exists; choose another name, or replace it with --force")
