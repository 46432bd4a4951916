"""`load` and `analyze`: read a folder, and hand its data to the analysis."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from llr_mpi.analysis import flatness
from llr_mpi.analysis.averages import Averages, block_means, with_observables, with_products
from llr_mpi.analysis.estimates import Estimate, Results
from llr_mpi.analysis.fixed import NO_DENSITY, FixedCouplings
from llr_mpi.analysis.histograms import Histogram
from llr_mpi.analysis.level_reduction import slopes_of_histograms
from llr_mpi.analysis.pipeline import Analysis
from llr_mpi.analysis.reduction import slopes_of
from llr_mpi.analysis.samples import Samples
from llr_mpi.analysis.slopes import Slopes
from llr_mpi.analysis.tabulated import slopes_of_table
from llr_mpi.cost import Cost, add_costs
from llr_mpi.errors import InputError
from llr_mpi.goal import Pursuit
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
    tunnelling_time: Estimate | None = None

    @property
    def finished(self) -> bool:
        assert self.job
        whole = [length >= Schedule.of(self.job).measuring for length in self.lengths]
        return sum(whole) >= self.job.repeats

    def annotated(self, results: Results) -> Results:
        job, cost, results.tunnelling_time = self.job, self.cost, self.tunnelling_time
        results.title = self.title
        if not job:
            results.notes.append("The table has no raw data, so its chains cannot be checked.")
            return results
        if pursuit := self.folder.pursuit():
            cost = add_costs(cost, pursuit.pilot_cost)
            results.notes += _on_the_target(pursuit, results, self.finished)
        results.cpu_seconds, results.updates = cost["cpu_seconds"], int(cost["updates"])
        results.job = job.model_dump(mode="json")
        if results.repeats < job.repeats:
            results.notes.append(
                f"{results.repeats} of the job's {job.repeats} repeats are finished."
            )
        wanted = Schedule.of(job).measuring
        if others := [length for length in self.lengths if length != wanted]:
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


def _on_the_target(pursuit: Pursuit, results: Results, finished: bool) -> list[str]:
    target, peak = pursuit.target_error, results.specific_heat_peak
    if not pursuit.forecast_sweeps:  # an explicit job has been run beside a pilot
        return []
    if pursuit.midway or not finished:
        return [f"The run for target_error: {target:g} has a stage to go."]
    if not peak:
        return ["To change what target_error has chosen, edit the job from `llr-mpi plan --write`."]
    if peak.beta.error and peak.beta.error > 1.2 * target:
        return [
            f"The error of the peak is {peak.beta.error / target:.2f} times target_error, as the "
            "length of the run was fixed beforehand. Lower target_error and run again to go on."
        ]
    return []


class Run(Analysis):
    """The analysis of a folder. `slopes` holds its arrays; see `Analysis` for the questions."""

    def __init__(self, slopes: Slopes, source: Source, **options: Any) -> None:
        super().__init__(slopes, **options)
        self.source = source

    def results(self, betas: Sequence[float] = (), energies: Sequence[float] = ()) -> Results:
        return self.source.annotated(super().results(betas, energies))

    def with_density(self) -> Run:
        return self


class CanonicalRun(FixedCouplings):
    """The analysis of a folder of `method: canonical`."""

    def __init__(self, source: Source, *data: Any) -> None:
        super().__init__(*data)
        self.source = source

    def results(self, betas: Sequence[float] = (), energies: Sequence[float] = ()) -> Results:
        return self.source.annotated(super().results(betas, energies))

    def with_density(self) -> Run:
        raise InputError(f"{self.source.folder.path}: {NO_DENSITY}")


def load(folder: str | os.PathLike[str]) -> Run | CanonicalRun:
    """The finished repeats of a run, or an imported table."""
    stored = Folder(folder)
    if table := stored.table():
        shape = "×".join(map(str, table.lattice)) if table.lattice else f"N = {table.terms}"
        return Run(slopes_of_table(table), Source(stored, f"imported, {shape}", table.lattice))
    job = stored.job()
    data, theory, bins = Repeats(stored, job), job.theory(), job.bins()
    averages = data.averages
    source = Source(stored, _title(job), job.lattice, job, data.cost, averages.lengths)
    if job.betas:
        return CanonicalRun(source, averages, theory, job.betas, data.highest - data.lowest)
    if not bins:
        return Run(slopes_of(averages, theory, job.estimate == "combined"), source)
    if job.flat:
        time, count = flatness.tunnelling_time(averages)
        source.tunnelling_time = Estimate(time, time / count**0.5) if count else None
    return Run(slopes_of_histograms(averages, theory, bins, data.histograms, data.samples), source)


def _title(job: Job) -> str:
    model = f"{job.states}-state potts" if job.states else job.model
    method = "" if job.method == "llr" else f", {job.method}"
    update = "" if job.update == job.theory().moves.update else f", {job.update}"
    return f"{model} on {'×'.join(map(str, job.lattice))}{method}{update}"


def analyze(
    folder: str | os.PathLike[str], betas: Sequence[float] = (), energies: Sequence[float] = ()
) -> Results:
    """a(E), ln ρ, the transition, and the estimates at each of `betas` and `energies`.

    An estimate that the data do not support is `None`, with the reason in `notes`.
    """
    return load(folder).results(betas, energies)


class Repeats:
    """What the analysis needs of all finished repeats. Their records are read piece by piece."""

    def __init__(self, folder: Folder, job: Job) -> None:
        self.histograms: list[Histogram] = []
        self.samples: list[Samples] = []
        self.lowest, self.highest = np.full((2, len(job.grid())), [[np.inf], [-np.inf]])
        means, costs, lengths, theory, bins = [], [], [], job.theory(), job.bins()
        for repeat in folder.stored_repeats():
            with files.open_hdf5(folder.result_path(repeat), job) as file:
                if (original := files.detail(file, "repeat")) != repeat:
                    raise InputError(
                        f"{folder.result_path(repeat)} is a copy of repeat {original}, and would "
                        "shrink the errors falsely. Remove it, or give it its own name back"
                    )
                measuring = range(files.detail(file, "thermal_iterations"), len(file["a"]))
                raw = self._noting_extremes(records.pieces(file), measuring.start)
                pieces: Iterator = (with_observables(with_products(p), theory) for p in raw)
                if bins:
                    self.histograms.append(Histogram.of(records.read_totals(file)))
                    self.samples.append(Samples(bins, measuring))
                    pieces = self.samples[-1].following(pieces)
                means.append(block_means(pieces, measuring))
                costs.append(files.detail(file, "cost"))
                lengths.append(len(measuring))
        if not means:
            raise InputError(f"{folder.path} has no finished repeat yet; see `llr-mpi status`")
        self.averages = Averages.of(job.grid(), means, lengths, Schedule.of(job))
        self.cost = add_costs(*costs)

    def _noting_extremes(
        self, pieces: Iterable[dict[str, NDArray]], skipped: int
    ) -> Iterator[dict[str, NDArray]]:
        """The lowest and the highest E of each chain, after `skipped` iterations."""
        for piece in pieces:
            energy, skipped = piece["energy"][skipped:], max(0, skipped - len(piece["a"]))
            self.lowest = np.minimum(self.lowest, energy.min(axis=0, initial=np.inf))
            self.highest = np.maximum(self.highest, energy.max(axis=0, initial=-np.inf))
            yield piece
