"""`analyze`: read a run's finished repeats, and hand them to the analysis."""

import os
from collections.abc import Iterable

from llr_mpi.analysis.averages import Averages, block_means
from llr_mpi.analysis.estimates import Results
from llr_mpi.analysis.pipeline import analyze_averages
from llr_mpi.cost import Cost, add_costs
from llr_mpi.errors import InputError
from llr_mpi.job import Job
from llr_mpi.storage import files, records
from llr_mpi.storage.folder import Folder

LARGEST_BETA = 1e6


def analyze(folder: str | os.PathLike[str], betas: Iterable[float] = ()) -> Results:
    """a(E), ln ρ, the specific-heat peak, and ⟨e⟩ and C at each of `betas`.

    An estimate that the data do not support is `None`, with the reason in `notes`.
    """
    couplings = [float(beta) for beta in betas]
    for beta in couplings:
        if not abs(beta) <= LARGEST_BETA:
            raise InputError(f"beta must be a number within ±{LARGEST_BETA:g}, not {beta}")
    stored = Folder(folder)
    job = stored.job()
    averages, cost = load_averages(stored, job)
    theory = job.theory()

    results = analyze_averages(averages, theory, couplings)
    results.cpu_seconds, results.updates = cost["cpu_seconds"], int(cost["updates"])
    results.job = job.model_dump(mode="json")
    if averages.repeats < job.repeats:
        results.notes.append(f"{averages.repeats} of the job's {job.repeats} repeats are finished.")
    intervals = averages.intervals
    ample = theory.thermalisation(
        intervals.lower[0] / theory.terms, intervals.upper[-1] / theory.terms
    )
    if job.thermalisation < ample:
        results.notes.append(
            f"thermalisation is {job.thermalisation}, below the default of {ample}. All repeats "
            "share the bias that this may leave, and only a gross one shows as a drift."
        )
    return results


def load_averages(folder: Folder, job: Job) -> tuple[Averages, Cost]:
    """The block means of all finished repeats, and what they cost."""
    means, costs = [], []
    for repeat in folder.stored_repeats():
        with files.open_hdf5(folder.result_path(repeat), job) as file:
            if (original := files.detail(file, "repeat")) != repeat:
                raise InputError(
                    f"{folder.result_path(repeat)} is a copy of repeat {original}, and would "
                    "shrink the errors falsely. Remove it, or give it its own name back"
                )
            thermal = files.detail(file, "thermal_iterations")
            means.append(block_means(records.pieces(file), range(thermal, len(file["a"]))))
            costs.append(files.detail(file, "cost"))
    if not means:
        raise InputError(f"{folder.path} has no finished repeat yet; see `llr-mpi status`")
    return Averages.of(job.grid(), means), add_costs(*costs)
