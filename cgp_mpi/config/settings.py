"""Every package's settings as one flat set: what users write under `settings:`."""

from dataclasses import dataclass

from cgp_mpi.advising.settings import AdvisingSettings
from cgp_mpi.evidence.settings import EvidenceSettings
from cgp_mpi.liftover.settings import LiftoverSettings
from cgp_mpi.prediction.settings import PredictionSettings
from cgp_mpi.synteny.settings import SyntenySettings


@dataclass(frozen=True)
class Settings(LiftoverSettings, AdvisingSettings, EvidenceSettings, SyntenySettings, PredictionSettings):
    """Each package sees this as its own settings class."""
