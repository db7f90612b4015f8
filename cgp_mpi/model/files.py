"""Model files: HDF5 with one group or dataset for each field of `Model`, and no pickles."""

import hashlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, get_args, get_origin, get_type_hints

import h5py
import numpy as np

from cgp_mpi.core.errors import InputError
from cgp_mpi.core.files import replacing
from cgp_mpi.formats.names import suggestion
from cgp_mpi.model.augustus.convert import import_species
from cgp_mpi.model.parameters import Model
from cgp_mpi.model.validation import check_model

FORMAT = "cgp-mpi model"
FORMAT_VERSION = 1
SHIPPED = ("human", "fly", "zymoseptoria")
SHIPPED_FOLDER = Path(__file__).with_name("shipped")
COMPRESSED_FROM = 1000  # values in an array
LARGEST_ARRAY = 100_000_000  # bytes


def load_model(name_or_path: str | Path) -> Model:
    """A shipped model by name, or by Path a model file or an AUGUSTUS species folder."""
    if isinstance(name_or_path, Path) and name_or_path.is_dir():
        return import_species(name_or_path, load_model(SHIPPED[0]))
    if isinstance(name_or_path, Path):
        return _read_model(name_or_path)
    if name_or_path not in SHIPPED:
        raise InputError(
            f"model {name_or_path!r} is no file, folder or shipped model; {suggestion(name_or_path, SHIPPED)}"
        )
    return _read_model(SHIPPED_FOLDER / f"{name_or_path}.h5")


def save_model(model: Model, path: Path) -> None:
    arrays = dict(_flatten(model._replace(provenance={}), ""))
    with replacing(path) as temporary, h5py.File(temporary, "w") as file:
        file.attrs.update(format=FORMAT, format_version=FORMAT_VERSION, checksum=_checksum(arrays))
        file["provenance"] = json.dumps(model.provenance)
        for name, array in arrays.items():
            options = {"compression": "gzip", "shuffle": True} if array.size >= COMPRESSED_FROM else {}
            file.create_dataset(name, data=array, track_times=False, **options)


def _read_model(path: Path) -> Model:
    try:
        with h5py.File(path, "r") as file:
            if file.attrs.get("format") != FORMAT:
                raise InputError(f"{path}: this is not a model file; `cgp-mpi train` makes one")
            if file.attrs["format_version"] > FORMAT_VERSION:
                raise InputError(f"{path}: this model was written by a newer cgp-mpi; upgrade to use it")
            names: list[str] = []
            file.visititems(lambda name, item: names.append(name) if isinstance(item, h5py.Dataset) else None)
            if any(file[name].nbytes > LARGEST_ARRAY for name in names):
                raise ValueError("an array is too large")
            arrays = {name: np.asarray(file[name]) for name in names if name != "provenance"}
            if _checksum(arrays) != file.attrs["checksum"]:
                raise ValueError("its checksum is wrong")
            model = _assemble(Model, arrays, "")._replace(provenance=json.loads(file["provenance"][()]))
        check_model(model)
    except (OSError, KeyError, ValueError, TypeError, RuntimeError) as error:
        raise InputError(f"{path}: this is not a model file, or it is damaged ({error})") from error
    return model


def _flatten(value: Any, prefix: str) -> Iterator[tuple[str, np.ndarray]]:
    if isinstance(value, tuple | dict):
        fields = (
            value
            if isinstance(value, dict)
            else dict(zip(getattr(value, "_fields", range(len(value))), value, strict=True))
        )
        for name, each in fields.items():
            yield from _flatten(each, f"{prefix}{name}/")
    elif value is not None:
        yield prefix.removesuffix("/"), np.asarray(value)


def _assemble(kind: Any, arrays: dict[str, np.ndarray], prefix: str) -> Any:
    """The value of type `kind` that `_flatten` took apart."""
    if kind in (np.ndarray, int, float):
        array = arrays[prefix.removesuffix("/")]
        return array if kind is np.ndarray else kind(array)
    children = sorted({name.removeprefix(prefix).split("/")[0] for name in arrays if name.startswith(prefix)})
    if get_origin(kind) is dict:
        return {name: arrays[prefix + name] for name in children}
    if get_origin(kind) is tuple:
        return tuple(_assemble(get_args(kind)[0], arrays, f"{prefix}{number}/") for number in range(len(children)))
    if type(None) in get_args(kind):
        return _assemble(get_args(kind)[0], arrays, prefix) if children else None
    return kind(*(_assemble(hint, arrays, f"{prefix}{name}/") for name, hint in get_type_hints(kind).items()))


def _checksum(arrays: dict[str, np.ndarray]) -> str:
    digest = hashlib.sha256()
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.dtype.str} {array.shape}".encode() + array.tobytes())
    return digest.hexdigest()
