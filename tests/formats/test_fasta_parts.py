"""A FASTA file converted in parts is the same genome as when it is converted whole."""

import gzip
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cgp_mpi.core.dna import decode
from cgp_mpi.core.errors import InputError
from cgp_mpi.formats import parts
from cgp_mpi.formats.fasta_parts import index_part, join_parts, split_fasta
from tests.formats.compression import bgzip


def convert(folder, data, part_bytes):
    (fasta := folder / "genome.fa").write_bytes(data)
    stores = []
    with patch.multiple(parts, PART_BYTES=part_bytes, CHUNK_BYTES=5):
        for number, part in enumerate(split_fasta(fasta)):
            (folder / str(number)).mkdir()
            stores.append(index_part(fasta, part, folder / str(number)))
    genome = join_parts(fasta, stores, folder)
    lengths = enumerate(genome.lengths)
    return [(genome.names[contig], decode(genome.fetch(contig, 0, length))) for contig, length in lengths]


@settings(max_examples=40)
@given(
    st.lists(st.text("ACGTacgtN", max_size=40), min_size=1, max_size=6).filter(any),
    st.integers(3, 60),
    st.sampled_from(["\n", "\r\n"]),
    st.booleans(),
)
def test_any_split_gives_the_same_contigs(tmp_path_factory, sequences, part_bytes, newline, zipped):
    text = "".join(f">c{i} a>b{newline}{each[:9]}{newline}{each[9:]}{newline}" for i, each in enumerate(sequences))
    masks = any(base in "".join(sequences) for base in "ACGT")
    expected = [(f"c{i}", each if masks else each.upper()) for i, each in enumerate(sequences) if each]
    data = bgzip(text.encode(), 20) if zipped else text.encode()
    assert convert(tmp_path_factory.mktemp("parts"), data, part_bytes) == expected


def test_a_gzip_file_is_converted_whole(tmp_path):
    assert convert(tmp_path, gzip.compress(b">a\nACGT\n>b\nGG\n"), 4) == [("a", "ACGT"), ("b", "GG")]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b">a\nACGT\n>b\nGG\n>a\nTT\n", "line 5: a second contig"),
        (b">a\nACGT\n>b\nGG\nGQ\n", "line 5: 'Q'"),
        (b"", "no sequence"),
    ],
)
def test_a_fault_is_reported_with_its_line_in_the_whole_file(tmp_path, data, message):
    with pytest.raises(InputError, match=message):
        convert(tmp_path, data, 6)
