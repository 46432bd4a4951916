"""`status`: the progress and health of a run. It only reads, and only whole files."""

import os
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from llr_mpi.analysis import flatness, health
from llr_mpi.analysis.averages import BLOCKS, Averages, block_means, with_products
from llr_mpi.analysis.mixing import Travel
from llr_mpi.analysis.slopes import Check
from llr_mpi.job import Job
from llr_mpi.schedule import Schedule
from llr_mpi.storage import files, records
from llr_mpi.storage.checkpoints import Checkpoints
from llr_mpi.storage.folder import Folder
from llr_mpi.storage.heartbeat import Heartbeat
from llr_mpi.storage.journal import Journal

Means = dict[str, NDArray]


@dataclass
class RepeatStatus:
    """`state` is waiting, running, stopped (cleanly), dead (or silent), finished or damaged.

    Rates are (lowest, mean) over the intervals, after thermalisation.
    """

    repeat: int
    state: str = "waiting"
    progress: float = 0.0
    seconds_left: float | None = None
    acceptance: tuple[float, float] | None = None
    swap_rate: tuple[float, float] | None = None
    intervals_travelled: float | None = None
    end_to_end: int | None = None


@dataclass
class Status:
    """`checks` says for drift, frozen flux and the rest "ok" or where it fails."""

    repeats: list[RepeatStatus]
    checks: dict[str, str]
    advice: list[str]

    def as_dict(self) -> dict[str, Any]:
        """What `status --json` prints."""
        return asdict(self)


def status(folder: str | os.PathLike[str]) -> Status:
    """The progress of each repeat, the health of the chains, and what to do."""
    home = Folder(folder)
    stored, pursuit = home.current(), home.pursuit()
    job = stored.job()
    reader = _Reader(stored, job)
    repeats = [reader.read(k) for k in sorted({*range(job.repeats), *stored.stored_repeats()})]
    checks, advice = {}, reader.damage
    if reader.means:
        averages, theory = (
            Averages.of(job.grid(), reader.means, reader.lengths, reader.schedule),
            job.theory(),
        )
        for check in _checks(job, averages):
            found = check.where.any()
            checks[check.key] = (
                check.place(averages.intervals.centre / theory.terms) if found else "ok"
            )
            if found:
                advice.append(f"There is {check.fault}. {check.remedy}.")
    more = stored is not home or bool(pursuit and pursuit.midway)
    if more:
        stage = "the first part of the main run" if stored is home else "a pilot"
        advice.append(f"This is {stage}, for a target_error; more stages follow.")
    return Status(repeats, checks, advice + _next_steps(repeats, more))


def _checks(job: Job, averages: Averages) -> list[Check]:
    if job.flat:
        return flatness.checks(averages)
    return [] if job.betas else health.checks(averages, job.theory())


def _next_steps(repeats: list[RepeatStatus], more_stages: bool) -> list[str]:
    states = [repeat.state for repeat in repeats]
    if set(states) == {"finished"} and more_stages:
        return [
            "It is finished. Unless the next one is about to begin, run or submit the job again."
        ]
    if set(states) == {"finished"}:
        return ["All repeats are finished: `llr-mpi analyze` gives the results."]
    again = "run or submit the same job again; it resumes from its checkpoints"
    steps = []
    if "dead" in states:
        steps.append(f"{states.count('dead')} repeat(s) died. See the log for why, then {again}.")
    elif "stopped" in states or ("waiting" in states and "running" not in states):
        steps.append(f"Some repeats are not running. Unless they wait in a queue, {again}.")
    return steps or (["It is running: wait."] if "running" in states else [])


class _Reader:
    def __init__(self, folder: Folder, job: Job) -> None:
        self.folder, self.job, self.schedule = folder, job, Schedule.of(job)
        self.means: list[Means] = []
        self.lengths: list[int] = []
        self.damage: list[str] = []

    def read(self, repeat: int) -> RepeatStatus:
        try:
            try:
                return self._read(repeat)
            except files.Damaged:
                return self._read(repeat)  # a repeat that finishes just now moves its files
        except files.Damaged as fault:
            self.damage.append(f"{fault}. Restore or remove it, and run the job again.")
            return RepeatStatus(repeat, "damaged")

    def _read(self, repeat: int) -> RepeatStatus:
        folder, total = self.folder, self.schedule.rounds
        if folder.is_finished(self.job, repeat):
            found = RepeatStatus(repeat, "finished", 1.0, 0.0)
            with files.open_hdf5(folder.result_path(repeat), self.job) as file:
                self._add_rates(found, records.pieces(file), len(file["a"]))
            return found

        saved = min(total, Checkpoints(folder.work_path(repeat)).newest_round())
        if not folder.progress_path(repeat).exists():
            return RepeatStatus(repeat, "stopped" if saved else "waiting", saved / total)
        journal = Journal(folder.work_path(repeat), self.job)
        beat = Heartbeat(**journal.load(folder.progress_path(repeat), "heartbeat")[0])
        state = "running" if beat.alive() else "dead" if beat.running else "stopped"
        done = min(total, beat.round) if state == "running" else saved
        found = RepeatStatus(repeat, state, done / total, (total - done) * beat.round_seconds)
        self._add_rates(found, journal.pieces(), len(journal))
        return found

    def _add_rates(self, found: RepeatStatus, pieces: Iterable[records.Records], end: int) -> None:
        thermal, travel = self.schedule.thermal, Travel(len(self.job.grid()))
        if end <= thermal:
            return
        means = block_means(map(with_products, travel.following(pieces)), range(thermal, end))
        acceptance = means["acceptance"].mean(axis=0)
        found.acceptance = float(acceptance.min()), float(acceptance.mean())
        swaps = means["swaps"].mean(axis=0)[:-1] / (self.schedule.measuring_rounds / 2)
        if len(swaps) and not self.job.betas:
            found.swap_rate = float(np.min(swaps)), float(np.mean(swaps))
        found.intervals_travelled, found.end_to_end = travel.mean_span, travel.end_to_end
        if found.state == "finished" or end - thermal >= BLOCKS:
            self.means.append(means)
            self.lengths.append(end - thermal)
