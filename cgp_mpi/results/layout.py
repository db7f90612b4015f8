"""The layout of results.h5, which docs/results.md describes column by column."""

FORMAT = "cgp-mpi results"
FORMAT_VERSION = 1

TEXT = "S"  # UTF-8, padded to the column's longest value
NONE = -1  # in a column of group, family or alignment column numbers

# Tables in which each genome has one run of rows, of the length given by /genomes/<table>_rows.
GENOME_TABLES = {
    "contigs": {"name": TEXT, "length": "i8"},
    "genes": {
        "id": TEXT,
        "contig": "i4",
        "strand": "i1",
        "posterior": "f4",
        "trusted": "?",
        "source": TEXT,
        "lift_status": TEXT,
        "lift_changes": TEXT,
        "ortholog_group": "i4",
        "transcript_count": "i4",
    },
    "transcripts": {
        "id": TEXT,
        "posterior": "f4",
        "phase": "i1",
        "has_start": "?",
        "has_stop": "?",
        "cds_count": "i4",
        "exon_count": "i4",
        "codon_count": "i4",
    },
    "cds": {
        "start": "i8",
        "end": "i8",
        "posterior": "f4",
        "intron_posterior": "f4",
        "intron_support": "f4",
        "start_column": "i8",
        "end_column": "i8",
        "family": "i4",
    },
    "exons": {"start": "i8", "end": "i8"},
    "sequence": {"codon": "u1"},
}

# Tables about the run as a whole.
RUN_TABLES = {
    "genomes": {"name": TEXT, "aligned_bases": "i8", **{f"{table}_rows": "i8" for table in GENOME_TABLES}},
    "tree": {"parent": "i4", "length": "f8"},
    "genetic_code": {"amino_acid": "u1"},
    "convergence": {"iterations": "i4", "primal": "f8", "dual": "f8", "exact": "?", "aligned_bases": "i8"},
    "traces": {"region": "i4", "primal": "f8", "dual": "f8"},
    "timings": {"stage": TEXT, "seconds": "f8", "wall_seconds": "f8", "rank0_seconds": "f8"},
    "steps": {"step": TEXT, "seconds": "f8"},
    "tasks": {"stage": "i4", "round": "i4", "cost": "f8", "seconds": "f4"},
    "evidence": {"genome": "i4", "file": TEXT, "outcome": TEXT, "count": "i8"},
    "unlifted": {"genome": "i4", "source": TEXT, "status": TEXT, "reason": TEXT},
    "exon_events": {"family": "i4", "cds_row": "i8", "node": "i4", "gain": "?", "certain": "?"},
}

TABLES = GENOME_TABLES | RUN_TABLES
