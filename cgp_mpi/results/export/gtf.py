"""GTF as TSEBRA and StringTie read it: no gene or transcript lines, and the stop codon inside the CDS."""

import numpy as np

from cgp_mpi.results.columns import texts_of
from cgp_mpi.results.export.features import (
    codon_features,
    exon_features,
    format_lines,
    in_transcript_order,
    percent_encode,
)
from cgp_mpi.results.gene_set import GeneSet

_KIND_NAMES = "gene", "transcript", "exon", "CDS", "5'-UTR", "3'-UTR", "start_codon", "stop_codon"
_RESERVED = '";'


def format_gtf(gene_set: GeneSet) -> str:
    transcripts = gene_set.transcripts
    gene_ids = percent_encode(texts_of(gene_set.genes["id"][transcripts["gene"]]), _RESERVED)
    transcript_ids = percent_encode(texts_of(transcripts["id"]), _RESERVED)
    attributes = np.array(
        [f'gene_id "{gene}"; transcript_id "{name}";' for gene, name in zip(gene_ids, transcript_ids, strict=True)],
        object,
    )
    features = in_transcript_order(exon_features(gene_set) + codon_features(gene_set))
    contigs = texts_of(gene_set.contigs["name"])
    return "".join(format_lines(gene_set, features, contigs, _KIND_NAMES, attributes[features["transcript"]]))
