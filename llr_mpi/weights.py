"""Multicanonical weights from an earlier run."""

import os

from llr_mpi.errors import InputError
from llr_mpi.job import Job
from llr_mpi.jobfile import load_job
from llr_mpi.storage.folder import Folder

MOST_POINTS = 20001  # so that the resolved job still fits into a job file


def with_weights(job: Job, out: Folder) -> Job:
    """The job with −ln ρ of the run that it names, so that it no longer depends on that folder."""
    if not job.weights or job.log_weights:
        return job
    stored = out.job() if os.path.exists(out.job_path) else None
    try:
        found = (
            stored.log_weights
            if stored and stored.weights == job.weights
            else _read(job, job.weights)
        )
    except InputError as error:
        raise InputError(f"weights: {error}") from None
    return load_job(job.model_dump() | {"log_weights": found})


def _read(job: Job, folder: str) -> list[float]:
    from llr_mpi.results import load  # scipy is slow to import

    run, bins = load(folder).with_density(), job.bins()
    assert bins
    other, terms = run.source.job, job.theory().terms
    if run.slopes.system.terms != terms or (other and other.system() != job.system()):
        raise InputError(f"{folder} is of another model or lattice: {run.source.title}")
    density, energy = (
        run.bootstrap.mean,
        bins.spread(min(bins.count, MOST_POINTS)),
    )
    low, high = density.knots[[0, -1]]
    if energy[0] < low - bins.width or energy[-1] > high + bins.width:
        raise InputError(f"{folder} covers only e from {low / terms:.6g} to {high / terms:.6g}")
    return (-density.log_rho(energy)[0]).tolist()
