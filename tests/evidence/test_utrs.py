import subprocess
from copy import deepcopy

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cgp_mpi.core.dna import encode, reverse_complement
from cgp_mpi.core.genes import Gene, Transcript
from cgp_mpi.evidence.settings import EvidenceSettings
from cgp_mpi.evidence.utr_model import UtrModel, train_utr_model
from cgp_mpi.evidence.utrs import Contig, add_utrs
from cgp_mpi.formats.annotation import read_annotation
from cgp_mpi.pipeline.evidence import add_transcription
from tests.evidence.samples import gff_line, reduce_files, write_genome
from tests.evidence.test_guided_genes import expression
from tests.simulate import simulate_clade


@pytest.fixture(scope="module")
def genome(tmp_path_factory):
    return write_genome(tmp_path_factory.mktemp("genome"))


def with_utrs(genome, folder, transcripts, *hints, utr_model=None):
    """Hints are kind, start, end and reads."""
    (folder / "hints.gff").write_text("".join(gff_line(*hint[:3], f"src=E;mult={hint[3]}") for hint in hints))
    store = reduce_files(genome, folder / "hints.gff").stores[0]
    genes = [Gene([deepcopy(each)]) for each in transcripts]
    add_transcription(genes, genome, store, utr_model or {}, EvidenceSettings())
    return [gene.transcripts[0] for gene in genes]


FORWARD = Transcript("chr1", 1, [(350, 400), (480, 550)])
SPLICED = [("ep", 120, 200, 40), ("intron", 200, 300, 40), ("ep", 300, 400, 40), ("intron", 400, 480, 35)]
SPLICED += [("ep", 480, 600, 40), ("intron", 600, 700, 40), ("ep", 700, 1000, 40)]


def test_utrs_follow_depth_and_junctions_at_both_ends(genome, tmp_path):
    (transcript,) = with_utrs(genome, tmp_path, [FORWARD], *SPLICED, ("ep", 0, 1100, 1))
    assert transcript.exons == [(120, 200), (300, 400), (480, 600), (700, 1000)]
    assert transcript.cds == FORWARD.cds and transcript.intron_support == [35]


def test_a_junction_serves_only_its_own_strand(genome, tmp_path):
    hints = [("ep", 900, 1200, 40), ("intron", 1200, 1300, 40), ("ep", 1300, 1450, 40)]
    forward, reverse = (
        with_utrs(genome, tmp_path, [Transcript("chr1", each, [(1000, 1150)])], *hints)[0] for each in (1, -1)
    )
    assert forward.exons == [(900, 1200)] and reverse.exons == [(900, 1200), (1300, 1450)]


def test_a_rare_junction_is_not_followed(genome, tmp_path):
    hints = [("ep", 100, 580, 400), ("intron", 200, 300, 3), ("intron", 400, 480, 400)]
    assert with_utrs(genome, tmp_path, [FORWARD], *hints)[0].exons == [(100, 400), (480, 580)]


def test_hints_of_ends_and_utrs_need_no_depth(genome, tmp_path):
    (transcript,) = with_utrs(genome, tmp_path, [FORWARD], ("tss", 310, 311, 1), ("UTRpart", 550, 800, 1))
    assert transcript.exons == [(310, 400), (480, 800)]


def test_partial_ends_and_unexpressed_genes_get_no_utr(genome, tmp_path):
    partial, silent = Transcript("chr1", 1, FORWARD.cds, has_start=False), Transcript("chr1", 1, [(3000, 3300)])
    partial, silent = with_utrs(genome, tmp_path, [partial, silent], *SPLICED)
    assert partial.exons[0] == (350, 400) and not silent.exons


def test_neighbours_part_where_depth_is_lowest(genome, tmp_path):
    genes = [Transcript("chr1", 1, [(2000, 2300)]), Transcript("chr1", -1, [(3200, 3500)])]
    left, right = with_utrs(
        genome, tmp_path, genes, ("ep", 2000, 2700, 50), ("ep", 2700, 2850, 12), ("ep", 2850, 3500, 90)
    )
    assert 2700 <= left.exons[-1][1] <= 2850 and 2700 <= right.exons[0][0] <= 2850


