"""MAF files as aligners write them and users save them."""

import gzip
import logging
import os
import random
import subprocess
import sys
from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cgp_mpi.core.dna import decode
from cgp_mpi.core.errors import InputError
from cgp_mpi.formats import maf_text, parts
from cgp_mpi.formats.maf import index_alignment, survey_alignment
from cgp_mpi.synteny import indexing
from tests.alignments import block, random_bases, row, store, tangled_alignment
from tests.formats.compression import bgzip
from tests.formats.mutation import damaged
from tests.simulate import simulate_clade

SEQUENCES = {"one": {"c": "ACGTTGCAAGGCTA", "d": "GGGATC"}, "two": {"c": "TTACGATGCAAGGC"}}
MAF = """\
##maf version=1

a score=1
s one.c 0 6 + 14 ACG-TTG
s two.c 2 6 + 14 ACGAT-G

a score=2
s one.c 6 4 + 14 CAAG
s two.c 8 4 + 14 CAAG
s one.d 0 4 - 6 GATC

"""


def rows_of(stored):
    (region,) = stored.regions()
    return [decode(bases) for bases in region.alignment.bases]


def test_rows_come_back_as_written(tmp_path):
    assert rows_of(store(tmp_path, SEQUENCES, MAF)) == ["ACG-TTGCAAG", "ACGAT-GCAAG"]


