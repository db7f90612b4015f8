"""Model files round-trip, and damaged ones are refused."""

import pickle

import h5py
import numpy as np
import pytest

from cgp_mpi.core.errors import InputError
from cgp_mpi.model.files import FORMAT_VERSION, SHIPPED, SHIPPED_FOLDER, load_model, save_model


@pytest.fixture
def saved(tmp_path):
    save_model(load_model("fly"), tmp_path / "model.h5")
    return tmp_path / "model.h5"


@pytest.mark.parametrize("name", SHIPPED)
def test_shipped_models_are_small_and_say_what_they_were_trained_on(name):
    assert (SHIPPED_FOLDER / f"{name}.h5").stat().st_size < 3_000_000
    assert load_model(name).provenance


@pytest.mark.parametrize("refined", [True, False])
def test_a_model_survives_saving_and_pickling(tmp_path, refined):
    model = load_model("fly")._replace(utr={"table": np.arange(5.0)}, provenance={"note": "ü <b>"})
    model = model if refined else model._replace(genes=model.genes._replace(refinement=None), utr={})
    save_model(model, tmp_path / "a model")
    np.testing.assert_equal(load_model(tmp_path / "a model"), model)
    np.testing.assert_equal(pickle.loads(pickle.dumps(model)), model)


def test_an_unknown_name_gets_the_nearest_one():
    with pytest.raises(InputError, match=r"\W did you mean 'human'"):
        load_model("humna")


@pytest.mark.parametrize("content", [b"", b">chr1\nACGT\n", pickle.dumps([1])])
def test_other_files_are_refused(tmp_path, content):
    (tmp_path / "model.h5").write_bytes(content)
    with pytest.raises(InputError, match="not a model file"):
        load_model(tmp_path / "model.h5")


def test_other_hdf5_files_and_newer_versions_are_refused(saved):
    for key, value, message in [("format_version", FORMAT_VERSION + 1, "newer"), ("format", "results", "not a model")]:
        with h5py.File(saved, "r+") as file:
            file.attrs[key] = value
        with pytest.raises(InputError, match=message):
            load_model(saved)


def test_a_truncated_file_is_refused(saved):
    saved.write_bytes(saved.read_bytes()[:-1000])
    with pytest.raises(InputError, match="damaged"):
        load_model(saved)


def test_damaged_bytes_are_refused_or_harmless(saved):
    random, original, model = np.random.default_rng(0), saved.read_bytes(), load_model(saved)
    for place in [*random.integers(0, 3000, 25), *random.integers(0, len(original), 25)]:
        saved.write_bytes(original[:place] + bytes([original[place] ^ 0x10]) + original[place + 1 :])
        try:
            np.testing.assert_equal(load_model(saved)._replace(provenance={}), model._replace(provenance={}))
        except InputError as error:
            assert str(saved) in str(error)


@pytest.mark.parametrize(
    ("part", "field", "change"),
    [
        ("content", "table", lambda table: table[:, :100]),
        ("content", "gc_window", lambda _: 0),
        ("motifs", "table_start", lambda starts: starts + 10**6),
        ("motifs", "word_length", lambda lengths: lengths + 30),
        ("motifs", "content_trim", lambda trims: trims - 100),
        ("exons", "terms", lambda terms: terms * np.nan),
        ("introns", "length", lambda lengths: lengths[:0]),
    ],
)
def test_arrays_that_do_not_fit_together_are_refused(tmp_path, part, field, change):
    model = load_model("fly")
    arrays = getattr(model.genes, part)
    genes = model.genes._replace(**{part: arrays._replace(**{field: change(getattr(arrays, field))})})
    save_model(model._replace(genes=genes), tmp_path / "model.h5")
    with pytest.raises(InputError, match="damaged"):
        load_model(tmp_path / "model.h5")