def simulate_loci(count, seed):
    """Genes of one coding exon, with a CpG-rich promoter, AATAAA 20 bases before the end, and some 5' introns."""
    random, parts, transcripts = np.random.default_rng(seed), [], []

    def add(length, letters="", weights=(0.3, 0.2, 0.2, 0.3)):
        parts.extend([random.choice(4, length, p=weights).astype(np.uint8), encode(letters)])
        return sum(map(len, parts))

    for number in range(count):
        add(3000)
        first = add(80, weights=(0.05, 0.45, 0.45, 0.05))
        exons = [(first, add(60, "CAG", weights=(0.05, 0.45, 0.45, 0.05)))]
        if number % 2:
            add(0, "GTAAGT")
            first = add(random.integers(300, 900), "TTTCTTTTCTTTCAG")
        start, end = add(random.integers(5, 40)), add(300)
        add(random.integers(100, 900), "AATAAA")
        exons[number % 2 :] = [(first, add(20))]
        transcripts.append(Transcript("chr1", 1, [(start, end)], exons, gene=str(number)))
    add(500)
    return np.concatenate(parts), transcripts


def fetcher(bases):
    return lambda contig, start, end: bases[start:end]


@pytest.fixture(scope="module")
def utr_model():
    bases, transcripts = simulate_loci(150, 0)
    return train_utr_model(transcripts, fetcher(bases))


@pytest.mark.parametrize("strand", [1, -1])
def test_a_trained_model_finds_ends_and_introns_from_sequence(utr_model, strand):
    bases, truth = simulate_loci(40, 1)

    def turned(spans):
        return spans if strand > 0 else [(len(bases) - end, len(bases) - start) for start, end in spans[::-1]]

    genes = [Gene([Transcript("chr1", strand, turned(each.cds))]) for each in truth]
    fetch = fetcher(bases if strand > 0 else reverse_complement(bases))
    add_utrs(genes, Contig(len(bases), fetch, None), UtrModel.from_arrays(utr_model))
    pairs = [
        (np.ravel(turned(gene.transcripts[0].exons)), np.ravel(each.exons))
        for gene, each in zip(genes, truth, strict=True)
    ]
    assert np.mean([ours[1:-1].tolist() == true[1:-1].tolist() for ours, true in pairs]) >= 0.9
    assert np.median([np.abs(ours[[0, -1]] - true[[0, -1]]) for ours, true in pairs], axis=0).max() <= 15


def test_an_annotation_without_utrs_gives_no_model():
    bases, transcripts = simulate_loci(120, 0)
    assert (
        train_utr_model([Transcript("chr1", 1, each.cds, gene=each.gene) for each in transcripts], fetcher(bases)) == {}
    )


SPANS = st.tuples(st.integers(0, 4000), st.integers(3, 1000)).map(lambda pair: (pair[0], sum(pair)))
HINT_TYPES = st.sampled_from(["ep", "ep", "tss", "tts", "UTR"])


@given(
    st.lists(st.tuples(st.sampled_from([1, -1]), SPANS), min_size=1, max_size=5),
    st.lists(
        st.builds(lambda kind, span, reads: (kind, *span, reads), HINT_TYPES, SPANS, st.integers(1, 99)), max_size=6
    ),
    st.booleans(),
)
def test_utrs_stay_on_the_contig_and_out_of_other_genes(genome, utr_model, tmp_path_factory, loci, hints, modelled):
    given_genes = [Transcript("chr1", strand, [span]) for strand, span in loci]
    folder, model = tmp_path_factory.mktemp("utrs"), utr_model if modelled else None
    for transcript, before in zip(
        with_utrs(genome, folder, given_genes, *SPLICED, *hints, utr_model=model), given_genes, strict=True
    ):
        untranslated = {base for exon in transcript.exons for base in range(*exon)} - set(range(*before.cds[0]))
        assert transcript.cds == before.cds and untranslated <= set(range(5000))
        assert not any(untranslated.intersection(range(*span)) for _, span in loci)


def test_a_run_exports_utrs_and_logs_its_tally(tmp_path):
    clade = simulate_clade(tmp_path, genomes=["a", "b"], genes=8, config={"model": "fly", "evidence": {"a": "a.hints"}})
    (tmp_path / "a.hints").write_text("".join(expression(each, 20, utr=80) for each in clade.transcripts["a"]))
    log = subprocess.run(["cgp-mpi", "config.yaml"], cwd=tmp_path, check=True, capture_output=True, text=True).stderr
    subprocess.run(["h5-to-gff", "results.h5", "-o", "gff"], cwd=tmp_path, check=True)
    assert "a.hints (AUGUSTUS hints)" in log and "junctions used" in log
    assert "five_prime_UTR" in (tmp_path / "gff/a.gff3").read_text()
    ends = {(each.exons[0][0], each.exons[-1][1]) for each in read_annotation(tmp_path / "gff/a.gff3").transcripts}
    assert ends == {(each.cds[0][0] - 80, each.cds[-1][1] + 80) for each in clade.transcripts["a"]}
