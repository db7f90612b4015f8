from contextlib import suppress

import pytest
from hypothesis import given

from cgp_mpi.core.errors import InputError
from cgp_mpi.formats.bed import read_bed
from tests.formats.mutation import damaged

BED = b"track name=x\r\n# note\r\nc1\t30\t40\ta name\r\n\r\nc1 0 10\r\nc1\t5\t12\r\nc2\t7\t7\r\ntrack2\t1\t2"


def test_intervals_are_sorted_and_merged(tmp_path):
    (tmp_path / "a.bed").write_bytes(BED)
    (tmp_path / "b.bed").write_text("c1\t40\t50\n")
    assert read_bed(tmp_path / "a.bed", tmp_path / "b.bed") == {"c1": [(0, 12), (30, 50)], "track2": [(1, 2)]}


@pytest.mark.parametrize("line", ["c1\t5", "c1\t9\t5", "c1\t-1\t5", "c1\t1,000\t2,000", "c1,1,5", "c1\tx\tCDS\t1\t5"])
def test_a_bad_line_is_refused_by_number(tmp_path, line):
    (tmp_path / "a.bed").write_text(f"c1\t1\t2\n{line}\n")
    with pytest.raises(InputError, match=r"a\.bed, line 2"):
        read_bed(tmp_path / "a.bed")


@given(damaged(BED))
def test_any_damage_gives_intervals_or_a_clear_error(tmp_path_factory, content):
    path = tmp_path_factory.getbasetemp() / "damaged.bed"
    path.write_bytes(content)
    with suppress(InputError):
        assert all(0 <= start < end for spans in read_bed(path).values() for start, end in spans)
