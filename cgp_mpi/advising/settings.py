"""Settings of advising on our own settings."""

from dataclasses import dataclass

from cgp_mpi.core.tunable import tunable


@dataclass(frozen=True)
class AdvisingSettings:
    advice_trials: int = tunable(30, "vectors", "The most that advising tries.", 1, 10_000)
    advice_genes: int = tunable(
        900, "genes", "Reference genes that advising samples: two thirds to choose, one to check.", 10, 1_000_000
    )
