"""`load` and `analyze`: read a folder, and hand its data to the analysis."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from llr_mpi.analysis.averages import Averages, block_means, with_observables, with_products
from llr_mpi.analysis.estimates import Results
from llr_mpi.analysis.pipeline import Analysis
from llr_mpi.analysis.reduction import slopes_of
from llr_mpi.analysis.slopes import Slopes
from llr_mpi.analysis.tabulated import slopes_of_table
from llr_mpi.cost import Cost, add_costs
from llr_mpi.errors import InputError
from llr_mpi.job import Job
from llr_mpi.schedule import Schedule
from llr_mpi.storage import files, records
from llr_mpi.storage.folder import Folder


@dataclass
class Source:
    """Where some slopes came from. An imported table has no job, and perhaps no lattice."""

    folder: Folder
    title: str
    lattice: list[int] | None
    job: Job | None = None
    cost: Cost = field(default_factory=dict)
    lengths: list[int] = field(default_factory=list)  # the iterations of each repeat


class Run(Analysis):
    """The analysis of a folder. `slopes` holds its arrays; see `Analysis` for the questions."""

    def __init__(self, slopes: Slopes, source: Source, **options: Any) -> None:
        super().__init__(slopes, **options)
        self.source = source

    def results(self, betas: Sequence[float] = (), energies: Sequence[float] = ()) -> Results:
        results, job, cost = super().results(betas, energies), self.source.job, self.source.cost
        results.title = self.source.title
        if not job:
            results.notes.append("The table has no raw data, so its chains cannot be checked.")
            return results
        results.cpu_seconds, results.updates = cost["cpu_seconds"], int(cost["updates"])
        results.job = job.model_dump(mode="json")
        if results.repeats < job.repeats:
            results.notes.append(
                f"{results.repeats} of the job's {job.repeats} repeats are finished."
            )
        wanted = Schedule.of(job).measuring
        if others := [length for length in self.source.lengths if length != wanted]:
            results.notes.append(
                f"{len(others)} repeat(s) have {min(others) / wanted:.3g} to "
                f"{max(others) / wanted:.3g} times the job's sweeps. All repeats are used whole, "
                "and weigh the same."
            )
        ample = job.ample_thermalisation()
        if job.thermalisation < ample:
            results.notes.append(
                f"thermalisation is {job.thermalisation}, below the default of {ample}. All "
                "repeats share the bias that this may leave, and only a gross one shows as drift."
            )
        return results


def load(folder: str | os.PathLike[str]) -> Run:
    """The finished repeats of a run, or an imported table."""
    stored = Folder(folder)
    if table := stored.table():
        shape = "×".join(map(str, table.lattice)) if table.lattice else f"N = {table.terms}"
        return Run(slopes_of_table(table), Source(stored, f"imported, {shape}", table.lattice))
    job = stored.job()
    averages, cost = load_averages(stored, job)
    title = f"{job.model} on {'×'.join(map(str, job.lattice))}"
    return Run(
        slopes_of(averages, job.theory()),
        Source(stored, title, job.lattice, job, cost, averages.lengths),
    )


def analyze(
    folder: str | os.PathLike[str], betas: Sequence[float] = (), energies: Sequence[float] = ()
) -> Results:
    """a(E), ln ρ, the transition, and the estimates at each of `betas` and `energies`.

    An estimate that the data do not support is `None`, with the reason in `notes`.
    """
    return load(folder).results(betas, energies)


def load_averages(folder: Folder, job: Job) -> tuple[Averages, Cost]:
    """The block means of all finished repeats, and what they cost."""
    means, costs, lengths, theory = [], [], [], job.theory()
    for repeat in folder.stored_repeats():
        with files.open_hdf5(folder.result_path(repeat), job) as file:
            if (original := files.detail(file, "repeat")) != repeat:
                raise InputError(
                    f"{folder.result_path(repeat)} is a copy of repeat {original}, and would "
                    "shrink the errors falsely. Remove it, or give it its own name back"
                )
            measuring = range(files.detail(file, "thermal_iterations"), len(file["a"]))
            pieces = (with_observables(with_products(p), theory) for p in records.pieces(file))
            means.append(block_means(pieces, measuring))
            costs.append(files.detail(file, "cost"))
            lengths.append(len(measuring))
    if not means:
        raise InputError(f"{folder.path} has no finished repeat yet; see `llr-mpi status`")
    return Averages.of(job.grid(), means, lengths, Schedule.of(job)), add_costs(*costs)
