"""From raw records to estimates. Arrays in, numbers out: no numba, no MPI, no files."""