FORMS = {
    "tabs": MAF.replace(" ", "\t"),
    "padded": MAF.replace(" ", "   ").replace("\n", " \n"),
    "crlf": MAF.replace("\n", "\r\n"),
    "cr": MAF.replace("\n", "\r"),
    "bom": "\ufeff" + MAF,
    "joined files with a bom each": 2 * ("\ufeff" + MAF),
    "no header": MAF[MAF.index("a score") :],
    "bare a": MAF.replace("a score=1", "a").replace("\n\na score=2", "\na"),
    "no final newline": MAF.rstrip(),
    "track line": "track name=x\n" + MAF,
    "repeated header": MAF.replace("a score=2", "##maf version=1\n# hal (one,two);\n\na"),
    "i e q": MAF.replace("AT-G\n", "AT-G\nq two.c 99999-9\ni two.c N 0 C 0\ne one.d 0 4 + 6 I\n"),
    "gzip": gzip.compress(MAF.encode()),
    "gzip members": gzip.compress(MAF[:50].encode()) + gzip.compress(MAF[50:].encode()),
    "lower case and N": MAF.replace("ACG-TTG", "acN-TRg"),
    "size 0": MAF.replace("AT-G\n", "AT-G\ns one.d 3 0 + 6 -------\n"),
    "single row": MAF + "a\ns one.c 10 4 + 14 GCTA\n",
    "empty block": MAF + "a score=3\n\n",
    "ancestor": MAF.replace("ACG-TTG", "AC--G-TTG").replace("ACGAT-G", "AC--GAT-G\ns Anc0.r1 0 9 + 9 AAAAAAAAA"),
    "bare genome name": MAF.replace("two.c", "two"),
    "every block twice": MAF + MAF,
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_regions(tmp_path, form):
    assert store(tmp_path / "a", SEQUENCES, FORMS[form]).content() == store(tmp_path / "b", SEQUENCES, MAF).content()


def test_an_unknown_base_in_the_genome_matches_anything(tmp_path):
    sequences = SEQUENCES | {"two": {"c": "TTNcgaTGCAAGGC"}}
    assert rows_of(store(tmp_path, sequences, MAF))[1] == "NCGAT-GCAAG"


def test_blocks_of_one_column_read_on(tmp_path):
    text = "".join(block(SEQUENCES, ("one", "c", at, 1), ("two", "c", 13 - at, 1, "-")) for at in range(14))
    assert rows_of(store(tmp_path, SEQUENCES, text)) == [SEQUENCES["one"]["c"], "GCCTTGCATCGTAA"]


@pytest.mark.parametrize(
    "contigs",
    [
        {"gal-Gal4": "chr1", "L.sativa": "chr1", "L.serriola": "S1.NODE_7_cov_9.52"},
        {"Sc": "chr1", "Sc.2": "chr1", "Sc2": "chr1"},
        {"Sc": "2.chr1", "Sc.2": "chr2"},
        {"1": "1", "1.1": "2", "né": "a|b"},
    ],
)
def test_names_are_matched_whole(tmp_path, contigs):
    generator = np.random.default_rng(0)
    sequences = {name: {contig: random_bases(generator, 30)} for name, contig in contigs.items()}
    text = block(sequences, *((name, contig, 0, 30) for name, contig in contigs.items()))
    assert rows_of(store(tmp_path, sequences, text)) == [sequences[name][contig] for name, contig in contigs.items()]


def test_fasta_headers_may_repeat_the_genome_name(tmp_path):
    sequences = SEQUENCES | {"two": {"two.c": SEQUENCES["two"]["c"]}}
    assert rows_of(store(tmp_path, sequences, MAF))[1] == "ACGAT-GCAAG"


def test_other_genomes_are_ignored_with_one_log_line(tmp_path, caplog):
    caplog.set_level(logging.INFO, "cgp_mpi.formats")
    text = MAF.replace("GATC\n", "GATC\ns Anc0.r1 0 4 + 4 AAAA\ns Anc0.r2 0 4 + 4 AAAA\ns two.2.c 0 4 + 4 AAAA\n")
    assert rows_of(store(tmp_path, SEQUENCES, text)) == ["ACG-TTGCAAG", "ACGAT-GCAAG"]
    (message,) = [record.getMessage() for record in caplog.records if record.name == "cgp_mpi.formats.maf"]
    assert "'Anc0.r1', 'two.2.c'" in message


def test_a_genome_without_rows_is_refused_with_the_names_that_occur(tmp_path):
    with pytest.raises(InputError, match=r"no row of genome 'two'.*'L.sativa.c', 'one.\*'"):
        store(tmp_path, SEQUENCES, MAF.replace("two.c", "L.sativa.c"))


def test_a_stray_wrong_size_drops_its_row(tmp_path, caplog):
    assert rows_of(store(tmp_path, SEQUENCES, MAF.replace("two.c 8 4", "two.c 8 5")))[1] == "ACGAT-GNNNN"
    assert "1 of 5 rows" in caplog.text


REFUSALS = {
    "other bases": (MAF.replace("ACGAT-G", "ACGTT-G"), r"line 5: row 'two.c' differs from the FASTA in 1 of 6"),
    "other bases on minus": (MAF.replace("GATC", "CTAG"), r"line 10: row 'one.d' differs"),
    "other length": (MAF.replace("+ 14 ACGAT", "+ 15 ACGAT"), r"line 5: row 'two.c' .* 15 bases, but the FASTA has 14"),
    "other contig": (MAF.replace("one.d", "one.e"), r"line 10: .* contig 'e', but genome one has only 'c', 'd'"),
    "no contig": (MAF.replace("one.d", "one"), r"line 10: .*name rows GENOME.CONTIG"),
    "past the end": (MAF.replace("two.c 8", "two.c 11"), r"line 9: row 'two.c' runs past"),
    "cut in the bases": (MAF[: MAF.index("GATC") + 2], r"line 10: 's one.d .*truncated"),
    "cut in a first row": (MAF[: MAF.index("CAAG") + 2], r"line 8: 's one.c .*truncated"),
    "cut in the fields": (MAF[: MAF.index("6 GATC")], r"line 10: .*truncated"),
    "cut in an a line": (MAF[: MAF.index("=2")], r"line 7: .*truncated"),
    "cut gzip": (gzip.compress(MAF.encode())[:-20], r"truncated"),
    "ragged": (MAF.replace("ACGAT-G", "ACGAT-G-"), r"line 5: row 'two.c' has 8 columns, but the row above has 7"),
    "crlf line number": (MAF.replace("one.d", "one.e").replace("\n", "\r\n"), r"line 10: "),
    "negative start": (MAF.replace("two.c 8", "two.c -8"), r"line 9: .* is not a MAF line"),
    "no a line": (MAF.replace("a score=1\n", ""), r"line 3: row 'one.c' is in no block"),
    "many wrong sizes": (MAF.replace(" 6 +", " 5 +").replace(" 4 +", " 3 +"), r"line 4: the size field .* 4 of 5 rows"),
    "empty": ("", r"holds no alignment rows"),
    "fasta": (">c\nACGT\n", r"line 1: '>c' is not a MAF line"),
    "hal": (b"\x89HDF\r\n\x1a\n\0\0", r"line 1: .* is not a MAF line"),
}


@pytest.mark.parametrize("fault", REFUSALS)
def test_a_refusal_names_the_file_and_line(tmp_path, fault):
    text, message = REFUSALS[fault]
    with pytest.raises(InputError, match=r"0\.maf.*" + message):
        store(tmp_path, SEQUENCES, text)


def test_a_missing_file_is_refused(tmp_path):
    with pytest.raises(InputError, match="cannot be read"):
        store(tmp_path, SEQUENCES, tmp_path / "absent.maf")


@settings(max_examples=10)
@given(st.integers(0, 10**6), st.integers(50, 9000), st.integers(7, 3000))
def test_block_order_files_and_byte_ranges_change_nothing(tmp_path_factory, seed, range_size, read_size):
    sequences, blocks = tangled_alignment(seed)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(indexing, "SHARD_RUNS", 1500)
        expected = store(tmp_path_factory.mktemp("maf"), sequences, "".join(blocks)).content()
        random.Random(seed).shuffle(blocks)
        patch.setattr(parts, "PART_BYTES", range_size)
        patch.setattr(maf_text, "READ_SIZE", read_size)
        zipped = gzip.compress("".join(blocks[15:20]).encode()), bgzip("".join(blocks[20:]).encode(), 700)
        files = "".join(blocks[:15]), "", *zipped
        assert store(tmp_path_factory.mktemp("maf"), sequences, *files).content() == expected


@pytest.mark.parametrize("text", [MAF, FORMS["crlf"], FORMS["no header"], FORMS["bare a"].rstrip()])
@pytest.mark.parametrize("read_size", [1, 2, 30, 1000])
def test_parts_share_out_every_row_once(tmp_path, monkeypatch, text, read_size):
    path = tmp_path / "a.maf"
    path.write_bytes(text.encode())
    monkeypatch.setattr(maf_text, "READ_SIZE", read_size)
    for part_bytes in range(1, len(text) + 1, 3):
        monkeypatch.setattr(parts, "PART_BYTES", part_bytes)
        starts = []
        for part in parts.split_file(path):
            with maf_text.open_maf(path, part) as stream:
                starts += [at for rows in maf_text.read_rows(stream) for at in rows.lines["start"]]
        assert starts == [0, 2, 6, 8, 0]


@pytest.mark.parametrize("pack", [bytes, partial(bgzip, block_bytes=50)], ids=["plain", "bgzip"])
def test_a_fault_in_a_later_part_is_reported_with_its_line_in_the_file(tmp_path, monkeypatch, pack):
    monkeypatch.setattr(parts, "PART_BYTES", 300)
    text = MAF * 9
    with pytest.raises(InputError, match=f"line {text.count(chr(10)) + 1}: 'junk' is not a MAF line"):
        store(tmp_path, SEQUENCES, pack(f"{text}junk\n{MAF}".encode()))


def test_tasks_may_run_in_any_order_and_leave_only_the_index(tmp_path, monkeypatch):
    monkeypatch.setattr(parts, "PART_BYTES", 2000)
    sequences, blocks = tangled_alignment(1)
    stored = store(tmp_path, sequences, "".join(blocks))

    def backwards(function, tasks, label="", costs=None):
        return [function(task) for task in list(tasks)[::-1]][::-1]

    index_alignment([tmp_path / "0.maf"], stored.names, stored.genomes, tmp_path / "again", backwards)
    first, second = (
        {path.name: path.read_bytes() for path in (tmp_path / name).iterdir()} for name in ("index", "again")
    )
    assert first == second
    assert sorted(first) == ["genome0.spans", "genome1.spans", "genome2.spans", "shard0.blocks"]


def test_overlapping_chunks_give_the_clean_alignment(tmp_path):
    clade = simulate_clade(tmp_path, genes=6, inversions=1, duplications=1)
    blocks = [part.splitlines(keepends=True) for part in clade.alignment.read_text().split("a score=0\n")[1:]]
    chunks = []
    for first in range(0, len(blocks), 20):  # as in a HAL export, the order of the rows varies
        rows = [
            [part[0], *random.Random(first).sample(part[1:-1], len(part) - 2)] for part in blocks[first : first + 40]
        ]
        chunks.append("".join("a\n" + "".join(part) for part in rows))
    clean = store(tmp_path / "clean", clade.sequences, clade.alignment)
    assert store(tmp_path / "chunks", clade.sequences, *chunks).content() == clean.content()


def test_a_long_block_that_two_chunks_cut_short_is_not_repeated(tmp_path):
    bases = random_bases(np.random.default_rng(0), 9000)
    sequences = {"one": {"c": bases}, "two": {"c": bases}}
    chunks = [block(sequences, ("one", "c", start, 6000), ("two", "c", start, 6000)) for start in (0, 3000)]
    assert rows_of(store(tmp_path, sequences, *chunks)) == [bases, bases]


def test_an_alignment_of_single_rows_aligns_nothing(tmp_path):
    text = "a\n" + row(SEQUENCES, "one", "c", 0, 5) + "a\n" + row(SEQUENCES, "two", "c", 0, 5)
    stored = store(tmp_path, SEQUENCES, text)
    assert stored.index.aligned_bases.tolist() == [0, 0]
    assert [region.alignment for region in stored.regions()] == [None]


@pytest.mark.parametrize("compress", [bytes, partial(gzip.compress, compresslevel=1)])
def test_a_survey_counts_a_small_file_and_estimates_a_large_one(tmp_path, monkeypatch, compress):
    path = tmp_path / "a.maf"
    path.write_bytes(compress(MAF.encode()))
    assert survey_alignment(path, ["one"]) == ({0: {"c": 14, "d": 6}}, {"two.c"}, True, 11, 14, len(MAF))

    monkeypatch.setattr(maf_text, "READ_SIZE", 1 << 16)
    bases = random_bases(np.random.default_rng(0), 4_000_000)
    text = "".join(f"a\ns one.c {at} 1000 + 4000000 {bases[at : at + 1000]}\n" for at in range(0, len(bases), 1000))
    path.write_bytes(compress(text.encode()))
    survey = survey_alignment(path, ["one"], limit=2_000_000)
    assert not survey.complete
    assert 0.5 < survey.columns / len(bases) < 1.1  # decompression reads ahead, which matters with so low a limit


@settings(max_examples=200)
@given(damaged(FORMS["i e q"].encode()))
def test_damaged_text_is_read_or_refused(tmp_path_factory, content):
    try:
        stored = store(tmp_path_factory.mktemp("maf"), SEQUENCES, content)
    except InputError as error:
        assert "0.maf" in str(error)
    else:
        stored.regions()


@pytest.mark.skipif("NUMBA_BOUNDSCHECK" in os.environ, reason="this run checks bounds already")
def test_kernels_stay_in_bounds(tmp_path):
    environment = os.environ | {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": str(tmp_path)}
    command = [sys.executable, "-m", "pytest", "-qx", __file__, "-k", "damaged or change_nothing or refusal"]
    result = subprocess.run(
        [*command, "--basetemp", tmp_path / "tests"], env=environment, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stdout
