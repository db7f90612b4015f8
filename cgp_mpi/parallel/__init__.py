"""Running tasks on MPI ranks. The only package that imports MPI."""
