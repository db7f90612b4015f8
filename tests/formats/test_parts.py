"""The parts of a file tile its text, and each starts with a record."""

import gzip
import random
from unittest.mock import patch

import pysam
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cgp_mpi.core.errors import InputError
from cgp_mpi.formats import parts
from tests.formats.compression import bgzip


def read_parts(path, part_bytes, chunk_bytes=parts.CHUNK_BYTES):
    texts = []
    with patch.multiple(parts, PART_BYTES=part_bytes, CHUNK_BYTES=chunk_bytes):
        for part in parts.split_file(path):
            with parts.open_part(path, part, b">") as stream:
                texts.append(stream.read())
    return texts


PACKINGS = {
    "plain": lambda data, _: data,
    "bgzip": bgzip,
    "gzip amid bgzip": lambda data, size: bgzip(data[:9], size) + gzip.compress(data[9:30]) + bgzip(data[30:], size),
}


@pytest.mark.parametrize("packing", PACKINGS)
@given(st.text("\n>x", max_size=80), st.integers(1, 150), st.integers(1, 9), st.integers(1, 12))
def test_parts_tile_the_text_at_records(tmp_path_factory, packing, text, part_bytes, chunk_bytes, block_bytes):
    path = tmp_path_factory.mktemp("parts") / "file"
    path.write_bytes(PACKINGS[packing](text.encode(), block_bytes))
    texts = read_parts(path, part_bytes, chunk_bytes)
    assert b"".join(texts) == text.encode()
    assert all(b"".join(texts[:at])[-1:] + each[:1] == b"\n>" for at, each in enumerate(texts) if at and each)


@pytest.fixture
def bgzipped(tmp_path):
    chance = random.Random(0)
    text = "".join(f">{number}\n{''.join(chance.choices('ACGT', k=999))}\n" for number in range(600)).encode()
    with pysam.BGZFile(str(path := tmp_path / "file.gz"), "wb") as file:
        file.write(text)
    return path, text


def test_a_file_from_htslib_is_shared_out(bgzipped):
    path, text = bgzipped
    texts = read_parts(path, 150_000)
    assert b"".join(texts) == text
    assert max(map(len, texts)) < len(text) / 2


@pytest.mark.parametrize("damage", [lambda data: data[:-5000], lambda data: data[:99_000] + data[99_001:]])
def test_damage_in_a_later_part_is_refused(bgzipped, damage):
    path, _ = bgzipped
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(InputError, match="damaged or truncated"):
        read_parts(path, 150_000)
