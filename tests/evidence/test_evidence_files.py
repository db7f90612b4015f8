import gzip
from contextlib import suppress
from functools import partial

import numpy as np
import pyBigWig
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cgp_mpi.core.errors import InputError
from cgp_mpi.evidence.features import NO_PHASE, NO_PRIORITY, Kind, Source
from cgp_mpi.formats.evidence.reduce import reduce_evidence
from cgp_mpi.parallel.pool import SerialPool
from cgp_mpi.pipeline.resuming import build_in_tasks
from tests.evidence.samples import LENGTHS, dense_depth, gff_line, junction_reads, observe, reduce_files, write_genome
from tests.formats.mutation import damaged

STAR = "".join(
    f"chr1\t{line}\t0\t0\t{reads}\t4\t38\n".replace(" ", "\t")
    for line, reads in {"201 300 1": 7, "401 480 0": 2, "601 700 1": 0, "1201 1300 2": 5, "1501 1600 0": 9}.items()
)
HINTS = (
    gff_line("intron", 200, 300, "mult=7;pri=4;src=E")
    + gff_line("ep", 150, 200, "src=W;mult=3;")
    + gff_line("CDSpart", 300, 390, "source=P;priority=5", "+", "0")
)
STRINGTIE = "".join(
    gff_line(kind, start, end, 'gene_id "S.1"; transcript_id "S.1.1"; cov "12.5";', "-")
    for kind, start, end in (("transcript", 1100, 1400), ("exon", 1100, 1200), ("exon", 1300, 1400))
)
MINIPROT = "##gff-version 3\n##PAF\tP1\t49\t0\t49\t+\tchr1\n" + "".join(
    gff_line(kind, start, end, attributes, "+", phase, source="miniprot")
    for kind, start, end, phase, attributes in (
        ("mRNA", 150, 400, ".", "ID=MP1;Rank=1;Identity=0.75;Positive=0.9;Target=P1 1 49"),
        ("CDS", 150, 200, "0", "Parent=MP1;Rank=1;Target=P1 1 16"),
        ("CDS", 300, 400, "1", "Parent=MP1;Rank=1;Target=P1 17 49"),
        ("stop_codon", 397, 400, "0", "Parent=MP1;Rank=1"),
        ("mRNA", 900, 990, ".", "ID=MP2;Rank=2;Identity=0.6;Frameshift=1;Target=P1 9 39"),
        ("CDS", 900, 990, "0", "Parent=MP2;Rank=2;Target=P1 9 39"),
    )
)
SAMPLES = {"star": STAR, "hints": HINTS, "stringtie": STRINGTIE, "miniprot": MINIPROT}


@pytest.fixture(scope="module")
def genome(tmp_path_factory):
    return write_genome(tmp_path_factory.mktemp("genome"))


@pytest.fixture
def reduce(genome, tmp_path):
    def reduce_text(content):
        (tmp_path / "evidence.txt").write_bytes(content.encode() if isinstance(content, str) else content)
        return reduce_files(genome, tmp_path / "evidence.txt")

    return reduce_text


def test_star_junctions_count_unique_reads_and_take_the_strand_of_their_motif(reduce):
    evidence = reduce(STAR)
    assert junction_reads(observe(evidence)) == {(200, 300, 1): 7, (400, 480, 1): 2, (1200, 1300, -1): 5}
    assert str(evidence.libraries[0]) == (
        "fly: evidence.txt (STAR junctions): 1 features rejected: no unique read; 14 junctions used; "
        "9 junctions rejected: not GT-AG, GC-AG or AT-AC"
    )


def test_hints_keep_their_source_multiplicity_priority_and_phase(reduce):
    observed = observe(reduce(HINTS))
    assert observed.features.tolist() == [
        (200, 300, Kind.INTRON, Source.RNA, 1, NO_PHASE, 4, 7),
        (300, 390, Kind.CDS_PART, Source.PROTEIN, 1, 0, 5, 1),
    ]
    assert dense_depth(observed)[0][149:201].tolist() == [0, *[3] * 50, 0]


def test_every_type_of_hint_is_read(reduce):
    types = "intron dss ass start stop tss tts exon CDS exonpart ep CDSpart cp UTR UTRpart up intronpart ip irpart"
    lines = [gff_line(kind, 200, 300, "src=M") for kind in f"{types} nonexonpart nep genicpart nonirpart gene".split()]
    evidence = reduce("".join(lines))
    features = observe(evidence).features
    assert features["kind"].tolist() == list(Kind) and features["weight"].sum() == len(lines) - 1
    assert set(features[["phase", "priority"]].tolist()) == {(NO_PHASE, NO_PRIORITY)}
    assert evidence.libraries[0].tally["features rejected: not a type of hint"] == 1


def test_a_group_takes_the_strand_of_its_intron(reduce):
    lines = [
        ("ep", 1100, 1200, "grp=a;src=E"),
        ("ep", 1100, 1200, "grp=b;src=E"),
        ("intron", 1200, 1300, "grp=a;src=E"),
    ]
    depth = dense_depth(observe(reduce("".join(gff_line(*line) for line in lines))))
    assert [depth[strand][1150] for strand in (1, -1, 0)] == [0, 1, 1]


