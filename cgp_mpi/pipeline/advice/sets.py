"""Building an advisor set from a user's samples, for either target."""

import logging
from collections.abc import Sequence
from pathlib import Path

from cgp_mpi.advising.advisor import ASCENT_TRIALS, build_advisor_set
from cgp_mpi.advising.scoreboard import Scoreboard, describe_score
from cgp_mpi.advising.space import DEFAULTS, describe_vector
from cgp_mpi.config.advisor_set import write_advisor_set

logger = logging.getLogger(__name__)


def save_built_set(board: Scoreboard, names: Sequence[str], most_trials: int | None, output: Path) -> None:
    """Climb on each sample of a fresh board, and write the set, headed by what each climb gained."""
    logger.info(f"Coordinate ascent on {len(names):,} samples")
    vectors = build_advisor_set(board, most_trials or ASCENT_TRIALS)
    lines = ["An advisor set in greedy order. AUC of its samples, with the defaults and with their best vector:"]
    for sample, (name, scores) in enumerate(zip(names, board.scores, strict=True)):
        lines.append(f"{name}: {describe_score(scores[DEFAULTS])} -> {describe_score(scores[board.best(sample)])}")
        logger.info(f"{lines[-1]} with {describe_vector(board.best(sample))}")
    write_advisor_set(vectors, output, "\n".join(lines))
    logger.info(f"Wrote {len(vectors):,} vectors to {output}; use them with --set")
