"""The text that `cgp-mpi check` prints."""

from collections.abc import Iterator
from datetime import timedelta

from cgp_mpi.config.schema import AUTO, Config
from cgp_mpi.formats.newick import write_newick
from cgp_mpi.pipeline.estimate import estimate_run
from cgp_mpi.pipeline.output import model_path
from cgp_mpi.pipeline.survey import Findings

LONGEST_TREE_SHOWN = 1000  # characters


def describe_findings(config: Config, findings: Findings) -> str:
    parts = _genome_table(config, findings), _other_inputs(config, findings), _estimate(config, findings)
    verdict = (
        "Every input was read in full, and is valid."
        if findings.inputs
        else "The start of every input is valid. Numbers with ~ are extrapolated; --full reads everything."
    )
    return "\n\n".join([*("\n".join(lines) for lines in parts), verdict])


def _genome_table(config: Config, findings: Findings) -> Iterator[str]:
    width = max(map(len, ["genome", *config.genomes]))
    index = findings.inputs.index if findings.inputs else None
    yield f"{'genome':<{width}}{'bases':>16}{'contigs':>10}{'masked':>8}{'N':>8}" + (f"{'aligned':>9}" if index else "")
    for number, (name, survey) in enumerate(zip(config.genomes, findings.genomes, strict=True)):
        bases, contigs = (
            (f"{survey.bases:,}", f"{len(survey.lengths):,}") if survey.complete else (f"~{survey.bases:,}", "?")
        )
        aligned = f"{index.aligned_bases[number] / survey.bases:>9.1%}" if index else ""
        yield f"{name:<{width}}{bases:>16}{contigs:>10}{survey.masked_share:>8.0%}{survey.unknown_share:>8.0%}{aligned}"


def _other_inputs(config: Config, findings: Findings) -> Iterator[str]:
    yield f"alignment: {_alignment(config, findings)}"
    if config.alignment:
        yield f"tree: {_tree(config, findings)}"
    for name, paths in config.evidence.items():
        yield from (f"evidence for {name}: {path} ({findings.evidence[path]})" for path in paths)
    for number, name in enumerate(config.genomes):
        if name in config.annotations:
            count = (
                f" ({findings.inputs.annotations[number].transcript_count:,} transcripts)" if findings.inputs else ""
            )
            yield f"annotation of {name}: {', '.join(map(str, config.annotations[name]))}{count}"
    stored = f", to be stored in {model_path(config.output)}" if config.model == AUTO else ""
    yield f"model: {config.model}{stored}"
    yield f"genetic code: {config.genetic_code}; alternatives: {config.alternatives}"
    yield f"output: {config.output}{' (exists)' if config.output.exists() else ''}"


def _alignment(config: Config, findings: Findings) -> str:
    if not config.alignment:
        return "none, so each genome is predicted alone"
    files = config.alignment[0] if len(config.alignment) == 1 else f"{len(config.alignment):,} files"
    if findings.inputs and findings.inputs.index:
        return f"{files} ({findings.inputs.index.column_count:,} columns)"
    seen = {genome for survey in findings.alignment for genome in survey.contig_lengths}
    unseen = [name for number, name in enumerate(config.genomes) if number not in seen]
    doubt = f"; no row of {', '.join(unseen)} yet" if unseen else ""
    return f"{files} (~{sum(survey.columns for survey in findings.alignment):,} columns{doubt})"


def _tree(config: Config, findings: Findings) -> str:
    source = str(config.tree or "estimated from the alignment")
    newick = write_newick(findings.inputs.tree, findings.inputs.names).strip() if findings.inputs else ""
    return f"{source}\n  {newick}" if 0 < len(newick) <= LONGEST_TREE_SHOWN else source


def _estimate(config: Config, findings: Findings) -> Iterator[str]:
    bases = sum(survey.bases for survey in findings.genomes)
    unknown = round(sum(survey.bases * survey.unknown_share for survey in findings.genomes))
    contigs = [survey.lengths for survey in findings.genomes]
    contigs += [lengths for survey in findings.alignment for lengths in survey.contig_lengths.values()]
    estimate = estimate_run(config, bases, unknown, max(max(lengths.values()) for lengths in contigs))
    seconds = max(1, round(estimate.cpu_seconds))
    yield f"expected CPU time: {seconds:,} s ({timedelta(seconds=seconds)}), shared among the ranks"
    yield f"expected memory: {estimate.memory_mb:,.0f} MB a rank"
    yield f"expected work folder: {estimate.disk_mb:,.0f} MB"
    yield f"ranks that it keeps busy: up to {estimate.useful_ranks:,}"
