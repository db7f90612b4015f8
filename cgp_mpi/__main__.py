"""`python -m cgp_mpi` is `cgp-mpi`."""

from cgp_mpi.cli.main import main

raise SystemExit(main())
