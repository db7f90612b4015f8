import gzip
import tracemalloc
from collections import Counter
from contextlib import suppress

import numpy as np
import pysam
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cgp_mpi.core.errors import InputError
from cgp_mpi.formats.evidence import bam, store
from tests.evidence.samples import (
    INTRONS,
    LENGTHS,
    STRAND,
    dense_depth,
    junction_reads,
    observe,
    reduce_files,
    write_genome,
)
from tests.formats.mutation import damaged

PAIRED, REVERSED, FIRST, SECOND = 0x1, 0x10, 0x40, 0x80


@pytest.fixture(scope="module")
def genome(tmp_path_factory):
    return write_genome(tmp_path_factory.mktemp("genome"))


def write_reads(path, reads, lengths=LENGTHS, mode="wb", **options):
    """`reads` are contig number, position, CIGAR and flag."""
    header = {"HD": {"VN": "1.6"}, "SQ": [{"SN": name, "LN": length} for name, length in lengths.items()]}
    with pysam.AlignmentFile(str(path), mode, header=header, **options) as file:
        for number, (contig, position, cigar, flag) in enumerate(reads):
            read = pysam.AlignedSegment(file.header)
            read.query_name, read.flag, read.cigarstring = f"read{number}", flag, cigar
            read.reference_id, read.reference_start = contig, position
            read.query_sequence = "A" * read.infer_query_length()
            file.write(read)
    return path


def random_reads(count, seed=0):
    random, reads = np.random.default_rng(seed), []
    for _ in range(count):
        start, end = list(INTRONS)[random.integers(len(INTRONS))]
        left, right = random.integers(10, 60, 2)
        shapes = [
            (start - left, f"3S{left}M{end - start}N{right}M"),
            (random.integers(2500), f"{left}=2I{right}X3D5M4H"),
            (150, "50M100N40M1I30M2D28M80N120M100N900M"),
        ]
        flag = random.choice([0, REVERSED, PAIRED | SECOND, 0x4, 0x100, 0x200, 0x400, 0x800])
        reads.append((int(random.integers(2)), *shapes[random.choice(3, p=[0.5, 0.45, 0.05])], int(flag)))
    return reads


def spliced_reads(flag_by_strand):
    return [
        (0, start - 30, f"30M{end - start}N30M", flag)
        for (start, end), strand in STRAND.items()
        for flag in flag_by_strand[strand] * 10
    ]


def assert_matches_samtools(evidence, reference):
    """`reference` is a sorted BAM of the same reads."""
    lines = [line.split() for line in pysam.depth("-J", str(reference)).splitlines()]
    for contig, (name, length) in enumerate(LENGTHS.items()):
        expected = np.zeros(length)
        for _, position, depth in (line for line in lines if line[0] == name):
            expected[int(position) - 1] = depth
        observed = observe(evidence, contig)
        assert np.array_equal(dense_depth(observed, length)[0], expected)
        with pysam.AlignmentFile(str(reference)) as file:
            counts = file.find_introns(read for read in file if read.reference_id == contig and not read.flag & 0x704)
        assert junction_reads(observed) == {(*span, STRAND[span]): counts[span] for span in STRAND}


@pytest.fixture(scope="module")
def sorted_bam(tmp_path_factory):
    return write_reads(tmp_path_factory.mktemp("reads") / "sorted.bam", sorted(random_reads(4000)))


@pytest.mark.parametrize("mode", ["wb", "wb0", "w"], ids=["BAM", "uncompressed BAM", "SAM"])
def test_unsorted_short_and_long_reads_give_the_depth_and_junctions_of_samtools(genome, sorted_bam, tmp_path, mode):
    evidence = reduce_files(genome, write_reads(tmp_path / "my reads", random_reads(4000), mode=mode))
    assert_matches_samtools(evidence, sorted_bam)
    tally = evidence.libraries[0].tally
    assert sum(count for outcome, count in tally.items() if outcome.startswith("reads")) == 4000
    assert tally["reads rejected: unmapped"] == Counter(read[3] for read in random_reads(4000))[0x4]


def test_cram_is_read_without_its_reference(genome, sorted_bam, tmp_path, monkeypatch):
    monkeypatch.setenv("REF_PATH", str(tmp_path / "no references"))
    write_genome(tmp_path)
    write_reads(
        tmp_path / "reads.cram", sorted(random_reads(4000)), mode="wc", reference_filename=str(tmp_path / "genome.fa")
    )
    (tmp_path / "genome.fa").unlink()
    assert_matches_samtools(reduce_files(genome, tmp_path / "reads.cram"), sorted_bam)


def test_parts_runs_and_shards_leave_no_trace(genome, sorted_bam, tmp_path, monkeypatch):
    for name, value in {"PART_BYTES": 3000, "_CUT_SPACING": 300, "_CHUNK_BYTES": 1, "_RUN_EDGES": 100}.items():
        monkeypatch.setattr(bam, name, value)
    monkeypatch.setattr(store, "SHARD_BASES", 230)
    monkeypatch.setattr(store, "_HELD", 20)
    path = write_reads(tmp_path / "reads.bam", sorted(random_reads(4000)))
    assert len(bam.split_reads(path)) == 1
    pysam.index(str(path))
    assert len(bam.split_reads(path)) > 3
    evidence = reduce_files(genome, path)
    assert_matches_samtools(evidence, sorted_bam)
    inner = evidence.stores[0].reader().read(0, 250, 1250)
    assert np.array_equal(dense_depth(inner, 1000)[0], dense_depth(observe(evidence))[0][250:1250])
    assert [key[:2] for key in junction_reads(inner)] == [(start - 250, end - 250) for start, end in STRAND]


