"""Densities of states of lattice models, by the LLR method.

The names below are imported when first used, so that the command line starts at once and
analysis never loads numba or MPI.
"""

import importlib
from typing import TYPE_CHECKING, Any

from llr_mpi.errors import InputError, LlrError, Stopped

if TYPE_CHECKING:
    from llr_mpi.job import Job
    from llr_mpi.jobfile import example, examples, load_job
    from llr_mpi.parallel.slurm import submit
    from llr_mpi.results import analyze
    from llr_mpi.runner import run
    from llr_mpi.state import status

_HOMES = {
    "Job": "job",
    "analyze": "results",
    "example": "jobfile",
    "examples": "jobfile",
    "load_job": "jobfile",
    "run": "runner",
    "status": "state",
    "submit": "parallel.slurm",
}

__all__ = [
    "InputError",
    "Job",
    "LlrError",
    "Stopped",
    "analyze",
    "example",
    "examples",
    "load_job",
    "run",
    "status",
    "submit",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
