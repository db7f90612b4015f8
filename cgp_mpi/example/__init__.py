"""The files that `cgp-mpi example` writes."""
