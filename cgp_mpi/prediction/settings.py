"""Settings of gene prediction."""

from dataclasses import dataclass
from typing import NamedTuple

from cgp_mpi.core.tunable import tunable


class IsoformFilters(NamedTuple):
    min_posterior: float  # of each exon and intron
    min_mean_posterior: float  # their geometric mean
    max_overlapping: int  # transcripts of a gene at one position


PRESETS = {
    "single": IsoformFilters(0.2, 0.5, 1),
    "few": IsoformFilters(0.2, 0.5, 2),
    "medium": IsoformFilters(0.08, 0.4, 3),
    "many": IsoformFilters(0.04, 0.3, 6),
}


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
    alternatives: str = "single"  # a key of PRESETS; the next three override its values
    min_isoform_posterior: float | None = tunable(
        None, "", "Least posterior of each exon and intron of a sampled isoform; overrides `alternatives`.", 0, 1
    )
    min_isoform_mean_posterior: float | None = tunable(
        None, "", "Least geometric mean of those posteriors; overrides `alternatives`.", 0, 1
    )
    max_overlapping_transcripts: int | None = tunable(
        None, "", "Most transcripts of a gene at one position; overrides `alternatives`.", 1, 100
    )

    def isoform_filters(self) -> IsoformFilters:
        """The preset with the filters that are set. Setting one asks for isoforms, so `single` then acts as `few`."""
        given = self.min_isoform_posterior, self.min_isoform_mean_posterior, self.max_overlapping_transcripts
        changes = {name: value for name, value in zip(IsoformFilters._fields, given, strict=True) if value is not None}
        preset = "few" if changes and self.alternatives == "single" else self.alternatives
        return PRESETS[preset]._replace(**changes)  # type: ignore[arg-type]
