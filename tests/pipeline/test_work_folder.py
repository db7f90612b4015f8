"""Checkpoints, fingerprints and batches."""

import errno
import fcntl
import os

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cgp_mpi.cli.reporting import run_command
from cgp_mpi.core.errors import InputError
from cgp_mpi.core.files import replacing
from cgp_mpi.parallel.pool import SerialPool
from cgp_mpi.pipeline import fingerprints
from cgp_mpi.pipeline.batches import BATCH_BASES, BatchFinder, plan_batches
from cgp_mpi.pipeline.fingerprints import fingerprint
from cgp_mpi.pipeline.resuming import build_in_tasks
from cgp_mpi.pipeline.values import read_value, writing_values
from cgp_mpi.pipeline.work import build_store, open_work_folder, stage_folder


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    (path := tmp_path / "file").write_text("old")
    with pytest.raises(KeyError), replacing(path) as temporary:
        temporary.write_text("new")
        raise KeyError
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]


def test_each_value_is_read_alone_and_any_damage_is_noticed(tmp_path):
    with writing_values(path := tmp_path / "values") as write:
        first_end, _ = write("first"), write([2])
    assert (read_value(path, first_end), read_value(path)) == ("first", [2])
    whole = path.read_bytes()
    flipped = [whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :] for at in range(first_end)]
    for damaged in [*flipped, *(whole[:length] for length in range(first_end))]:
        path.write_bytes(damaged)
        with pytest.raises(InputError, match="damaged"):
            read_value(path, first_end)


def test_an_unfinished_store_is_built_anew_and_a_finished_one_is_not(tmp_path):
    def give_up(folder):
        (folder / "half").touch()
        raise KeyError

    with pytest.raises(KeyError):
        build_store(tmp_path / "store", give_up)
    assert build_store(tmp_path / "store", os.listdir) == []
    assert build_store(tmp_path / "store", give_up) == []


def test_a_store_that_is_built_in_tasks_repeats_only_those_that_did_not_finish(tmp_path):
    done, failing = [], {"d"}

    def work(task):
        if task in failing:
            raise OSError("no space left")
        done.append(task)
        return task.upper()

    def build(_, run):
        return run(work, ["a", "b"]) + run(work, ["c", "d", "e"], "", [1, 2, 3])

    with pytest.raises(OSError, match="no space"):
        build_in_tasks(tmp_path, build, SerialPool())
    failing.clear()
    assert build_in_tasks(tmp_path, build, SerialPool()) == list("ABCDE")
    assert done == list("abedc")


def test_a_stage_keeps_its_checkpoints_only_while_its_key_stays(tmp_path):
    (stage_folder(tmp_path, "regions", "a") / "shard").touch()
    assert os.listdir(stage_folder(tmp_path, "regions", "a")) == ["shard"]
    assert os.listdir(stage_folder(tmp_path, "regions", "b")) == []
    assert len(os.listdir(tmp_path)) == 1


def test_a_folder_of_the_users_is_never_taken_for_the_work_folder(tmp_path):
    (tmp_path / "results.h5.work").mkdir()
    (notes := tmp_path / "results.h5.work" / "notes.txt").touch()
    with pytest.raises(InputError, match="not a work folder"), open_work_folder(tmp_path / "results.h5"):
        pass
    assert notes.exists()


def test_a_file_system_without_locks_gets_a_warning(tmp_path, monkeypatch, caplog):
    def unsupported(*_):
        raise OSError(errno.ENOSYS, "Function not implemented")

    monkeypatch.setattr(fcntl, "flock", unsupported)
    with open_work_folder(tmp_path / "new folder" / "results.h5"):
        assert "no locks" in caplog.text


def test_a_full_disk_is_a_message_and_status_74(capsys):
    def fill_disk():
        raise OSError(errno.ENOSPC, "No space left on device")

    assert run_command("cgp-mpi", fill_disk) == 74
    assert "free some space" in capsys.readouterr().err


def test_a_small_file_is_known_by_its_contents_and_a_large_one_also_by_its_time(tmp_path, monkeypatch):
    (path := tmp_path / "genome.fa").write_text(">a\nACGT\n")

    def changes_when_touched(time):
        before = fingerprint(path)
        os.utime(path, (time, time))
        return fingerprint(path) != before

    assert not changes_when_touched(1)
    monkeypatch.setattr(fingerprints, "WHOLE_FILE_BYTES", 4)
    assert changes_when_touched(2)


@given(
    st.lists(st.lists(st.integers(1, 3 * BATCH_BASES // 2), min_size=1, max_size=9), min_size=1, max_size=3), st.data()
)
def test_every_row_goes_to_the_one_batch_that_has_its_contig(lengths, data):
    batches = plan_batches([np.array(each) for each in lengths])
    contigs = [(genome, contig) for genome, each in enumerate(lengths) for contig in range(len(each))]
    assert [(batch.genome, contig) for batch in batches for contig in batch.contigs] == contigs
    rows = {name: sorted(data.draw(st.lists(st.sampled_from(contigs), max_size=12))) for name in ("exons", "introns")}
    tables = {name: np.array(each, [("genome", np.int32), ("contig", np.int32)]) for name, each in rows.items()}
    found = dict(BatchFinder(batches).split(tables))
    for batch in batches:
        for name in rows:
            expected = [
                (genome, contig) for genome, contig in rows[name] if genome == batch.genome and contig in batch.contigs
            ]
            assert (found[batch.number][name].tolist() if batch.number in found else []) == expected
