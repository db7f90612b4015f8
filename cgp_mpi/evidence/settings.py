"""Settings of how evidence acts. Each scales scores that already suit the libraries' depth."""

from dataclasses import dataclass

from cgp_mpi.core.tunable import tunable


@dataclass(frozen=True)
class EvidenceSettings:
    junction_weight: float = tunable(1.0, "", "Weight of the bonus for introns that RNA shows.", 0, 10)
    contradiction_weight: float = tunable(1.0, "", "Weight of the penalties for exons that RNA contradicts.", 0, 10)
    expression_weight: float = tunable(1.0, "", "Weight of the bonus for exons that RNA covers.", 0, 10)
    hint_weight: float = tunable(1.0, "", "Weight of aligned proteins, and of hints other than RNA's.", 0, 10)
    utrs: bool = tunable(True, "", "Add UTRs to genes, from the evidence and from the model if it has UTRs.")
