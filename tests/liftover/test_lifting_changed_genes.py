"""One thing that can happen to a gene, in each gene of a pair of genomes, on either strand."""

import math
import re
from dataclasses import replace

import pytest

from benchmarks.liftover import spell
from cgp_mpi.core.genes import Transcript
from cgp_mpi.core.spans import oriented
from tests.liftover.edited import Pair, run, write_gff3
from tests.simulate import simulate_clade


class Case:
    """A gene with at least three exons. `trusted` is what the annotation says, and `expected` the target's CDS."""

    def __init__(self, pair, transcript):
        self.pair, self.transcript, self.strand = pair, transcript, transcript.strand
        self.exons = oriented(transcript.cds, transcript.strand)
        self.trusted, self.expected = [transcript], transcript.cds
        self.source = f"source:{transcript.gene}"

    def put(self, position, letters, both=False):
        self.pair.put(self.strand, position, letters, both)

    def with_exon(self, number, five=0, three=0):
        exons = list(self.exons)
        exons[number] = exons[number][0] + five, exons[number][1] + three
        return oriented(exons, self.strand)

    def middle_codon(self):
        """The position of a codon in the middle of the CDS, well inside an exon."""
        bases = [base for exon in self.exons for base in range(*exon)]
        inner = [at for at in range(21, len(bases) - 21, 3) if bases[at + 20] - bases[at - 20] == 40]
        return bases[min(inner, key=lambda at: abs(2 * at - len(bases)))]


def unchanged(case):
    pass


def codon_deleted(case):
    case.pair.delete(*oriented([(case.middle_codon(), case.middle_codon() + 3)], case.strand)[0])


def gc_donor_in_target(case):
    case.put(case.exons[0][1], "GC")


def at_ac_intron(case):
    case.put(case.exons[0][1], "ATATCCTT", both=True)
    case.put(case.exons[1][0] - 2, "AC", both=True)


def start_moved(case):
    case.put(case.exons[0][0], "CTGGCCAAAATG")
    case.expected = case.with_exon(0, five=9)


def stop_moved(case):
    case.put(case.exons[-1][1] - 3, "CAGGCCAAGTAA")
    case.expected = case.with_exon(-1, three=9)


def donor_moved(case):
    case.put(case.exons[0][1], "CCCCAGGTAAGT")
    case.expected = case.with_exon(0, three=6)


def acceptor_moved(case):
    case.put(case.exons[1][0] - 16, "TTTTTTTCAGCCCCCC")
    case.expected = case.with_exon(1, five=-6)


def start_moved_beside_an_at_ac_intron(case):
    at_ac_intron(case)
    start_moved(case)


def intron_lost(case):
    (first, second), *_ = zip(case.transcript.cds, case.transcript.cds[1:], strict=False)
    case.pair.delete(first[1], second[0])
    case.expected = [(first[0], second[1]), *case.transcript.cds[2:]]


def stop_gained(case):
    case.put(case.middle_codon(), "TAA")


def frameshift(case):
    case.pair.delete(*oriented([(case.middle_codon(), case.middle_codon() + 1)], case.strand)[0])


def ruined(case):
    for five, three in case.exons:
        case.put(five, ("TAAC" * (three - five))[: three - five])


def unaligned(case):
    case.pair.unaligned.update(range(case.transcript.cds[0][0] - 50, case.transcript.cds[-1][1] + 50))


def not_annotated(case):
    case.trusted = []


def isoforms_with_utrs(case):
    """The second isoform starts at a later ATG, and the third differs from the first only in its UTRs."""
    case.put(case.exons[0][0] + 30, "ATG", both=True)
    cds, name = case.transcript.cds, case.transcript.gene
    exons = [[(cds[0][0] - utr, cds[0][1]), *cds[1:-1], (cds[-1][0], cds[-1][1] + utr)] for utr in (40, 70)]
    case.trusted = [
        replace(case.transcript, exons=exons[0]),
        replace(case.transcript, name=f"{name}.short", cds=case.with_exon(0, five=30), exons=exons[0]),
        replace(case.transcript, name=f"{name}.long-utr", exons=exons[1]),
    ]


def principal_isoform_repaired(case):
    case.put(case.exons[0][0] + 30, "ATG", both=True)
    case.trusted.append(replace(case.transcript, name=f"{case.transcript.gene}.short", cds=case.with_exon(0, five=30)))
    start_moved(case)


def short_antisense_gene(case):
    at = case.middle_codon()
    case.put(at, "TTAGGCGGCCAT", both=True)
    name, cds = f"{case.transcript.gene}-antisense", oriented([(at, at + 12)], case.strand)
    case.trusted.append(Transcript("chr1", -case.strand, cds, name=f"{name}.t1", gene=name))


def partial_in_annotation(case):
    case.trusted = [replace(case.transcript, cds=case.with_exon(0, five=10), phase=2, has_start=False)]


def selenoprotein(case):
    case.put(case.middle_codon(), "TGA", both=True)


