"""`run`: check a job, share its repeats among the ranks, and drive them."""

import copy
import os
import sys
from collections.abc import Mapping
from dataclasses import dataclass

from rich.filesize import decimal

from llr_mpi import resources
from llr_mpi.cost import Meter
from llr_mpi.errors import InputError
from llr_mpi.goal import Goal
from llr_mpi.job import Job
from llr_mpi.jobfile import JobSource, load_request
from llr_mpi.observables import Observable, resolve, with_observables
from llr_mpi.parallel import launcher
from llr_mpi.parallel.world import World
from llr_mpi.report.progress import Bar, Display, Lines, News
from llr_mpi.sampling.pacer import Pacer
from llr_mpi.schedule import Schedule
from llr_mpi.storage.checkpoints import Checkpoints
from llr_mpi.storage.folder import Folder
from llr_mpi.weights import with_weights

THREAD_UPDATES = 2 * 10**5  # in a round; with less, handing work to a thread costs more than it


def run(
    job: JobSource,
    out: str | os.PathLike[str],
    *,
    threads: int | None = None,
    repeat: int | range | None = None,
    max_time: float | None = None,
    observables: Mapping[str, Observable] | None = None,
    only_pilots: bool = False,
    quiet: bool = False,
    world: World | None = None,
) -> None:
    """Run a job into the folder `out`, or resume it. Under MPI, call this on every rank.

    `job` is a path, a mapping of a job file's keys, or a `Job`. `repeat` picks one repeat or a
    range of them. After `max_time` seconds, Ctrl-C, SIGUSR1 or SIGTERM, this writes a checkpoint
    and raises `Stopped`. Bad input raises `InputError`, on every rank. `observables` are
    named functions of a configuration, which are measured after each iteration. `only_pilots`
    ends a job with a `target_error` before its main run.
    """
    pacer, meter, folder = Pacer(max_time), Meter(), Folder(out)
    everyone, functions = world or launcher.connect(), observables or {}
    with everyone.abort_on_crash(), pacer.catching_signals():
        if threads is not None and threads < 1:
            raise InputError(f"threads must be at least 1, not {threads}")
        if max_time is not None and not max_time > 0:
            raise InputError(f"max-time must be above 0 seconds, not {max_time}")
        request = everyone.on_root(lambda: with_observables(load_request(job), functions))
        call = _Call(everyone, pacer, meter, threads, functions, quiet)
        if isinstance(request, Job):
            call.run_job(everyone.on_root(lambda: with_weights(request, folder)), folder, repeat)
        elif repeat is None:
            call.pursue(request, folder, only_pilots)
        else:
            raise InputError("repeat: a job with target_error has stages; `submit` shares them out")


@dataclass
class _Call:
    """What one call of `run` brings to each job that it runs."""

    everyone: World
    pacer: Pacer
    meter: Meter
    threads: int | None
    observables: Mapping[str, Observable]
    quiet: bool

    def pursue(self, goal: Goal, home: Folder, only_pilots: bool) -> None:
        from llr_mpi.planning.stages import next_stage  # scipy is slow to import

        while stage := self.everyone.on_root(lambda: next_stage(goal, home)):
            if only_pilots and stage.folder.path == home.path:
                return
            self.everyone.on_root(lambda: stage.commit(home))
            self.run_job(stage.job, stage.folder, None, f"{stage.title}: ")

    def run_job(
        self, job: Job, folder: Folder, repeat: int | range | None, title: str = ""
    ) -> None:
        everyone = self.everyone
        todo = everyone.on_root(lambda: _unfinished(job, folder, repeat))
        if not todo:
            return
        functions = everyone.together(lambda: resolve(job, self.observables))

        # Ranks beyond one for each interval form further groups, which take other repeats.
        intervals = len(job.grid())
        groups = min(max(1, everyone.size // intervals), len(todo))
        group = min(everyone.rank // intervals, groups)
        team, mine = everyone.split(group), todo[group::groups] if group < groups else []

        chains, alone = len(team.share(intervals)), len(mine) if team.size == 1 else 1
        threads, abreast = _use_of_cores(job, self.threads, chains, alone)
        resources.check_memory(job, everyone, chains * abreast if mine else 0)
        everyone.on_root(lambda: _claim(job, folder, todo))
        first = Bar if sys.stderr.isatty() else Lines
        shown = Display if self.quiet or team.rank else News if group else first
        saved = (Checkpoints(folder.work_path(k)).newest_round() for k in mine[::abreast])
        rounds = Schedule.of(job).rounds
        display = shown(len(mine[::abreast]), rounds, sum(saved) if shown is first else 0)
        if everyone.rank == 0:
            cores = everyone.size, groups, threads * abreast
            display.say(title + _announcement(job, len(todo), *cores))

        from llr_mpi.sampling.chains import Workplace  # numba is slow to import
        from llr_mpi.sampling.driver import Setting
        from llr_mpi.sampling.repeats import run_abreast, run_in_turn
        from llr_mpi.sampling.warm_up import compiled_model

        place = Workplace(compiled_model(job, everyone), team, threads, self.meter, functions)
        # Each job forms its own groups, which must all begin with the same stride.
        setting = Setting(job, folder, place, copy.copy(self.pacer), display)
        with display.showing():
            if abreast > 1:
                everyone.together(lambda: run_abreast(setting, mine, abreast))
            else:
                everyone.together(lambda: run_in_turn(setting, mine, loud=groups > 1))
        self.meter = Meter()


def _unfinished(job: Job, folder: Folder, repeat: int | range | None) -> list[int]:
    wanted = range(job.repeats) if repeat is None else repeat
    if not isinstance(wanted, range):
        wanted = range(wanted, wanted + 1)
    if not wanted or wanted[0] < 0 or wanted[-1] >= job.repeats:
        raise InputError(f"no such repeat: the job's repeats are 0 to {job.repeats - 1}")
    folder.admit(job)
    todo = folder.unfinished(job, wanted)
    stored = folder.job() if os.path.exists(folder.job_path) else None
    if not todo and (not stored or stored.sweeps > job.sweeps or stored.estimate != job.estimate):
        folder.claim(job)  # there is no work, but the analysis has to know
    return todo


def _claim(job: Job, folder: Folder, todo: list[int]) -> None:
    resources.check_disk(job, folder, todo)
    folder.claim(job)


def _use_of_cores(job: Job, threads: int | None, chains: int, repeats: int) -> tuple[int, int]:
    """Threads for each repeat, and repeats at a time: several, if one has too few chains."""
    cores = threads or launcher.default_threads()
    shares = chains * job.exchange_sweeps * job.theory().variables // THREAD_UPDATES
    if chains < min(cores, repeats) and shares and not job.observables:
        return 1, min(cores, repeats)
    return threads or max(1, min(cores, chains, shares)), 1


def _announcement(job: Job, repeats: int, ranks: int, groups: int, threads: int) -> str:
    intervals, unit = len(job.grid()), "couplings" if job.betas else "intervals"
    text = (
        f"{repeats} repeat(s) to run, of {intervals} {unit} with {job.thermalisation} + "
        f"{job.sweeps} sweeps, on {ranks} rank(s) × {threads} thread(s); "
        f"about {decimal(repeats * resources.repeat_bytes(job))} of disk"
    )
    if job.keep_configurations:
        kept = decimal(repeats * resources.checkpoint_bytes(job))
        text += f", of which {kept} is for keep_configurations"
    if groups > 1:
        text += f". {groups} groups of ranks take different repeats"
    if ranks > groups * intervals:
        text += f". {ranks - groups * intervals} rank(s) have no work"
    return text
