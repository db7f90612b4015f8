"""Proteins and coding sequences as FASTA."""

from cgp_mpi.results.columns import texts_of
from cgp_mpi.results.export.features import percent_encode
from cgp_mpi.results.gene_set import GeneSet


def format_fasta(gene_set: GeneSet, sequences: list[bytes]) -> bytes:
    """One record for each transcript, named by its ID, with the sequence on one line."""
    names = percent_encode(texts_of(gene_set.transcripts["id"]), " ")
    genes = percent_encode(texts_of(gene_set.genes["id"][gene_set.transcripts["gene"]]), " ")
    return b"".join(
        b">%s gene=%s\n%s\n" % (name.encode(), gene.encode(), sequence)
        for name, gene, sequence in zip(names, genes, sequences, strict=True)
    )
