"""The stages that lead to a target error: pilots, then a main run in two parts.

Each stage is an ordinary job, which follows from finished earlier ones and from no clock.
"""

import itertools
import math
import os
from dataclasses import dataclass
from typing import Any

from llr_mpi import resources
from llr_mpi.cost import add_costs
from llr_mpi.errors import InputError
from llr_mpi.goal import PLANNED_KEYS, Goal, Pursuit
from llr_mpi.job import Job
from llr_mpi.jobfile import load_job
from llr_mpi.planning import layout
from llr_mpi.planning.sensitivity import Peak
from llr_mpi.results import Run, load
from llr_mpi.schedule import Schedule
from llr_mpi.storage.folder import Folder

MOST_PILOTS, PILOT_REPEATS, PILOT_SWEEPS = 4, 6, 2500
FEWEST_REPEATS, MOST_REPEATS = 16, 48
FIRST_PART = 0.4  # of the sweeps that the pilot forecasts
AIM = 0.93  # of the target, as an error bar has an error of its own
MOST_LOWERING = 5  # of a target, before the bias from the width of its intervals counts
MOST_ITERATIONS = 2000  # of a repeat, as forecast; it bounds the disk
UNSETTLED = ("drift", "autocorrelation", "error_scaling", "stuck")

# For a model with over-relaxation. A round and an iteration hold whole cycles of four sweeps.
TUNED = {"overrelaxation": 3, "exchange_sweeps": 12, "iteration_sweeps": 96, "estimate": "combined"}


@dataclass(frozen=True)
class Stage:
    """A job that is still to be run, and what the goal's folder is to remember before it is."""

    title: str
    job: Job
    folder: Folder
    pursuit: Pursuit

    @property
    def last(self) -> bool:
        return self.pursuit.last_sweeps is not None

    def commit(self, home: Folder) -> None:
        resources.check_disk(self.job, self.folder, list(range(self.job.repeats)))
        home.store_pursuit(self.pursuit)


def next_stage(goal: Goal, home: Folder) -> Stage | None:
    """What is to be run next, or None if the last stage is finished. It writes nothing."""
    if not os.path.exists(home.job_path):
        return _after_pilots(goal, home)
    if not os.path.exists(home.pilot(1).path) and not home.pursuit():
        raise InputError(f"{home.path} holds a job without target_error. Use a new folder")
    pursuit, stored = home.pursuit() or Pursuit(target_error=goal.target_error), home.job()
    job = _restated(goal, home, sweeps=pursuit.last_sweeps or stored.sweeps)
    if goal.target_error < pursuit.least_error:
        raise InputError(
            f"target_error: the intervals in {home.path} suit errors down to "
            f"{pursuit.least_error:.2g}. Use a new folder"
        )
    unfinished = home.unfinished(job, range(job.repeats))
    if unfinished and pursuit.last_sweeps and goal.target_error > pursuit.target_error:
        return _last_part(goal, home, pursuit, pursuit.sweeps_for(goal.target_error))
    if unfinished or job.estimate != stored.estimate:
        return _main(job, home, pursuit)
    if pursuit.last_sweeps and goal.target_error >= pursuit.target_error:
        return None

    peak = Peak.of(_finished(home))
    if not peak or not math.isfinite(variance := peak.variance()):
        raise InputError(f"the main run has lost the peak; `llr-mpi analyze {home.path}` says why")
    pursuit.earlier_sweeps = done = _sweeps(job)
    growth = math.ceil(done * variance / (AIM * goal.target_error) ** 2)
    return _last_part(goal, home, pursuit, max(growth, done + 1))


def _last_part(goal: Goal, home: Folder, pursuit: Pursuit, sweeps: int) -> Stage:
    pursuit.target_error, pursuit.last_sweeps = goal.target_error, sweeps
    return _main(_restated(goal, home, sweeps=sweeps), home, pursuit)


def _main(job: Job, home: Folder, pursuit: Pursuit) -> Stage:
    if pursuit.last_sweeps:
        return Stage("the last part of the main run", job, home, pursuit)
    kept = job.model_copy(update={"keep_configurations": True})  # for the last part to go on from
    return Stage("the first part of the main run", kept, home, pursuit)