INTACT = [unchanged, codon_deleted, gc_donor_in_target, at_ac_intron, isoforms_with_utrs, short_antisense_gene]
REPAIRED = {
    start_moved: "start lost",
    stop_moved: "stop lost",
    donor_moved: "donor lost",
    acceptor_moved: "acceptor lost",
    intron_lost: "intron lost",
    start_moved_beside_an_at_ac_intron: "start lost",
    principal_isoform_repaired: "start lost",
    partial_in_annotation: "source is partial",
}
DAMAGED = {stop_gained: "stop codon inside", frameshift: "frameshift"}
EVENTS = [*INTACT, *REPAIRED, *DAMAGED, ruined, unaligned, not_annotated, selenoprotein]


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pair")
    clade = simulate_clade(folder / "simulated", genomes=1, genes=110, seed=3, intergenic=600)
    pair, cases = Pair(clade.sequences["species1"]["chr1"]), {}
    for strand in 1, -1:
        genes = [each for each in clade.transcripts["species1"] if len(each.cds) >= 3 and each.strand == strand]
        for event, transcript in zip(EVENTS, genes[: len(EVENTS)], strict=True):
            cases[event, strand] = Case(pair, transcript)
            event(cases[event, strand])
    write_gff3(folder / "source.gff3", [each for case in cases.values() for each in case.trusted])
    return cases, run(pair.write(folder))


@pytest.fixture(params=[1, -1], ids=["plus", "minus"])
def case_of(request, world):
    return lambda event: world[0][event, request.param]


@pytest.fixture
def result(world):
    return world[1]


def structure(transcript):
    exons = transcript.exons or transcript.cds
    return transcript.name, transcript.gene, transcript.strand, transcript.cds, exons, transcript.phase


def genes_at(result, genome, cds):
    return [
        gene
        for gene in result.genes[genome]
        if any(each.cds[0][0] < cds[-1][1] and cds[0][0] < each.cds[-1][1] for each in gene.transcripts)
    ]


@pytest.mark.parametrize("event", [each for each in EVENTS if each not in (not_annotated, selenoprotein)])
def test_trusted_genes_are_kept_exactly_and_alone(event, case_of, result):
    case = case_of(event)
    genes = genes_at(result, "source", case.transcript.cds)
    assert all(gene.trusted and gene.posterior == 1 for gene in genes)
    assert sorted(structure(each) for gene in genes for each in gene.transcripts) == sorted(
        map(structure, case.trusted)
    )
    assert genes[0].transcripts[0].has_start == (event is not partial_in_annotation)


@pytest.mark.parametrize("event", INTACT)
def test_every_intact_transcript_comes_out_as_it_is(event, case_of, result):
    case = case_of(event)
    for transcript in case.trusted:
        (gene,) = result.lifted("target", f"source:{transcript.gene}")
        assert case.pair.in_target(transcript.cds) in [each.cds for each in gene.transcripts]
        assert result.rows("target", gene.source) == [("identical", "")]
    (gene,) = result.lifted("target", case.source)
    assert len(gene.transcripts) == 1 + (event is isoforms_with_utrs)
    assert gene.transcripts[0].cds == case.pair.in_target(case.expected)
    assert 0.9 < gene.transcripts[0].posterior <= gene.posterior <= 1


def test_a_gene_that_the_decoder_did_not_choose_claims_no_posterior(case_of, result):
    (gene,) = result.lifted("target", f"{case_of(short_antisense_gene).source}-antisense")
    assert math.isnan(gene.posterior)


@pytest.mark.parametrize("event", REPAIRED)
def test_a_moved_site_is_found_and_reported(event, case_of, result):
    case = case_of(event)
    (gene,) = result.lifted("target", case.source)
    assert gene.transcripts[0].cds == case.pair.in_target(case.expected)
    assert len(gene.transcripts) == len(case.trusted)
    assert result.rows("target", case.source) == [("changed", REPAIRED[event])]


@pytest.mark.parametrize("event", DAMAGED)
def test_a_damaged_gene_is_not_passed_off_as_whole(event, case_of, result):
    rows = result.rows("target", case_of(event).source)
    assert rows and all(status in ("partial", "broken") and DAMAGED[event] in reason for status, reason in rows)


def test_the_table_lists_broken_and_unaligned_genes(case_of, result):
    ((status, reason),) = result.rows("target", case_of(ruined).source)
    assert status == "broken" and {"start lost", "stop codon inside"} <= set(reason.split(", "))
    assert result.rows("target", case_of(unaligned).source) == [("unaligned", "")]


@pytest.mark.parametrize(
    ("genome", "event"), [("source", not_annotated), ("target", not_annotated), ("target", unaligned)]
)
def test_genes_that_no_source_brings_are_still_predicted(genome, event, case_of, result):
    case = case_of(event)
    (gene,) = genes_at(result, genome, case.pair.in_target(case.expected) if genome == "target" else case.expected)
    assert not (gene.trusted or gene.source or gene.lift_status)


def test_nothing_is_predicted_in_place_of_a_skipped_gene(case_of, result):
    case = case_of(selenoprotein)
    assert not genes_at(result, "source", case.transcript.cds)
    assert result.rows("source", case.source) == [("skipped", "stop codon inside")]


def test_no_lifted_transcript_has_a_stop_codon_inside(world, result):
    sequence = "".join(world[0][unchanged, 1].pair.target)
    for transcript in (each for gene in result.genes["target"] for each in gene.transcripts):
        cds = spell(sequence, transcript.cds, "-+"[transcript.strand > 0])[transcript.phase :]
        assert not re.match("(...)*(TAA|TAG|TGA).", cds)
