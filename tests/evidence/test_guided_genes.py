"""Evidence acting on predictions, on simulated genes."""

from dataclasses import replace

import numpy as np
import pytest

from cgp_mpi.config.load import load_config
from cgp_mpi.core.dna import decode, encode, reverse_complement
from cgp_mpi.model.files import load_model
from cgp_mpi.parallel.pool import SerialPool
from cgp_mpi.pipeline.inputs import prepare_inputs
from cgp_mpi.prediction.genes import decode_genes
from cgp_mpi.prediction.region import predict_region
from cgp_mpi.prediction.task import Predictor
from tests.evidence.samples import gff_line
from tests.simulate import simulate_clade


def predict(config_path, work, hints, **changes):
    """Each genome's transcripts, with `hints` as the first genome's evidence."""
    config = replace(load_config(config_path), **changes)
    work.mkdir()
    if hints:
        (work / "hints.gff").write_text(hints)
        config = replace(config, evidence={next(iter(config.genomes)): (work / "hints.gff",)})
    inputs = prepare_inputs(config, SerialPool(), work)
    predictor = Predictor(load_model("fly"), inputs.tree, inputs.code, config.settings, 0)
    regions = map(inputs.load_region, inputs.plans)
    results = [predict_region(each, predictor, inputs.guides(each, config.settings)).tables for each in regions]
    tables = {name: np.concatenate([result[name] for result in results]) for name in results[0]}
    return [
        [
            gene.transcripts[0]
            for gene in decode_genes(
                {name: rows[rows["genome"] == number] for name, rows in tables.items()}, genome.names, predictor
            )
        ]
        for number, genome in enumerate(inputs.genomes)
    ]


def expression(transcript, reads, utr=80):
    """Depth and junctions of a transcript with UTRs."""
    exons = np.array(transcript.cds)
    exons[0, 0], exons[-1, 1] = exons[0, 0] - utr, exons[-1, 1] + utr
    parts = [("ep", *exon) for exon in exons.tolist()] + [("intron", *intron) for intron in transcript.introns]
    return "".join(gff_line(*part, f"src=E;mult={reads}", contig=transcript.contig) for part in parts)


def structures(transcripts):
    return {(each.strand, *each.cds) for each in transcripts}


class Genome:
    """One simulated genome that can be edited and predicted again."""

    def __init__(self, folder):
        self.folder, self.runs = folder, 0
        self.clade = simulate_clade(folder, genomes=2, genes=30, seed=3)
        self.name = self.clade.names[0]
        ((self.contig, sequence),) = self.clade.sequences[self.name].items()
        self.bases, self.truth = encode(sequence), self.clade.transcripts[self.name]
        self.alone = structures(self.predict(""))
        self.found = [each for each in self.truth if structures([each]) <= self.alone and each.introns]

    def predict(self, hints, bases=None, **changes):
        self.runs += 1
        fasta = self.folder / f"{self.runs}.fa"
        fasta.write_text(f">{self.contig}\n{decode(self.bases if bases is None else bases)}\n")
        changes |= {"genomes": {self.name: fasta}, "alignment": (), "tree": None}
        return predict(self.clade.config, self.folder / f"run{self.runs}", hints, **changes)[0]

    def hint(self, kind, span, attributes, strand=".", phase="."):
        return gff_line(kind, *span, attributes, strand, phase, contig=self.contig)

    def expression(self, reads, transcripts=None):
        return "".join(expression(each, reads) for each in transcripts or self.truth)


@pytest.fixture(scope="module")
def genome(tmp_path_factory):
    return Genome(tmp_path_factory.mktemp("guided"))


@pytest.mark.parametrize("reads", [1, 30, 100_000])
def test_unexpressed_genes_are_kept_at_any_depth(genome, reads):
    silent = structures(genome.truth[1::2]) & genome.alone
    assert silent and silent <= structures(genome.predict(genome.expression(reads, genome.truth[::2])))


@pytest.mark.parametrize("motif", ["GCAG", "ATAC"])
def test_supported_introns_need_not_be_gt_ag(genome, motif):
    bases = genome.bases.copy()
    for transcript in genome.found:
        start, end = transcript.introns[0]
        codes = encode(motif) if transcript.strand > 0 else reverse_complement(encode(motif))
        bases[[start, start + 1, end - 2, end - 1]] = codes
    assert structures(genome.found) <= structures(genome.predict(genome.expression(30), bases))
    assert not structures(genome.found) <= structures(genome.predict("", bases))


@pytest.mark.parametrize("kind", ["intron", "ep"], ids=["junctions alone", "coverage alone"])
def test_half_of_the_evidence_helps_a_weak_model(genome, kind):
    settings = replace(load_config(genome.clade.config).settings, intron_bias=-15)
    hints = "".join(line for line in genome.expression(50).splitlines(True) if f"\t{kind}\t" in line)
    alone, guided = (structures(genome.predict(each, settings=settings)) for each in ("", hints))
    assert len(guided & structures(genome.truth)) > len(alone & structures(genome.truth))


