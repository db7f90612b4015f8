"""Settings that every test shares."""

import os
import sys
from pathlib import Path

from hypothesis import settings

from cgp_mpi.cli.startup import THREAD_VARIABLES

os.environ.update(dict.fromkeys(THREAD_VARIABLES, "1"))
# This environment's cgp-mpi and mpiexec come before any others, whether or not it was activated.
os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"

settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
settings.load_profile("repeatable")
