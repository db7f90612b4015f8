import bz2
import errno
import gzip
import lzma

import pytest

from cgp_mpi.core.errors import InputError
from cgp_mpi.formats.text import open_text

TEXT = "".join(f"línea {number}\n" for number in range(5000))
COMPRESSORS = [gzip.compress, bz2.compress, lzma.compress]


def read(path):
    with open_text(path) as text:
        return text.read()


@pytest.mark.parametrize("compress", [bytes, *COMPRESSORS])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_every_way_of_saving_gives_the_same_text(tmp_path, compress, newline, encoding):
    (tmp_path / "a").write_bytes(compress(TEXT.replace("\n", newline).encode(encoding)))
    assert read(tmp_path / "a") == TEXT


@pytest.mark.parametrize("compress", COMPRESSORS)
@pytest.mark.parametrize("damage", [lambda data: data[:-20], lambda data: data[:12] + b"\xff" * 50 + data[62:]])
def test_damaged_compression_is_refused(tmp_path, compress, damage):
    (tmp_path / "a").write_bytes(damage(compress(TEXT.encode())))
    with pytest.raises(InputError, match="damaged or truncated"):
        read(tmp_path / "a")


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_other_encodings_are_refused_with_the_fix(tmp_path, encoding):
    (tmp_path / "a").write_text(TEXT, encoding)
    with pytest.raises(InputError, match="save it as UTF-8"):
        read(tmp_path / "a")


@pytest.mark.parametrize("name", ["missing", "missing.gz", "."])
def test_what_is_not_a_file_is_refused(tmp_path, name):
    with pytest.raises(InputError, match="cannot be read"):
        read(tmp_path / name)


def test_a_full_disk_is_not_blamed_on_the_input(tmp_path):
    (tmp_path / "a").write_text("a")
    with pytest.raises(OSError, match="full"), open_text(tmp_path / "a"):
        raise OSError(errno.ENOSPC, "full")