def test_noisy_junctions_and_retained_introns_change_nothing(genome):
    sequence, noise = decode(genome.bases).upper(), ""
    for transcript in genome.found:
        for start, end in transcript.introns:
            last_pair = "AG" if transcript.strand > 0 else "AC"
            noise += genome.hint("ep", (start, end), "src=E;mult=60")
            noise += genome.hint("intron", (start, sequence.index(last_pair, end) + 2), "src=E;mult=4")
    assert structures(genome.found) <= structures(genome.predict(genome.expression(200) + noise))


def test_spliced_noncoding_rna_rarely_becomes_a_gene(genome):
    """The hardest case: 100 deeply covered RNAs with perfect splice sites, in which chance frames abound."""
    bases = np.random.default_rng(1).choice(4, 202_000, p=[0.3, 0.2, 0.2, 0.3]).astype(np.uint8)
    hints = ""
    for start in range(1000, 200_000, 2000):
        bases[start : start + 6], bases[start + 92 : start + 100] = encode("GTAAGT"), encode("TTTTACAG")
        parts = {(start - 400, start): "ep", (start, start + 100): "intron", (start + 100, start + 500): "ep"}
        hints += "".join(genome.hint(kind, span, "src=E;mult=500") for span, kind in parts.items())
    assert len(genome.predict(hints, bases)) <= len(genome.predict("", bases)) + 10


def test_evidence_on_the_reverse_complement_gives_the_mirrored_genes(genome):
    length = len(genome.bases)

    def mirror(transcripts):
        return [
            replace(each, strand=-each.strand, cds=[(length - end, length - start) for start, end in each.cds[::-1]])
            for each in transcripts
        ]

    shortened = [replace(each, cds=each.cds[1:] or each.cds) for each in genome.truth]
    forward = genome.predict(genome.expression(50, shortened))
    backward = genome.predict(genome.expression(50, mirror(shortened)), reverse_complement(genome.bases))
    assert structures(forward) == structures(mirror(backward)) != genome.alone


def test_junctions_join_a_gene_across_regions(genome):
    transcript = genome.found[0]
    start, end = transcript.introns[0]
    filler = np.random.default_rng(2).choice(4, 60_000, p=[0.3, 0.2, 0.2, 0.3]).astype(np.uint8)
    cut = start + 10 if transcript.strand > 0 else end - 10
    bases = np.insert(genome.bases, cut, filler)
    stretched = replace(
        transcript, cds=[tuple(each + len(filler) * (each > cut) for each in span) for span in transcript.cds]
    )
    settings = replace(
        load_config(genome.clade.config).settings, region_size=20_000, region_size_per_genome=0, segment_size=20_000
    )
    assert structures([stretched]) <= structures(
        genome.predict(expression(stretched, 50, utr=20), bases, settings=settings)
    )


def test_manual_hints_forbid_and_force_genes(genome):
    banned = genome.found[0]
    hints = genome.hint("irpart", (banned.cds[0][0], banned.cds[-1][1]), "src=M")
    bases = genome.bases.copy()
    bases[30:150] = encode("ATG" + "TTA" * 38 + "TAA")
    predicted = structures(genome.predict(hints + genome.hint("CDS", (30, 150), "src=M", "+", "0"), bases))
    assert not structures([banned]) & predicted and (1, (30, 150)) in predicted


@pytest.mark.parametrize(("priority", "survives"), [(5, True), (3, False)])
def test_the_hint_of_higher_priority_wins(genome, priority, survives):
    gene = genome.found[0]
    hints = genome.hint("irpart", (gene.cds[0][0], gene.cds[-1][1]), "src=M;pri=4")
    hints += genome.hint("CDSpart", gene.cds[0], f"src=P;pri={priority}")
    assert (structures([gene]) <= structures(genome.predict(hints))) == survives


def test_protein_hints_find_exons_that_the_model_alone_misses(genome):
    settings = replace(load_config(genome.clade.config).settings, exon_bias=-20)
    hints = "".join(genome.hint("CDSpart", span, "src=P;mult=3") for each in genome.truth for span in each.cds)
    hints += "".join(genome.hint("intron", span, "src=P;mult=3") for each in genome.truth for span in each.introns)
    alone, guided = (
        structures(genome.predict(each, settings=settings)) & structures(genome.truth) for each in ("", hints)
    )
    assert len(guided) > len(alone) + 5


def test_evidence_in_one_genome_improves_the_others(tmp_path):
    """A bias against introns makes the model weak; only the first genome has RNA."""
    clade = simulate_clade(tmp_path, genomes=3, genes=40, seed=4, config={"settings": {"intron_bias": -12}})
    hints = "".join(expression(each, 100) for each in clade.transcripts[clade.names[0]])

    def right_elsewhere(predicted):
        pairs = zip(clade.names[1:], predicted[1:], strict=True)
        return sum(len(structures(clade.transcripts[name]) & structures(genes)) for name, genes in pairs)

    without, crossed = (
        right_elsewhere(predict(clade.config, tmp_path / name, each)) for name, each in (("a", ""), ("b", hints))
    )
    assert crossed >= without + 2
