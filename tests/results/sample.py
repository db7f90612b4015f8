"""Small results files with every kind of gene, made without the predictor."""

import random
import shutil
import subprocess
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import pytest
from Bio.Seq import Seq

from cgp_mpi.core.convergence import UNCOUPLED, Convergence
from cgp_mpi.core.dna import genetic_code
from cgp_mpi.core.genes import Gene, Transcript
from cgp_mpi.core.tasks import run_serially
from cgp_mpi.core.tree import Tree
from cgp_mpi.formats.fasta import index_genome
from cgp_mpi.pipeline.writing import finish_batches, store_batch
from cgp_mpi.results.run import EvidenceTally, Run, UnliftedGene
from cgp_mpi.results.tables import tabulate, typed_columns
from cgp_mpi.results.writer import write_results

SENSE_CODONS = [a + b + c for a in "ACGT" for b in "ACGT" for c in "ACGT" if a + b + c not in ("TAA", "TAG", "TGA")]
SOLVED = Convergence(3, 9.0, 9.0, True, np.array([5.0, 8.0, 9.0]), np.array([20.0, 10.0, 9.0]))
UNSOLVED = Convergence(2, 4.0, 5.5, False, np.array([1.0, 4.0]), np.array([7.0, 5.5]))


class Sample(NamedTuple):
    path: Path
    sequences: dict[str, dict[str, str]]  # by genome and contig
    genes: dict[str, list[Gene]]

    def fasta(self, genome):
        return self.path.parent / f"{list(self.genes).index(genome)}.fa"

    def cds(self, genome, transcript):
        return spliced(self.sequences[genome][transcript.contig], transcript.cds, transcript.strand)

    def protein(self, genome, transcript, table=1):
        coding = self.cds(genome, transcript)[transcript.phase :]
        return str(Seq(coding[: len(coding) // 3 * 3]).translate(table)).removesuffix("*")


def spliced(sequence, spans, strand):
    bases = Seq("".join(sequence[start:end] for start, end in spans).upper())
    return str(bases if strand > 0 else bases.reverse_complement())


def run_program(*command):
    if not shutil.which(command[0]):
        pytest.skip(f"{command[0]} is not installed")
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    return done


def ladder(leaves):
    """The tree (((0, 1), 2), 3)..."""
    parents = [leaves, *range(leaves, 2 * leaves - 1), *range(leaves + 1, 2 * leaves - 1), -1] if leaves > 1 else [-1]
    return Tree(np.array(parents, np.int32), np.full(len(parents), 0.1))


def write_sample(folder, sequences, genes, table=1, genomes_at=None, **details):
    """Write FASTA files and results.h5, in one batch for each contig."""
    sample = Sample(folder / "results.h5", sequences, genes)
    genomes = {}
    for name, contigs in sequences.items():
        sample.fasta(name).write_text("".join(f">{contig}\n{bases}\n" for contig, bases in contigs.items()))
        genomes[name] = index_genome(sample.fasta(name), folder / "stores" / name)
    batches = [
        (number, tabulate([gene for gene in genes[name] if gene.transcripts[0].contig == contig], genomes[name]))
        for number, name in enumerate(genomes)
        for contig in sequences[name]
    ]
    run = Run({}, ladder(len(genomes)), genetic_code(table), [], [], [0] * len(genomes), dict)._replace(**details)
    with TemporaryDirectory() as work:
        stored = [
            store_batch(Path(work, str(number)), columns, number, genome, len(genomes))
            for number, (genome, columns) in enumerate(batches)
        ]
        finished = finish_batches(stored, list(genomes), run.tree, genomes_at, run_serially, Path(work))
        write_results(sample.path, genomes, finished, run)
    return sample


def random_locus(rng, number):
    """Bases, and forward transcripts: plain, with UTRs, with two isoforms, or lacking the start or stop or both."""

    def bases(length):
        return "".join(rng.choices("ACGTacgt", k=length))

    coding = "ATG" + "".join(rng.choices(SENSE_CODONS, k=rng.randint(50, 70))) + "TAA"
    cuts = {30, 60, rng.choice([1, 2, 20]), len(coding) - rng.choice([1, 2, 40]), rng.randint(61, 100)}
    sequence, cds = bases(100), []
    for start, end in pairwise([0, *sorted(cuts), len(coding)]):
        cds.append((len(sequence), len(sequence) + end - start))
        sequence += coding[start:end] + "GT" + bases(rng.randint(30, 60)) + "AG"
    whole, kind = Transcript("", 1, cds), number % 6
    if kind == 1:
        whole.exons = [(10, 40), (80, cds[0][1]), *cds[1:-1], (cds[-1][0], cds[-1][1] + 20)]
    if kind in (3, 5):
        lost = rng.randint(1, 3)
        whole.cds, whole.phase, whole.has_start = [(cds[2][0] + lost, cds[2][1]), *cds[3:]], -lost % 3, False
    if kind in (4, 5):
        whole.cds, whole.has_stop = whole.cds[:-1], False
        whole.cds[-1] = whole.cds[-1][0], whole.cds[-1][1] - rng.randint(2, 4)
    return sequence, [whole, replace(whole, cds=cds[:2] + cds[3:])] if kind == 2 else [whole]


def placed(rng, transcript, contig, offset, length, strand, first_column):
    def move(spans):
        if strand < 0:
            spans = [(length - end, length - start) for start, end in reversed(spans)]
        return [(offset + start, offset + end) for start, end in spans]

    def posteriors(count):
        return [rng.randint(1, 8) / 8 for _ in range(count)]

    columns = [(2 * (first_column + start), 2 * (first_column + end - 1)) for start, end in transcript.cds]
    return replace(
        transcript,
        contig=contig,
        strand=strand,
        cds=move(transcript.cds),
        exons=move(transcript.exons),
        posterior=posteriors(1)[0],
        cds_posteriors=posteriors(len(columns)),
        intron_posteriors=posteriors(len(columns) - 1),
        intron_support=posteriors(len(columns) - 1),
        cds_columns=columns if strand > 0 else [(high, low) for low, high in reversed(columns)],
    )


def write_clade(folder, names=("ant", "bee", "fly", "moth"), contigs=("chr1", "chr2"), trusted="G", loci=18):
    """Genomes with the same loci on alternating strands.

    In the first genome, locus 1 is trusted, and in the second lifted. The second lacks an exon of locus 0.
    """
    rng = random.Random(1)
    templates = [random_locus(rng, number) for number in range(loci)]
    sequences = {name: dict.fromkeys(contigs, "") for name in names}
    genes = {name: [] for name in names}
    for genome, name in enumerate(names):
        for number, (bases, transcripts) in enumerate(templates):
            contig, strand = contigs[number * len(contigs) // loci], (-1) ** (genome + number // 6)
            if (genome, number) == (1, 0):
                transcripts = [replace(transcripts[0], cds=transcripts[0].cds[:2] + transcripts[0].cds[3:])]
            place = contig, len(sequences[name][contig]), len(bases), strand, 1000 * number
            genes[name].append(Gene([placed(rng, transcript, *place) for transcript in transcripts], 0.75))
            sequences[name][contig] += bases if strand > 0 else str(Seq(bases).reverse_complement())
    kept, lifted = genes[names[0]][1], genes[names[1]][1]
    kept.trusted, kept.transcripts[0].gene, kept.transcripts[0].name = True, trusted, f"{trusted}-RA"
    lifted.source, lifted.lift_status = f"{names[0]}:{trusted}", "identical"
    timings = typed_columns("timings", stage=["regions"], seconds=[3], wall_seconds=[2], rank0_seconds=[0])
    return write_sample(
        folder,
        sequences,
        genes,
        genomes_at=lambda columns: np.ones((len(columns), len(names)), bool),
        provenance={"config": {"genomes": list(names)}},
        convergence=[SOLVED, UNCOUPLED, UNSOLVED],
        region_aligned_bases=[300, 0, 100],
        aligned_bases=[5000] * len(names),
        timings=lambda: timings,
        evidence=[EvidenceTally(0, f"{names[0]}.bam", "reads used", 1234)],
        unlifted=[UnliftedGene(2, lifted.source, "broken", "stop codon inside")],
    )