def test_records_may_straddle_blocks(genome, sorted_bam, tmp_path):
    with pysam.BGZFile(str(tmp_path / "reads.bam"), "wb") as file:
        file.write(gzip.decompress(sorted_bam.read_bytes()))
    assert_matches_samtools(reduce_files(genome, tmp_path / "reads.bam"), sorted_bam)


def test_libraries_add_up(genome, sorted_bam, tmp_path):
    paths = [write_reads(tmp_path / f"{half}.bam", random_reads(4000)[half::2]) for half in (0, 1)]
    assert_matches_samtools(reduce_files(genome, *paths), sorted_bam)


SENSE = {1: [PAIRED | FIRST, PAIRED | SECOND | REVERSED], -1: [PAIRED | FIRST | REVERSED, PAIRED | SECOND]}


@pytest.mark.parametrize(
    ("protocol", "flags", "lanes"),
    [
        ("stranded", SENSE, (1, -1)),
        ("reverse-stranded", {1: SENSE[-1], -1: SENSE[1]}, (1, -1)),
        ("unstranded", {1: [0, REVERSED], -1: [0, REVERSED]}, (0, 0)),
    ],
)
def test_strandedness_is_found_from_the_junctions(genome, tmp_path, protocol, flags, lanes):
    evidence = reduce_files(genome, write_reads(tmp_path / "reads.bam", spliced_reads(flags)))
    assert evidence.libraries[0].description == f"aligned reads, {protocol}"
    depth = dense_depth(observe(evidence))
    assert depth[lanes[0]][190] == depth[lanes[1]][1190] == sum(depth.values())[190] == 20


def test_a_header_may_list_more_and_longer_contigs(genome, tmp_path):
    reads = [(0, 10, "50M", 0), (1, 10, "50M", 0), (1, 4990, "50M", 0), (1, 8000, "50M", 0)]
    evidence = reduce_files(genome, write_reads(tmp_path / "reads.bam", reads, {"chrM": 100, "chr1": 9000}))
    assert evidence.libraries[0].tally == {
        "reads used": 1,
        "reads rejected: contig not in the genome": 1,
        "reads rejected: beyond the end of the contig": 2,
    }
    assert dense_depth(observe(evidence))[0].sum() == 50


def test_an_overhang_that_could_match_by_chance_is_no_junction(genome, tmp_path):
    evidence = reduce_files(genome, write_reads(tmp_path / "reads.bam", [(0, 197, "3M100N50M", 0)]))
    assert not junction_reads(observe(evidence))


def test_other_contig_names_are_refused_with_both_spellings(genome, tmp_path):
    with pytest.raises(InputError, match=r"reads\.bam.*'1'.*'chr1'"):
        reduce_files(genome, write_reads(tmp_path / "reads.bam", [(0, 10, "50M", 0)], {"1": 5000}))


def test_reads_of_another_assembly_are_refused(genome, tmp_path):
    shifted = [(contig, position + 7, *rest) for contig, position, *rest in spliced_reads(SENSE)]
    with pytest.raises(InputError, match="another assembly"):
        reduce_files(genome, write_reads(tmp_path / "reads.bam", shifted))


def test_unaligned_reads_are_refused(genome, tmp_path):
    with pytest.raises(InputError, match="not aligned"):
        reduce_files(genome, write_reads(tmp_path / "reads.bam", [], {}))


@pytest.mark.parametrize("damage", [lambda data: data[:-5000], lambda data: data[:9000] + b"oops" + data[9004:]])
def test_a_truncated_or_corrupted_file_is_refused(genome, sorted_bam, tmp_path, damage):
    (tmp_path / "reads.bam").write_bytes(damage(sorted_bam.read_bytes()))
    with pytest.raises(InputError, match=r"reads\.bam.*(truncated|damaged)"):
        reduce_files(genome, tmp_path / "reads.bam")


@settings(max_examples=80)
@given(data=st.data())
def test_damaged_records_give_a_result_or_a_refusal(genome, tmp_path_factory, data):
    path = write_reads(tmp_path_factory.mktemp("fuzz") / "reads.bam", random_reads(12))
    content = data.draw(damaged(gzip.decompress(path.read_bytes())))
    with pysam.BGZFile(str(path), "wb") as file:
        file.write(content)
    with suppress(InputError):
        assert dense_depth(observe(reduce_files(genome, path)))[0].min() >= 0


def test_memory_does_not_follow_the_number_of_reads(genome, sorted_bam, tmp_path, monkeypatch):
    for name, value in {"_CHUNK_BYTES": 1 << 16, "_RUN_EDGES": 2000, "_MAX_RECORD_BYTES": 1 << 16}.items():
        monkeypatch.setattr(bam, name, value)
    monkeypatch.setattr(store, "_HELD", 5000)
    peaks = []
    for copies in (1, 3, 30):  # the first loads the kernel
        path = tmp_path / f"{copies}.bam"
        pysam.cat("-o", str(path), *[str(sorted_bam)] * copies, catch_stdout=False)
        tracemalloc.start()
        reduce_files(genome, path)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.2 * peaks[1]
