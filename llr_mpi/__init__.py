"""Densities of states of lattice models, by the LLR method.

The names below are imported when first used, so that the command line starts at once and
analysis never loads numba or MPI.
"""

import importlib
from typing import TYPE_CHECKING, Any

from llr_mpi.errors import InputError as InputError
from llr_mpi.errors import LlrError as LlrError
from llr_mpi.errors import Stopped as Stopped

if TYPE_CHECKING:
    from llr_mpi.extrapolation import extrapolate as extrapolate
    from llr_mpi.importing import import_table as import_table
    from llr_mpi.job import Job as Job
    from llr_mpi.jobfile import example as example
    from llr_mpi.jobfile import examples as examples
    from llr_mpi.jobfile import load_job as load_job
    from llr_mpi.observables import configuration as configuration
    from llr_mpi.observables import measure as measure
    from llr_mpi.parallel.slurm import submit as submit
    from llr_mpi.planning.forecast import plan as plan
    from llr_mpi.report.export import export as export
    from llr_mpi.report.figures import figures as figures
    from llr_mpi.report.page import write_report as write_report
    from llr_mpi.results import analyze as analyze
    from llr_mpi.results import load as load
    from llr_mpi.runner import run as run
    from llr_mpi.state import status as status
    from llr_mpi.validation.checks import validate as validate

_HOMES = {
    "Job": "job",
    "analyze": "results",
    "configuration": "observables",
    "example": "jobfile",
    "examples": "jobfile",
    "export": "report.export",
    "extrapolate": "extrapolation",
    "figures": "report.figures",
    "import_table": "importing",
    "load": "results",
    "load_job": "jobfile",
    "measure": "observables",
    "plan": "planning.forecast",
    "run": "runner",
    "status": "state",
    "submit": "parallel.slurm",
    "validate": "validation.checks",
    "write_report": "report.page",
}

__all__ = ["InputError", "LlrError", "Stopped", *_HOMES]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
