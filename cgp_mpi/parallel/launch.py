"""Joining the ranks that a launcher started, or running alone without touching MPI."""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

from cgp_mpi.core.errors import InputError
from cgp_mpi.parallel.pool import Pool, SerialPool
from cgp_mpi.parallel.status import exit_status

# Innermost launcher first, since mpirun inside a Slurm step inherits the step's variables.
# SLURM_NTASKS says nothing: every command of a batch script inherits it.
SIZE_VARIABLES = ("OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS")
RANK_VARIABLES = ("OMPI_COMM_WORLD_RANK", "PMI_RANK", "SLURM_PROCID")
UNSIZED_LAUNCHER_VARIABLES = ("PMIX_RANK", "PMI_RANK", "PMI_ID", "PALS_RANKID", "ALPS_APP_PE")


@contextmanager
def open_pool() -> Iterator[Pool]:
    """A pool of all ranks. Only rank 0 enters the `with` block; the others serve it and then exit."""
    launched = _first_number(SIZE_VARIABLES)
    if launched == 1 or (launched is None and not any(name in os.environ for name in UNSIZED_LAUNCHER_VARIABLES)):
        yield SerialPool()
        return
    _start_mpi(launched or 1)

    from mpi4py import MPI
    from mpi4py.run import set_abort_status

    from cgp_mpi.parallel.channel import Channel
    from cgp_mpi.parallel.dispatcher import MpiPool
    from cgp_mpi.parallel.worker import serve

    set_abort_status(1)  # a rank that exits in any way but the orderly one below takes the others with it
    channel = Channel(MPI.COMM_WORLD)
    if MPI.COMM_WORLD.rank:
        serve(channel)
        MPI.Finalize()
        raise SystemExit(0)
    pool = MpiPool(channel, MPI.COMM_WORLD.size)
    try:
        yield pool
    except BaseException as error:
        set_abort_status(exit_status(error))
        raise
    finally:
        if pool.dismiss_workers():
            MPI.Finalize()


def _start_mpi(launched: int) -> None:
    import mpi4py

    mpi4py.rc(initialize=False, finalize=True)
    try:
        from mpi4py import MPI
    except (ImportError, RuntimeError) as error:
        _refuse(
            f"{launched} ranks were started, but no MPI library could be loaded ({str(error).splitlines()[0]}). "
            "Load your site's MPI module, or install one with `pip install mpich`."
        )
    library = MPI.Get_library_version()
    name = " ".join(library.splitlines()[0].partition(",")[0].split())
    if "OMPI_COMM_WORLD_SIZE" in os.environ and library.startswith("MPICH") and "--with-pmix" not in library:
        _refuse(_mismatch(f"Open MPI's launcher cannot start the MPI library in use ({name})"))
    MPI.Init_thread(MPI.THREAD_FUNNELED)
    if MPI.COMM_WORLD.size == 1 < launched:
        MPI.Finalize()
        _refuse(_mismatch(f"the launcher started {launched} ranks, but to the MPI library ({name}) each is alone"))


def _mismatch(problem: str) -> str:
    bundled = shutil.which("mpiexec", path=os.path.join(sys.prefix, "bin"))
    return (
        f"{problem}. Use that library's own launcher{f' ({bundled})' if bundled else ''}, or set MPI4PY_LIBMPI to "
        "the libmpi.so that belongs to your launcher. With srun, add --mpi=pmi2 for MPICH or --mpi=pmix for Open MPI."
    )


def _refuse(message: str) -> NoReturn:
    """Only the first copy speaks. The others leave quietly, lest the launcher kill it before it has."""
    if _first_number(RANK_VARIABLES):
        raise SystemExit(0)
    raise InputError(message)


def _first_number(variables: tuple[str, ...]) -> int | None:
    return next((int(value) for name in variables if (value := os.environ.get(name, "")).isdecimal()), None)
