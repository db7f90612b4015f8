"""`cgp-mpi advise --tool`, from its files to its output."""

import logging
import shlex
import shutil
from collections.abc import Sequence
from pathlib import Path

from cgp_mpi.advising.advisor import ASCENT_TRIALS, advise
from cgp_mpi.advising.scoreboard import REJECTED, describe_score
from cgp_mpi.advising.space import DEFAULTS
from cgp_mpi.config.advisor_set import read_advisor_set
from cgp_mpi.config.tool import Tool
from cgp_mpi.core.errors import InputError
from cgp_mpi.core.files import replacing
from cgp_mpi.parallel.pool import Pool
from cgp_mpi.pipeline.advice.assemblies import AssemblyTrials, Sample
from cgp_mpi.pipeline.advice.sets import save_built_set
from cgp_mpi.pipeline.work import open_work_folder

logger = logging.getLogger(__name__)

NO_MATCH_HINT = (
    "Assemblers ignore spliced reads without an XS tag: add the tags with --genome FASTA. "
    "The reference must be of the same genome, and have exon lines."
)


def write_best_assembly(tool: Tool, sample: Sample, most_trials: int | None, pool: Pool, output: Path) -> None:
    """Unless `most_trials` says otherwise, run the whole advisor set; a tool that has none gets a whole climb."""
    vectors = read_advisor_set(tool.advisor_set, tool.space) if tool.advisor_set else []
    most_trials = most_trials or (len({DEFAULTS, *vectors}) if tool.advisor_set else ASCENT_TRIALS)
    with open_work_folder(output) as work:
        trials = AssemblyTrials(tool, [sample], pool, work)
        best, scores = advise(trials.board, vectors, most_trials), trials.board.scores[0]
        if scores[best] == REJECTED:
            raise InputError("the only trial failed; see the message above")
        with replacing(output, work) as temporary:
            shutil.copyfile(trials.assembly(best), temporary)
    if not scores[best]:
        logger.warning(f"No assembly has an intron chain of {sample.reference}, so nothing was chosen. {NO_MATCH_HINT}")
    gain = f"{describe_score(scores[DEFAULTS])} -> {describe_score(scores[best])}"
    logger.info(f"Advice after {len(scores):,} trials: {shlex.join(tool.option_words(best)) or 'the defaults'}")
    logger.info(f"AUC {gain}. Wrote {output}; list it under `evidence:`")


def write_tool_set(tool: Tool, samples: Sequence[Sample], most_trials: int | None, pool: Pool, output: Path) -> None:
    with open_work_folder(output) as work:
        board = AssemblyTrials(tool, samples, pool, work).board
        save_built_set(board, [sample.reads.name for sample in samples], most_trials, output)
