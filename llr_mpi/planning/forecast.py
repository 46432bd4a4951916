"""`plan`: what a job will cost, from its size and a short trial of its chains on this machine."""

import math
import os
import tempfile
import time
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from llr_mpi import resources, runner
from llr_mpi.cost import Meter
from llr_mpi.errors import InputError
from llr_mpi.goal import Goal
from llr_mpi.job import Job
from llr_mpi.jobfile import JobSource, job_text, load_request
from llr_mpi.observables import resolve
from llr_mpi.parallel import launcher
from llr_mpi.parallel.site import Slurm
from llr_mpi.parallel.world import World
from llr_mpi.planning.stages import next_stage
from llr_mpi.schedule import Schedule
from llr_mpi.storage import files
from llr_mpi.storage.folder import Folder

TRIAL_SECONDS, TRIAL_UPDATES = 1.0, 2 * 10**7  # the second is for one round
START_SECONDS, REPEAT_SECONDS = 2.0, 0.05  # with a warm cache; and to store a repeat


@dataclass(frozen=True)
class Plan:
    """`job` is explicit. The times include those of the pilot, if there is one."""

    job: Job
    ranks: int
    cpu_seconds: float
    wall_seconds: float
    pilot_cpu_seconds: float
    memory_bytes: int  # of one rank
    disk_bytes: int

    def as_dict(self) -> dict[str, Any]:
        """What `plan --json` prints."""
        job, grid, theory = self.job, self.job.grid(), self.job.theory()
        walls = np.clip(np.c_[grid.lower, grid.upper] / theory.terms, *theory.spectrum)
        intervals = [] if job.betas else walls.tolist()
        return asdict(self) | {"job": job.model_dump(mode="json"), "intervals": intervals}


def plan(
    job: JobSource,
    out: str | os.PathLike[str] | None = None,
    *,
    ranks: int | None = None,
    write: str | os.PathLike[str] | None = None,
    quiet: bool = False,
    world: World | None = None,
) -> Plan:
    """The cost of a job on `ranks` cores like this one. Under MPI, call this on every rank.

    For a `target_error` this runs the pilot. If that is kept in `out`, `run` goes on from it.
    `write` names a new file for the explicit job.
    """
    everyone = world or launcher.connect()
    with everyone.abort_on_crash():
        if ranks is not None and ranks < 1:
            raise InputError(f"ranks must be at least 1, not {ranks}")
        if write and everyone.broadcast(os.path.lexists(write)):
            raise InputError(f"{write} exists already: choose a new name for the explicit job")
        request = everyone.on_root(lambda: load_request(job))
        explicit, pilot = (
            _piloted(request, out, quiet, everyone) if isinstance(request, Goal) else (request, 0.0)
        )
        if write:
            path, text = (
                Path(write),
                job_text(
                    explicit.model_dump(
                        mode="json", exclude={"slurm"} if explicit.slurm == Slurm() else None
                    )
                ),
            )
            everyone.on_root(lambda: files.write_all(path.parent, {path.name: text.encode()}))
        cores = ranks or (everyone.size if everyone.size > 1 else launcher.default_threads())
        return everyone.on_root(lambda: _forecast(explicit, cores, pilot))


def _piloted(
    goal: Goal, out: str | os.PathLike[str] | None, quiet: bool, everyone: World
) -> tuple[Job, float]:
    # All ranks must see the pilot's folder, so with several it is not in a node's own /tmp.
    parent = "." if everyone.size > 1 and everyone.rank == 0 and not out else None
    with tempfile.TemporaryDirectory(prefix="llr-mpi-pilot-", dir=parent) as scratch:
        home = Folder(out or everyone.broadcast(scratch))
        runner.run(goal, home.path, only_pilots=True, quiet=quiet, world=everyone)
        return everyone.on_root(lambda: _explicit(goal, home))


def _explicit(goal: Goal, home: Folder) -> tuple[Job, float]:
    stage = next_stage(goal, home)
    job, pursuit = (stage.job, stage.pursuit) if stage else (home.job(), home.pursuit())
    assert pursuit
    changes = {"sweeps": max(job.sweeps, pursuit.sweeps_for(goal.target_error))}
    changes["keep_configurations"] = goal.keys.get("keep_configurations", True)
    return job.model_copy(update=changes), pursuit.pilot_cost.get("cpu_seconds", 0)


def _forecast(job: Job, ranks: int, pilot: float) -> Plan:
    intervals = len(job.grid())
    groups = min(max(1, ranks // intervals), job.repeats)
    chains = math.ceil(intervals / min(ranks, intervals))
    chain = _round_seconds(job, chains) * Schedule.of(job).rounds
    return Plan(
        job,
        ranks,
        cpu_seconds=pilot + START_SECONDS + job.repeats * (intervals * chain + REPEAT_SECONDS),
        wall_seconds=pilot / ranks
        + START_SECONDS
        + math.ceil(job.repeats / groups) * (chains * chain + REPEAT_SECONDS),
        pilot_cpu_seconds=pilot,
        memory_bytes=resources.rank_bytes(job, chains, root=True),
        disk_bytes=job.repeats * resources.repeat_bytes(job),
    )


class _Sample(World):
    """One rank that holds only the middle `chains`."""

    def __init__(self, chains: int) -> None:
        self.chains = chains

    def share(self, count: int) -> range:
        return range((count - self.chains) // 2, (count + self.chains) // 2)


def _round_seconds(job: Job, most: int) -> float:
    """The CPU time of one chain's round, on a rank that has up to `most` chains."""
    from llr_mpi.sampling.chains import Chains, Workplace  # numba is slow to import
    from llr_mpi.sampling.warm_up import compiled_model

    count = min(most, math.ceil(TRIAL_UPDATES / (job.exchange_sweeps * job.theory().variables)))
    resources.check_memory(job, World(), count)
    place = Workplace(compiled_model(job, World()), _Sample(count), 1, Meter(), resolve(job, {}))
    chains = Chains(job.model_copy(update={"thermalisation": 0}), 0, place)
    chains.enter()
    start = time.process_time()
    while (seconds := time.process_time() - start) < TRIAL_SECONDS:
        chains.step()
    return seconds / (chains.round * count)
