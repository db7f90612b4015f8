import gzip
import pickle
import random
import re
import textwrap
import tracemalloc
from contextlib import suppress
from unittest.mock import patch

import pysam
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cgp_mpi.core.dna import decode
from cgp_mpi.core.errors import InputError
from cgp_mpi.formats import fasta
from cgp_mpi.formats.fasta import index_genome, survey_genome
from tests.formats.mutation import damaged

CLEAN = ">NC_1.11\nACGTacgtNN\nGGCC\n>S1.NODE_7_cov_9.52\nTTTT\n"
CONTIGS = {"NC_1.11": "ACGTacgtNNGGCC", "S1.NODE_7_cov_9.52": "TTTT"}


def index(folder, content):
    (folder / "g.fa").write_bytes(content.encode() if isinstance(content, str) else content)
    return index_genome(folder / "g.fa", folder / "work")


def contigs_of(genome):
    return {name: decode(genome.fetch(i, 0, genome.lengths[i])) for i, name in enumerate(genome.names)}


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        gzip.compress(CLEAN.encode()),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "\n\n" + CLEAN.replace("\n", " \n\n").rstrip(),
        CLEAN.replace("1.11", "1.11 Homo sapiens 5'->3' Müller"),
        CLEAN.replace("NN", "Ry").replace("TTTT", "UUUU"),
        CLEAN.replace("NN", "-X"),
        CLEAN.replace("GGCC\n", "GGCC"),
        ">empty\n" + CLEAN + ">last",
    ],
    ids=["clean", "gzip", "windows", "spacing", "description", "iupac", "gaps", "joined by cat", "empty contigs"],
)
def test_forms_of_one_genome_agree(tmp_path, content):
    assert contigs_of(index(tmp_path, content)) == CONTIGS


def test_bgzip_of_many_blocks_is_read_whole(tmp_path):
    with pysam.BGZFile(str(tmp_path / "g.fa.gz"), "wb") as file:
        file.write(b">a\n" + b"ACGT" * 100_000)
    assert contigs_of(index_genome(tmp_path / "g.fa.gz", tmp_path)) == {"a": "ACGT" * 100_000}


@given(
    st.dictionaries(st.text("ab.1_|>", min_size=1), st.text("ACGTacgtNRn", min_size=1), min_size=1),
    st.integers(1, 20),
    st.integers(1, 40),
)
def test_line_and_chunk_lengths_do_not_matter(tmp_path_factory, contigs, width, chunk_length):
    contigs |= {"upper": "A"}  # a genome that is all lower case counts as unmasked
    text = "".join(f">{name} x\n{textwrap.fill(bases, width)}\n" for name, bases in contigs.items())
    with patch.object(fasta, "CHUNK_LENGTH", chunk_length):
        genome = index(tmp_path_factory.mktemp("fasta"), text)
    assert list(contigs_of(genome).items()) == [(name, re.sub("[Rn]", "N", bases)) for name, bases in contigs.items()]


def test_intervals_are_fetched_through_a_small_pickle(tmp_path):
    pickled = pickle.dumps(index(tmp_path, "".join(f">c{i}\n{'ACGTT' * 60}\n" for i in range(50_000))))
    genome = pickle.loads(pickled)
    assert len(pickled) < 500
    assert (genome.number_of("c49999"), genome.number_of("c50000")) == (49_999, None)
    assert decode(genome.fetch_spans(49_999, [(1, 3), (7, 7), (298, 300)])) == "CGTT"
    with pytest.raises(IndexError):
        genome.fetch(0, 299, 301)


def test_memory_does_not_follow_an_unwrapped_chromosome(tmp_path):
    (tmp_path / "g.fa").write_bytes(b">a\n" + b"ACGT" * 10_000_000)
    tracemalloc.start()
    genome = index_genome(tmp_path / "g.fa", tmp_path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert genome.lengths.tolist() == [40_000_000]
    assert peak < 5_000_000


def test_nothing_is_written_beside_the_fasta(tmp_path):
    index(tmp_path, CLEAN)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["g.fa", "work"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "holds no sequence"),
        (">a\n>b\n", "holds no sequence"),
        (">a\nAC\n>b\nA\n>a x\nGT\n", "line 5: a second contig is named 'a'"),
        (">p\nMAST\nMKLV*\n", "line 3: 'L' in contig 'p' is not a base; this looks like protein"),
        (">a\n" + "ACGT\n" * 100_000 + "AC1\n", "line 100002: '1'"),
        (">a\nAC\n>\nGT\n", "line 3: the header has no name"),
        ("@read\nACGT\n+\nIIII\n", "is not FASTA"),
        (">a " + "ACGT" * 500_000, "header does not end"),
        (gzip.compress(CLEAN.encode())[:-9], "truncated"),
    ],
    ids=range(9),
)
def test_bad_files_are_refused_and_leave_no_store(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        index(tmp_path, content)
    assert not list((tmp_path / "work").glob("*"))


def test_an_overlong_contig_is_refused(tmp_path):
    with patch.object(fasta, "MAX_CONTIG_LENGTH", 13), pytest.raises(InputError, match="split it"):
        index(tmp_path, CLEAN)


def test_a_survey_of_a_small_file_is_exact(tmp_path):
    (tmp_path / "g.fa").write_text(CLEAN)
    assert survey_genome(tmp_path / "g.fa") == ({"NC_1.11": 14, "S1.NODE_7_cov_9.52": 4}, True, 18, 4 / 18, 2 / 18)


@pytest.mark.parametrize("compress", [bytes, lambda data: gzip.compress(data, 1)])
def test_a_survey_estimates_a_large_file_from_its_start(tmp_path, compress):
    bases = random.Random(0).randbytes(16_000_000).translate(b"ACGT" * 64)
    (tmp_path / "g.fa").write_bytes(compress(b">a\n" + bases))
    survey = survey_genome(tmp_path / "g.fa", limit=8_000_000)
    assert not survey.complete
    assert survey.bases == pytest.approx(len(bases), rel=0.25)


@settings(max_examples=200)
@given(damaged(CLEAN.encode()) | damaged(gzip.compress(CLEAN.encode(), mtime=0)))
def test_any_damage_gives_a_genome_or_a_clear_error(tmp_path_factory, content):
    with suppress(InputError):
        assert all(contigs_of(index(tmp_path_factory.mktemp("fasta"), content)).values())
