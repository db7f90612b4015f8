"""The prediction steps of a run, in one process."""

import numpy as np

from cgp_mpi.core.dna import encode, genetic_code
from cgp_mpi.core.region import PADDING, SEGMENT, Region
from cgp_mpi.core.tree import Tree
from cgp_mpi.formats.fasta import index_genome
from cgp_mpi.formats.maf import index_alignment
from cgp_mpi.formats.newick import read_tree
from cgp_mpi.prediction.genes import decode_genes
from cgp_mpi.prediction.region import predict_region
from cgp_mpi.prediction.settings import PredictionSettings
from cgp_mpi.prediction.task import Predictor
from cgp_mpi.synteny.load import load_region
from cgp_mpi.synteny.plan import plan_regions
from cgp_mpi.synteny.settings import SyntenySettings
from tests.simulate import CODON_WEIGHTS

LONE_GENOME = Tree(np.array([-1], np.int32), np.zeros(1))


def make_predictor(model, tree=LONE_GENOME, table=1, **settings):
    return Predictor(model, tree, genetic_code(table), PredictionSettings(**settings), 0)


def whole_region(*contigs):
    """Contigs of one genome, each in one segment."""
    segments, text = [], "N" * PADDING
    for number, contig in enumerate(contigs):
        segments.append((0, number, 0, len(contig), 0, len(contig), len(text)))
        text += contig + "N" * PADDING
    return Region(0, np.array(segments, SEGMENT), encode(text), None)


def load_regions(fastas, folder, maf=None, **settings):
    genomes = [index_genome(path, folder / f"{name}.store") for name, path in fastas.items()]
    index = index_alignment([maf], list(fastas), genomes, folder / "alignment.store") if maf else None
    plans = plan_regions(genomes, index, SyntenySettings(**settings))
    return [load_region(plan, genomes, index, genetic_code(1)) for plan in plans]


def clade_tree(clade):
    return read_tree(clade.tree, clade.names)[0]


def stitch(results, predictor, genome=0):
    """The representative transcripts of one genome, on contigs named chr1, chr2 and so on."""
    tables = {name: np.concatenate([result.tables[name] for result in results]) for name in results[0].tables}
    tables = {name: rows[rows["genome"] == genome] for name, rows in tables.items()}
    names = [f"chr{number + 1}" for number in range(max(rows["contig"].max(initial=0) for rows in tables.values()) + 1)]
    return [gene.transcripts[0] for gene in decode_genes(tables, names, predictor)]


def predict(predictor, *contigs):
    return stitch([predict_region(whole_region(*contigs), predictor)], predictor)


def structures(transcripts):
    return [(each.contig, each.strand, tuple(each.cds)) for each in transcripts]


def open_frame(codons):
    drawn = np.random.default_rng(0).choice(64, codons, p=CODON_WEIGHTS / CODON_WEIGHTS.sum())
    return "".join("ACGT"[codon >> shift & 3] for codon in drawn for shift in (4, 2, 0))
