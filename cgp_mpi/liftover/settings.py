"""Settings of liftover."""

from dataclasses import dataclass

from cgp_mpi.core.tunable import tunable


@dataclass(frozen=True)
class LiftoverSettings:
    liftover_weight: float = tunable(
        1.0, "", "Weight of a trusted gene in repairing an ortholog that is not intact.", 0, 10
    )
