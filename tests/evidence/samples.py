"""A small genome with known introns, and shortcuts to reduce files against it."""

import tempfile
from pathlib import Path

import numpy as np

from cgp_mpi.core.dna import decode
from cgp_mpi.evidence.features import STRANDS, Kind
from cgp_mpi.formats.evidence.reduce import reduce_evidence
from cgp_mpi.formats.fasta import index_genome
from cgp_mpi.parallel.pool import SerialPool

LENGTHS = {"chr1": 5000, "S1.NODE_7": 3000}
# On both contigs: start, end and the intron's first and last two bases.
INTRONS = {(200, 300): "GTAG", (400, 480): "GCAG", (600, 700): "ATAC", (1200, 1300): "CTAC", (1500, 1600): "AAAA"}
STRAND = {(200, 300): 1, (400, 480): 1, (600, 700): 1, (1200, 1300): -1}


def write_genome(folder):
    random, records = np.random.default_rng(0), []
    for name, length in LENGTHS.items():
        bases = list(decode(random.integers(4, size=length, dtype=np.uint8)))
        for (start, end), motif in INTRONS.items():
            bases[start : start + 2], bases[end - 2 : end] = motif[:2], motif[2:].lower()
        records.append(f">{name}\n{''.join(bases)}\n")
    (folder / "genome.fa").write_text("".join(records))
    return index_genome(folder / "genome.fa", folder)


def reduce_files(genome, *paths):
    folder = Path(tempfile.mkdtemp(dir=paths[0].parent))
    return reduce_evidence({"fly": paths}, {"fly": genome}, folder, SerialPool().map)


def observe(evidence, contig=0):
    store = evidence.stores[0]
    return store.reader().read(contig, 0, int(store.genome.lengths[contig]))


def dense_depth(observed, length=LENGTHS["chr1"]):
    return {strand: depth.at(np.arange(length)) for strand, depth in zip(STRANDS, observed.depths, strict=True)}


def junction_reads(observed):
    introns = observed.features[observed.features["kind"] == Kind.INTRON]
    return {
        (start, end, strand): weight
        for start, end, strand, weight in introns[["start", "end", "strand", "weight"]].tolist()
    }


def gff_line(kind, start, end, attributes, strand=".", phase=".", contig="chr1", source="tool"):
    return f"{contig}\t{source}\t{kind}\t{start + 1}\t{end}\t.\t{strand}\t{phase}\t{attributes}\n"
