"""The results file: what goes into it, and what to do when one is already there."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from cgp_mpi import __version__
from cgp_mpi.config.schema import AUTO, Config
from cgp_mpi.core.errors import InputError
from cgp_mpi.parallel.ledger import Ledger
from cgp_mpi.parallel.pool import Pool
from cgp_mpi.pipeline.fingerprints import InputKeys
from cgp_mpi.pipeline.inputs import Inputs
from cgp_mpi.pipeline.regions import RegionSummary
from cgp_mpi.prediction.task import Predictor
from cgp_mpi.results.reader import Results
from cgp_mpi.results.run import EvidenceTally, Run
from cgp_mpi.results.tables import Columns, typed_columns

FIX = "choose another output, or replace it with --force"


def model_path(output: Path) -> Path:
    """Where a model that `auto` made is stored."""
    return output.with_name(f"{output.name.removesuffix('.h5')}.model.h5")


def protect_inputs(config: Config) -> None:
    inputs = {path.resolve() for path in config.input_files()}
    for path in [config.output, model_path(config.output)] if config.model == AUTO else [config.output]:
        if path.resolve() in inputs:
            raise InputError(f"{path} is an input, and this run would replace it; choose another output")


def is_finished(output: Path, keys: InputKeys) -> bool:
    """Whether `output` is the result of these inputs and settings. Any other file there is refused."""
    if not output.exists():
        return False
    try:
        with Results(output) as results:
            version, earlier = results.program_version, results.provenance.get("fingerprints", {})
    except InputError as error:
        raise InputError(f"{output} exists and is not a readable result of cgp-mpi; {FIX}") from error
    if version != __version__:
        raise InputError(f"{output} holds a finished result of cgp-mpi {version}; {FIX}")
    if changed := [key for key, value in keys.by_key().items() if earlier.get(key) != value]:
        raise InputError(f"{output} holds a finished result made with other {', '.join(changed)}; {FIX}")
    return True


def describe_run(
    config: Config, keys: InputKeys, inputs: Inputs, predictor: Predictor, regions: Sequence[RegionSummary], pool: Pool
) -> Run:
    provenance = {
        "config": config.as_dict(),
        "inputs": {str(path): fingerprint for path, fingerprint in keys.files.items()},
        "fingerprints": keys.by_key(),
        "model": predictor.model.provenance,
        "ranks": pool.size,
    }
    if config.advise:
        provenance["advised_settings"] = vars(predictor.settings)
    return Run(
        provenance=provenance,
        tree=inputs.tree,
        code=inputs.code,
        convergence=[region.convergence for region in regions],
        region_aligned_bases=[region.aligned_bases for region in regions],
        aligned_bases=inputs.index.aligned_bases if inputs.index else [0] * len(inputs.genomes),
        timings=partial(_timings, pool.ledger, regions),
        evidence=[
            EvidenceTally(inputs.names.index(library.genome), str(library.path), *count)
            for library in inputs.evidence.libraries
            for count in library.tally.items()
        ],
    )


def _timings(ledger: Ledger, regions: Sequence[RegionSummary]) -> Columns:
    """Stages and tasks are those of this attempt; the steps are summed over all regions, resumed ones too."""
    stages = ledger.stages()
    steps: Counter[str] = Counter()
    for region in regions:
        steps.update(region.seconds)
    rounds = [(row, each) for row, stage in enumerate(stages) for each in stage.rounds]
    return {
        **typed_columns(
            "timings",
            stage=[stage.name for stage in stages],
            seconds=[stage.cpu_seconds for stage in stages],
            wall_seconds=[stage.wall_seconds for stage in stages],
            rank0_seconds=[stage.root_seconds for stage in stages],
        ),
        **typed_columns("steps", step=list(steps), seconds=list(steps.values())),
        **typed_columns(
            "tasks",
            stage=[row for row, each in rounds for _ in each.costs],
            round=[number for number, (_, each) in enumerate(rounds) for _ in each.costs],
            cost=[cost for _, each in rounds for cost in each.costs],
            seconds=[seconds for _, each in rounds for seconds in each.seconds],
        ),
    }
