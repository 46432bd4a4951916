"""Ranks, threads, launchers and SLURM. Only `mpi` imports mpi4py."""
