"""From a job to its method, and to the start of each chain."""

import numpy as np
from numpy.typing import NDArray

from llr_mpi.job import Job
from llr_mpi.sampling.flat_histogram import Multicanonical, WangLandau
from llr_mpi.sampling.method import Canonical, Method
from llr_mpi.sampling.robbins_monro import LevelCounting, RobbinsMonro
from llr_mpi.schedule import Schedule


def method_of(job: Job, chains: range) -> Method:
    theory, grid, bins, thermal = job.theory(), job.grid(), job.bins(), Schedule.of(job).thermal
    intervals = grid[chains.start : chains.stop]
    if job.betas:
        return Canonical(intervals, -np.array(job.betas)[chains])
    guess = -theory.rough_coupling(intervals.centre / theory.terms)
    if not bins:
        return RobbinsMonro(intervals, guess, thermal)
    widest = round(2 * grid.half_width.max() / bins.width)
    if job.method == "llr":
        return LevelCounting(intervals, guess, thermal, bins, widest)
    if job.method == "wang-landau":
        return WangLandau(intervals, theory, thermal, bins, widest)
    method = Multicanonical(intervals, theory, thermal, bins, widest)
    if job.log_weights:
        given = bins.spread(len(job.log_weights))
        method.take(np.interp(intervals.centre[:, None] + method.totals.x, given, job.log_weights))
    return method


def hot_starts(job: Job, repeat: int) -> NDArray[np.bool_]:
    """`auto` starts in the phase that is stable. Where both may be, the repeats take turns."""
    transition = job.theory().first_order
    if job.start == "auto" and job.betas and transition:
        return np.abs(job.betas) < (transition.high if repeat % 2 else transition.low)
    return np.full(len(job.grid()), job.start == "hot")
