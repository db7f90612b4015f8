"""Imports point one way, and the libraries for MPI and for files stay in the packages that own them."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

SOURCE = Path(__file__).parents[1] / "cgp_mpi"

# A package imports only from layers below its own.
METHOD_LAYERS = [
    {"core"},
    {"crf", "synteny", "evaluation", "advising"},
    {"solver", "evidence"},
    {"comparative", "liftover"},
    {"model"},
    {"prediction"},
    {"training"},
]
LAYERS = [
    *METHOD_LAYERS,
    {"formats", "parallel", "example"},
    {"model files", "config", "results"},
    {"pipeline"},
    {"cli"},
]
LAYER_OF = {package: number for number, layer in enumerate(LAYERS) for package in layer}

LIBRARY_USERS = {
    "mpi4py": {"parallel"},
    "h5py": {"model files", "results"},
    "yaml": {"config"},
    "pysam": {"formats", "results"},
    "pyBigWig": {"formats"},
    "xopen": {"formats"},
    "scipy": set(),  # only tests have it
}


def imports_of(path):
    nodes = list(ast.walk(ast.parse(path.read_text())))
    plain = {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
    return plain | {"." * node.level + (node.module or "") for node in nodes if isinstance(node, ast.ImportFrom)}


IMPORTS = {
    ".".join(path.relative_to(SOURCE.parent).with_suffix("").parts): imports_of(path)
    for path in SOURCE.glob("*/**/*.py")
}


def package_of(module):
    """What a model is belongs to the method; reading and writing one does not."""
    package = module.split(".")[1]
    return "model files" if package == "model" and module != "cgp_mpi.model.parameters" else package


def test_packages_import_only_from_lower_layers():
    upward = [
        f"{module} imports {other}"
        for module, imported in IMPORTS.items()
        for other in imported & IMPORTS.keys()
        if package_of(other) != package_of(module) and LAYER_OF[package_of(other)] >= LAYER_OF[package_of(module)]
    ]
    assert upward == []


def test_no_modules_import_each_other_in_a_cycle():
    TopologicalSorter(IMPORTS).prepare()


def test_no_import_is_relative_for_the_kernel_cache_would_miss_it():
    assert [module for module, imported in IMPORTS.items() if any(name.startswith(".") for name in imported)] == []


@pytest.mark.parametrize("library", LIBRARY_USERS)
def test_a_library_stays_in_its_packages(library):
    users = {module for module, imported in IMPORTS.items() if library in {name.split(".")[0] for name in imported}}
    assert set(map(package_of, users)) <= LIBRARY_USERS[library]
