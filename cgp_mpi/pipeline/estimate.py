"""What a run will cost, from the size of its inputs.

The constants are fitted to one-rank runs on the benchmark sets (docs/clusters.md), in CPU seconds of one core.
"""

from typing import NamedTuple

from cgp_mpi.config.schema import AUTO, Config

START_UP_SECONDS = 0.7
SECONDS_PER_MB_ALONE = 0.2
SECONDS_PER_MB_ALIGNED = 0.35  # in a run with an alignment, whatever share of the bases that covers
SECONDS_PER_EVIDENCE_MB = 0.02  # of the files
TRAINING_SECONDS = 30.0  # for `model: auto`

BASE_MEMORY_MB = 200  # the interpreter and its libraries
MEMORY_MB_PER_REGION_MB = 150
MEMORY_MB_PER_CONTIG_MB = 3  # a contig is stitched whole
ROOT_MEMORY_MB_PER_MB = 0.02  # rank 0 groups the exons of all genomes

DISK_MB_PER_MB = 2.0  # in the work folder
REGIONS_PER_RANK = 4  # with fewer, ranks idle at the end


class Estimate(NamedTuple):
    cpu_seconds: float
    memory_mb: float  # of the largest rank
    disk_mb: float
    useful_ranks: int


def estimate_run(config: Config, bases: int, longest_contig: int) -> Estimate:
    total_mb, settings = bases / 1e6, config.settings
    aligned = bool(config.alignment) and len(config.genomes) > 1
    evidence_mb = sum(path.stat().st_size for paths in config.evidence.values() for path in paths) / 1e6
    seconds = (
        START_UP_SECONDS
        + total_mb * (SECONDS_PER_MB_ALIGNED if aligned else SECONDS_PER_MB_ALONE)
        + evidence_mb * SECONDS_PER_EVIDENCE_MB
        + (TRAINING_SECONDS if config.model == AUTO else 0)
    )
    region_size = max(settings.region_size, settings.region_size_per_genome * len(config.genomes) * aligned)
    region_mb = min(region_size / 1e6, total_mb)
    memory = BASE_MEMORY_MB + max(
        region_mb * MEMORY_MB_PER_REGION_MB,
        longest_contig / 1e6 * MEMORY_MB_PER_CONTIG_MB,
        total_mb * ROOT_MEMORY_MB_PER_MB,
    )
    return Estimate(seconds, memory, total_mb * DISK_MB_PER_MB, max(1, int(total_mb / region_mb / REGIONS_PER_RANK)))
