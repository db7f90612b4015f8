"""Advisor sets as YAML files."""

from collections.abc import Sequence
from pathlib import Path

import yaml

from cgp_mpi.advising.space import FLAG, INTEGER, Parameter, Space, Vector, make_vector
from cgp_mpi.config.document import Entry, read_document
from cgp_mpi.core.files import replacing

SHIPPED_FOLDER = Path(__file__).parents[1] / "advising" / "shipped"


def read_advisor_set(path: Path, space: Space) -> list[Vector]:
    document, parameters = read_document(path), {parameter.name: parameter for parameter in space}
    entries = document.known_mapping(["vectors"], "key")
    if "vectors" not in entries:
        raise document.error("`vectors` is missing; list them as `- {parameter: value, ...}` lines")
    vectors = [item.known_mapping(parameters, "parameter") for item in entries["vectors"].items()]
    return [
        make_vector(space, {name: _value(parameters[name], entry) for name, entry in vector.items()})
        for vector in vectors
    ]


def write_advisor_set(vectors: Sequence[Vector], path: Path, comment: str) -> None:
    heading = "".join(f"# {line}\n" for line in comment.splitlines())
    data = {"vectors": [dict(vector) for vector in vectors]}
    with replacing(path) as temporary:
        temporary.write_text(heading + yaml.safe_dump(data, default_flow_style=None, width=120), "utf-8")


def _value(parameter: Parameter, entry: Entry) -> float:
    if parameter.kind == FLAG:
        return entry.truth()
    return (entry.whole_number if parameter.kind == INTEGER else entry.number)(parameter.low, parameter.high)
