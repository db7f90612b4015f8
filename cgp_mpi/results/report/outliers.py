"""Genomes whose figures stand apart from the clade's."""

from typing import Any

import numpy as np

FEWEST_GENOMES = 3
DEVIATIONS = 3.5  # robust standard deviations from the median
DEVIATIONS_PER_MAD = 1.4826  # of a normal distribution

# Near-identical genomes have almost no spread, so a difference must also be large enough to matter.
RELATIVE_MARGINS = {"genes": 0.15, "median_cds": 0.15, "exons_per_gene": 0.15}  # times the median
ABSOLUTE_MARGINS = {"aligned": 0.15, "partial": 0.1, "with_orthologs": 0.15, "posterior": 0.1}
HARMLESS_DIRECTIONS = {"aligned": 1, "partial": -1, "with_orthologs": 1, "posterior": 1}  # the reference aligns best


def flag_outliers(genomes: list[dict[str, Any]]) -> None:
    """Give each genome `outliers`: the clade's median for each figure in which it stands apart."""
    for genome in genomes:
        genome["outliers"] = {}
    for figure in RELATIVE_MARGINS | ABSOLUTE_MARGINS:
        known = [genome for genome in genomes if genome[figure] is not None]
        if len(known) < FEWEST_GENOMES:
            continue
        values = np.array([genome[figure] for genome in known])
        median = float(np.median(values))
        distances = np.abs(values - median)
        margin = ABSOLUTE_MARGINS.get(figure) or RELATIVE_MARGINS[figure] * median
        for index in np.flatnonzero(distances > max(margin, DEVIATIONS * DEVIATIONS_PER_MAD * np.median(distances))):
            if np.sign(values[index] - median) != HARMLESS_DIRECTIONS.get(figure):
                known[index]["outliers"][figure] = median
