"""Settings of gene prediction."""

from dataclasses import dataclass

from cgp_mpi.core.tunable import tunable


@dataclass(frozen=True)
class PredictionSettings:
    min_cds_length: int = tunable(102, "bases", "Shortest CDS that is reported, stop codon included.", 6, 3000)
    exon_bias: float = tunable(0.0, "nats", "Added to every exon's score; higher finds more exons.", -20, 20)
    intron_bias: float = tunable(0.0, "nats", "Added to every intron's score; higher joins more exons.", -20, 20)
    temperature: float = tunable(1.0, "", "Scores are divided by it for posteriors and sampling.", 0.2, 5)
    alignment_weight: float = tunable(1.0, "", "Weight of the scores that exons get from the alignment.", 0, 5)
    phylogeny_weight: float = tunable(1.0, "", "Weight of exon gain and loss; 0 turns the joint solve off.", 0, 10)
    gain_rate: float = tunable(1.0, "times the model's", "Rate of exon gain along the tree.", 1e-4, 1e4)
    loss_rate: float = tunable(1.0, "times the model's", "Rate of exon loss along the tree.", 1e-4, 1e4)
