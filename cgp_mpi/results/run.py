"""What results.h5 records about a run, beside its genes."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from cgp_mpi.core.convergence import Convergence
from cgp_mpi.core.dna import GeneticCode
from cgp_mpi.core.intervals import owners
from cgp_mpi.core.tree import Tree
from cgp_mpi.results.codons import amino_acid_table
from cgp_mpi.results.tables import Columns, typed_columns


class EvidenceTally(NamedTuple):
    genome: int
    file: str
    outcome: str  # what was counted: used, or rejected and why
    number: int


class UnliftedGene(NamedTuple):
    """A trusted gene that has no counterpart in a target genome."""

    genome: int  # the target
    source: str  # GENOME:ID
    status: str  # merged, broken, unaligned or skipped
    reason: str = ""


class Run(NamedTuple):
    provenance: Mapping[str, Any]  # each value is stored as JSON: config, inputs, model
    tree: Tree
    code: GeneticCode
    convergence: Sequence[Convergence]  # by region
    region_aligned_bases: Sequence[int] | np.ndarray  # by region
    aligned_bases: Sequence[int] | np.ndarray  # by genome
    timings: Callable[[], Columns]  # /timings, /steps and /tasks; called last, so that writing counts too
    evidence: Sequence[EvidenceTally] = ()
    unlifted: Sequence[UnliftedGene] = ()


def run_columns(run: Run) -> Columns:
    return {
        **typed_columns("genomes", aligned_bases=run.aligned_bases),
        **typed_columns("tree", parent=run.tree.parent, length=run.tree.length),
        **typed_columns("genetic_code", amino_acid=amino_acid_table(run.code)),
        **typed_columns("convergence", aligned_bases=run.region_aligned_bases),
        **_record_columns("convergence", run.convergence, "iterations", "primal", "dual", "exact"),
        **typed_columns(
            "traces",
            region=owners(np.array([len(region.primal_trace) for region in run.convergence], np.int64)),
            primal=np.concatenate([[], *(region.primal_trace for region in run.convergence)]),
            dual=np.concatenate([[], *(region.dual_trace for region in run.convergence)]),
        ),
        **run.timings(),
        **_record_columns("evidence", run.evidence, "genome", "file", "outcome", "count"),
        **_record_columns("unlifted", run.unlifted, "genome", "source", "status", "reason"),
    }


def _record_columns(table: str, records: Sequence[tuple[Any, ...]], *names: str) -> Columns:
    """The leading fields of the records as the named columns."""
    return typed_columns(table, **{name: [record[field] for record in records] for field, name in enumerate(names)})
