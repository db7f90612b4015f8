"""What a run will cost, from the size of its inputs.

The constants follow one-rank runs on the benchmark sets, in CPU seconds of one core.
"""

from typing import NamedTuple

from cgp_mpi.config.schema import AUTO, Config

START_UP_SECONDS = 1.0
SECONDS_PER_MB_ALONE = 0.2  # N costs next to nothing, and does not count
SECONDS_PER_MB_ALIGNED = 0.3  # in a run with an alignment, whatever share of the bases that covers
SECONDS_PER_EVIDENCE_MB = 0.02  # of the files
TRAINING_SECONDS_PER_MB = 1.7  # for `model: auto`, which reads a sample
MOST_TRAINING_SECONDS, MOST_ADAPTING_SECONDS = 100.0, 40.0  # with trusted genes, and without

BASE_MEMORY_MB = 180  # the interpreter and its libraries
MEMORY_MB_PER_REGION_MB = 60
MEMORY_MB_PER_CONTIG_MB = 0.6  # a contig is stitched whole

DISK_MB_PER_MB = 1.7  # in the work folder
LESSON_MB_PER_MB, MOST_LESSON_MB = 20, 2000  # likewise, until training ends
REGIONS_PER_RANK = 4  # with fewer, ranks idle at the end


class Estimate(NamedTuple):
    cpu_seconds: float
    memory_mb: float  # of the largest rank
    disk_mb: float
    useful_ranks: int


def estimate_run(config: Config, bases: int, unknown_bases: int, longest_contig: int) -> Estimate:
    total_mb, known_mb = bases / 1e6, (bases - unknown_bases) / 1e6
    aligned = bool(config.alignment) and len(config.genomes) > 1
    evidence_mb = sum(path.stat().st_size for paths in config.evidence.values() for path in paths) / 1e6
    sampled_mb = known_mb if config.model == AUTO else 0
    most_training_seconds = MOST_TRAINING_SECONDS if config.annotations else MOST_ADAPTING_SECONDS
    seconds = (
        START_UP_SECONDS
        + known_mb * (SECONDS_PER_MB_ALIGNED if aligned else SECONDS_PER_MB_ALONE)
        + evidence_mb * SECONDS_PER_EVIDENCE_MB
        + min(sampled_mb * TRAINING_SECONDS_PER_MB, most_training_seconds)
    )
    region_size = config.settings.largest_region(len(config.genomes) if aligned else 0)
    region_mb = min(region_size / 1e6, total_mb)
    memory = BASE_MEMORY_MB + max(region_mb * MEMORY_MB_PER_REGION_MB, longest_contig / 1e6 * MEMORY_MB_PER_CONTIG_MB)
    disk = max(total_mb * DISK_MB_PER_MB, min(sampled_mb * LESSON_MB_PER_MB, MOST_LESSON_MB))
    return Estimate(seconds, memory, disk, max(1, int(total_mb / region_mb / REGIONS_PER_RANK)))