def _after_pilots(goal: Goal, home: Folder) -> Stage:
    """A pilot is made again, wider or longer, until it holds the peak on settled chains."""
    theory, pursuit = goal.theory(), Pursuit(target_error=goal.target_error)
    span = layout.first_range(theory)
    thermalisation = goal.keys.get("thermalisation")
    for number in itertools.count(1):
        folder = home.pilot(number)
        stored = os.path.exists(folder.job_path)
        job = (
            _restated(goal, folder, number)
            if stored
            else _pilot(goal, number, span, thermalisation)
        )
        job = job.model_copy(update={"keep_configurations": False})
        if folder.unfinished(job, range(job.repeats)):
            return Stage(f"pilot {number}", job, folder, pursuit)

        run = _finished(folder)
        pursuit.pilot_cost = add_costs(pursuit.pilot_cost, run.source.cost)
        peak = None if run.obstacle else Peak.of(run)
        held = peak and run.tails.weight_outside(peak.beta) < 1e-3 and peak.variance() > 0
        faults = [c for c in run.slopes.checks if c.key in UNSETTLED and c.where.any()]
        if peak and held and not faults:
            return _first_part(goal, home, job, peak, pursuit)
        assert job.energy_range
        span = job.energy_range if held else layout.wider(theory, *job.energy_range)
        thermalisation = 3 * job.thermalisation if faults else thermalisation
        if number == MOST_PILOTS or (span == job.energy_range and not faults):
            fault = faults[0].fault if held else "no specific-heat peak"
            raise InputError(
                f"target_error: no transition is in reach. Over energy_range {list(span)}, pilot "
                f"{number} has {fault}; `llr-mpi analyze {folder.path}` shows what it found"
            )
    raise AssertionError


def _pilot(goal: Goal, number: int, span: layout.Range, thermalisation: int | None) -> Job:
    theory = goal.theory()
    thermalisation = max(theory.thermalisation(*span), thermalisation or 0)
    return _job(
        goal,
        energy_range=span,
        intervals=layout.pilot_intervals(theory, *span),
        repeats=PILOT_REPEATS,
        thermalisation=thermalisation,
        sweeps=max(PILOT_SWEEPS, thermalisation),
        seed=_seed(goal, number),
    )


def _first_part(goal: Goal, home: Folder, pilot: Job, peak: Peak, pursuit: Pursuit) -> Stage:
    """More repeats make the error bar surer, but each has to thermalise."""
    settling, error = pilot.thermalisation, goal.target_error
    least = max(settling, 16 * pilot.iteration_sweeps)
    for _ in range(2):  # even the least run may go below the target, and need more intervals
        found = layout.packed(peak, pilot.theory(), _sweeps(pilot), error)
        error = min(goal.target_error, math.sqrt(found.variance / (FEWEST_REPEATS * least)))
    needed = found.variance / (AIM * goal.target_error) ** 2
    repeats = min(max(8 * round(needed / settling / 64), FEWEST_REPEATS), MOST_REPEATS)
    sweeps = max(least, math.ceil(needed / repeats))
    stretch = math.ceil(sweeps / (MOST_ITERATIONS * pilot.iteration_sweeps))
    job = _job(
        goal,
        intervals=found.intervals,
        repeats=repeats,
        thermalisation=settling,
        sweeps=max(least, math.ceil(FIRST_PART * sweeps)),
        iteration_sweeps=goal.keys.get("iteration_sweeps", stretch * pilot.iteration_sweeps),
    )
    pursuit.forecast_sweeps = sweeps
    pursuit.least_error = 0 if pilot.theory().levels else error / MOST_LOWERING
    return _main(job, home, pursuit)


def _job(goal: Goal, **planned: Any) -> Job:
    tuned = TUNED if goal.theory().moves.overrelaxation else {}
    job = load_job(tuned | goal.keys | planned)
    ranks = min(job.slurm.ranks, len(job.grid()) * job.slurm.repeats_per_task)
    return job.model_copy(update={"slurm": job.slurm.model_copy(update={"ranks": ranks})})


def _seed(goal: Goal, pilot: int) -> int:
    """A pilot shares no random numbers with the main run, which is number 0."""
    return (goal.keys["seed"] + pilot * 2**48) % 2**64


def _restated(goal: Goal, folder: Folder, pilot: int = 0, **changes: Any) -> Job:
    """The job of a stage that has begun. A change to the goal's physics is refused."""
    stored = folder.job()
    keys = stored.model_dump(include={*PLANNED_KEYS, "iteration_sweeps"} - {*goal.keys})
    keys["thermalisation"] = max(stored.thermalisation, goal.keys.get("thermalisation", 0))
    folder.admit(job := _job(goal, **keys | changes, seed=_seed(goal, pilot)))
    return job


def _finished(folder: Folder) -> Run:
    return load(folder.path).with_density()


def _sweeps(job: Job) -> int:
    """As they are run, in whole iterations."""
    schedule = Schedule.of(job)
    return schedule.measuring * schedule.measuring_rounds * schedule.round_sweeps
