"""Parameters of comparative scoring. They know nothing of the species, so all models can share them."""

from typing import NamedTuple

import numpy as np

from cgp_mpi.crf.network import Network


class Coupling(NamedTuple):
    """Gain and loss on the tree. A change over a branch of length t costs -weight * ln(rate * t)."""

    gain_rate: float  # per substitution per site
    loss_rate: float
    exon_weight: float
    site_weight: float  # starts, stops and splice sites are coupled too, so that one moved end separates no orthologs
    broken_cost: float  # nats at most for a feature that is aligned, but cannot be there
    presence: (
        float  # nats for an exon with a homolog, since losing one to a gap or a mutation says little of the others
    )


class Comparative(NamedTuple):
    acceptance: (
        np.ndarray
    )  # float64[26, 26], by one-letter code: how often selection lets an amino acid replace another
    network: Network  # scores homologous exon tuples
    coupling: Coupling
