"""Settings of the partition into regions."""

from dataclasses import dataclass

from cgp_mpi.core.tunable import tunable


@dataclass(frozen=True)
class SyntenySettings:
    region_size: int = tunable(
        2_000_000, "bases", "About the most that a region owns, over all genomes; memory follows it.", 1000, 50_000_000
    )
    region_size_per_genome: int = tunable(
        30_000, "bases", "With many aligned genomes, a region may own this much for each.", 0, 1_000_000
    )
    segment_size: int = tunable(250_000, "bases", "The most that one segment owns.", 1000, 500_000)
    flank_size: int = tunable(2000, "bases", "Least context read on each side of a segment.", 300, 100_000)

    def largest_region(self, aligned_genomes: int) -> int:
        """About the most bases that a region owns."""
        return max(self.region_size, self.region_size_per_genome * aligned_genomes)
