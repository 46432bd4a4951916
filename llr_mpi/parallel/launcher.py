"""How this process was started: alone, or as one rank of an MPI launcher."""

import os

import psutil

from llr_mpi.errors import InputError
from llr_mpi.parallel.world import World

# In this order, as `mpiexec` inside an allocation starts its own helpers with `srun`.
# SLURM_NTASKS is not here: a plain batch script has it too.
SIZE_VARIABLES = ("OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS")


def launched() -> bool:
    return any(name in os.environ for name in (*SIZE_VARIABLES, "PMIX_RANK"))


def cores() -> int:
    """The cores that this process may use. Only Linux has an affinity mask."""
    process = psutil.Process()
    return len(process.cpu_affinity()) if hasattr(process, "cpu_affinity") else os.cpu_count() or 1


def default_threads() -> int:
    return int(os.environ.get("SLURM_CPUS_PER_TASK") or (1 if launched() else cores()))


def connect() -> World:
    """The world that the launcher started. Without a launcher, MPI is never loaded."""
    variable = next((name for name in SIZE_VARIABLES if name in os.environ), "")
    expected = int(os.environ[variable]) if variable else None
    if not launched() or expected == 1:
        return World()
    if int(os.environ.get("MPI_LOCALNRANKS", 0)) > cores():
        os.environ.setdefault("MPIR_CVAR_ENABLE_HEAVY_YIELD", "1")  # waiting ranks give way
    try:
        from llr_mpi.parallel.mpi import MpiWorld
    except (ImportError, RuntimeError) as error:
        raise InputError(
            f"started by an MPI launcher, but mpi4py finds no MPI library ({error}). "
            "Load your site's MPI module, or `pip install mpich`"
        ) from None
    world = MpiWorld()
    if expected not in (None, world.size):
        raise InputError(
            f"the launcher started {expected} ranks ({variable}), but MPI sees {world.size}: the "
            f"launcher does not match the library, {world.library}. Use that library's mpiexec, "
            "or `srun --mpi=pmi2` for MPICH and `srun --mpi=pmix` for Open MPI"
        )
    return world
