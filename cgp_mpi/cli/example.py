"""`cgp-mpi example`: write a small real clade and its commented config."""

import argparse
import os
import shlex
from pathlib import Path

from cgp_mpi.core.errors import InputError
from cgp_mpi.core.files import replacing

SOURCE = Path(__file__).parents[1] / "example"
PATTERNS = ("config.yaml", "CREDITS.txt", "tree.nwk", "alignment.maf.gz", "genomes/*.fa.gz")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", type=Path, help="where to write; it is created if need be")
    parser.add_argument("--force", action="store_true", help="replace files there that differ from the example's")


def run(args: argparse.Namespace) -> int:
    sources = [source for pattern in PATTERNS for source in sorted(SOURCE.glob(pattern))]
    contents = {args.folder / source.relative_to(SOURCE): source.read_bytes() for source in sources}
    pending = [path for path, content in contents.items() if not (path.is_file() and path.read_bytes() == content)]
    for path in pending:
        if os.path.lexists(path) and not args.force:
            raise InputError(f"{path}: exists and differs from the example's; choose another folder, or add --force")
    try:
        (args.folder / "genomes").mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{args.folder}: cannot hold the example ({error.strerror}); choose another folder") from None
    for path in pending:
        with replacing(path) as temporary:
            temporary.write_bytes(contents[path])

    def argument(name: str) -> str:
        path = str(args.folder / name)
        return shlex.quote(f"./{path}" if path.startswith("-") else path)

    print(f"Wrote eight pieces of vertebrate genomes, their alignment and a config to {args.folder}. Next:\n")
    print(f"  cgp-mpi {argument('config.yaml')}    # on two ranks: put `mpirun -n 2` first")
    print(f"  h5-to-gff {argument('results.h5')} -o {argument('gff')}")
    print(f"  cgp-mpi report {argument('results.h5')} -o {argument('report.html')}")
    return 0