def test_hints_may_name_contigs_with_their_genome(reduce):
    names = ("fly.S1.NODE_7", "S1.NODE_7", "worm.S1.NODE_7")
    evidence = reduce("".join(gff_line("intron", 200, 300, "src=E", contig=name) for name in names))
    assert junction_reads(observe(evidence, 1)) == {(200, 300, 1): 2}


def test_assembled_transcripts_give_depth_junctions_and_ends(reduce):
    observed = observe(reduce(STRINGTIE))
    assert junction_reads(observed) == {(1200, 1300, -1): 12.5}
    assert dense_depth(observed)[-1].sum() == 200 * 12.5
    assert observed.features["kind"].tolist() == [Kind.TRANSCRIPT_END, Kind.INTRON, Kind.TRANSCRIPT_START]


def test_miniprot_alignments_give_coding_features_unless_they_are_broken(reduce):
    evidence = reduce(MINIPROT)
    features = observe(evidence).features
    assert features[["start", "end", "kind", "phase"]].tolist() == [
        (150, 153, Kind.START, NO_PHASE),
        (150, 200, Kind.CDS_PART, 0),
        (200, 300, Kind.INTRON, NO_PHASE),
        (300, 400, Kind.CDS_PART, 1),
        (397, 400, Kind.STOP, NO_PHASE),
    ]
    assert set(features[["source", "weight"]].tolist()) == {(Source.PROTEIN, 0.75)}
    assert evidence.libraries[0].tally["proteins rejected: frameshift or stop codon inside"] == 1


def write_bigwig(path, scale):
    with pyBigWig.open(str(path), "w") as file:
        file.addHeader([("chr1", 9000), ("chrM", 100)])
        values = [scale * value for value in (1.0, 6.0, -2.0, 1.0)]
        file.addEntries(["chr1"] * 4, [10, 20, 100, 4990], ends=[20, 50, 110, 5050], values=values)
    return path


@pytest.mark.parametrize("scale", [1, 0.037], ids=["reads", "normalised"])
def test_bigwig_gives_depth_in_reads(genome, tmp_path, scale):
    depth = dense_depth(observe(reduce_files(genome, write_bigwig(tmp_path / "depth.bw", scale))))
    assert depth[0][[9, 10, 49, 50, LENGTHS["chr1"] - 1]] == pytest.approx([0, 1, 6, 0, 1])
    assert depth[-1].sum() == pytest.approx(20)


def test_a_truncated_bigwig_is_refused(reduce, tmp_path):
    with pytest.raises(InputError, match="truncated or damaged"):
        reduce(write_bigwig(tmp_path / "depth.bw", 1).read_bytes()[:200])


@pytest.mark.parametrize("name", SAMPLES)
def test_files_saved_on_windows_and_compressed_read_the_same(reduce, name):
    saved = gzip.compress(f"\ufeff# mine\n\n{SAMPLES[name]}\n".replace("\n", "\r\n").encode())
    assert np.array_equal(observe(reduce(saved)).features, observe(reduce(SAMPLES[name])).features)


@pytest.mark.parametrize("name", SAMPLES)
def test_no_contig_in_common_is_refused_with_both_spellings(reduce, name):
    with pytest.raises(InputError, match=r"evidence\.txt.*'1'.*'chr1'"):
        reduce(SAMPLES[name].replace("chr1", "1"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (HINTS.replace("mult=3", "mult=many"), "line 2: mult is 'many'"),
        (STAR.replace("401", "4O1"), "line 2: .* eight whole numbers"),
        (STRINGTIE.replace("12.5", "nan"), "line 1: cov"),
        ("chr1\t10\t20\t4\n", "line 1: .*evidence is BAM"),
        ("# nothing\n", "holds no evidence"),
    ],
)
def test_a_bad_file_is_refused_with_its_line(reduce, content, message):
    with pytest.raises(InputError, match=message):
        reduce(content)


@settings(max_examples=250)
@given(content=st.sampled_from(list(SAMPLES.values())).flatmap(lambda text: damaged(text.encode())))
def test_damaged_text_gives_a_result_or_a_refusal(genome, tmp_path_factory, content):
    path = tmp_path_factory.mktemp("fuzz") / "evidence"
    path.write_bytes(content)
    with suppress(InputError):
        features = observe(reduce_files(genome, path)).features
        assert np.all((features["start"] >= 0) & (features["start"] < features["end"]) & (features["weight"] > 0))


def test_a_resumed_reduction_reads_a_file_where_it_lies_now(tmp_path):
    genome, old, new, work = write_genome(tmp_path), tmp_path / "old.tab", tmp_path / "new.tab", tmp_path / "work"
    work.mkdir()
    old.write_text(STAR + "a line that stops the first attempt after its plan\n")
    with pytest.raises(InputError, match="line 6"):
        build_in_tasks(work, partial(reduce_evidence, {"fly": [old]}, {"fly": genome}), SerialPool())
    new.write_text(STAR)
    resumed = build_in_tasks(work, partial(reduce_evidence, {"fly": [new]}, {"fly": genome}), SerialPool())
    assert resumed.libraries == reduce_files(genome, new).libraries
