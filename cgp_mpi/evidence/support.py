"""The reads behind each intron of the result."""

from collections import Counter
from collections.abc import Callable, Sequence

from cgp_mpi.core.genes import Gene
from cgp_mpi.evidence.features import Kind, Observed, Source

_GENES_AT_ONCE = 20


def count_intron_reads(genes: Sequence[Gene], read: Callable[[int, int], Observed]) -> None:
    """Set `intron_support` of every transcript."""
    for first in range(0, len(genes), _GENES_AT_ONCE):
        transcripts = [each for gene in genes[first : first + _GENES_AT_ONCE] for each in gene.transcripts]
        start = min(each.cds[0][0] for each in transcripts)
        features = read(start, max(each.cds[-1][1] for each in transcripts)).features
        introns = features[(features["kind"] == Kind.INTRON) & (features["source"] == Source.RNA)]
        reads: Counter[tuple[int, int, int]] = Counter()
        for low, high, strand, weight in introns[["start", "end", "strand", "weight"]].tolist():
            reads[start + low, start + high, strand] += weight
        for transcript in transcripts:
            transcript.intron_support = [float(reads[*span, transcript.strand]) for span in transcript.introns]
