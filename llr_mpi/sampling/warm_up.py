"""Compiling the kernels once for all ranks."""

import numpy as np

from llr_mpi.cost import Meter
from llr_mpi.job import Job
from llr_mpi.models.base import NO_TABLES, TALLIES, WEIGHTS, Model, Tables
from llr_mpi.parallel.world import World
from llr_mpi.sampling.choice import method_of
from llr_mpi.sampling.exchange import Exchange, accepts, gain
from llr_mpi.vector.compile import entry_point


def compiled_model(job: Job, world: World) -> Model:
    """Rank 0 fills the disk cache first, so that the others only have to load from it."""
    model, tables = job.theory().model(job.moves), method_of(job, range(0)).tables
    world.on_root(lambda: _call_kernels(model, tables, world.size > 1))
    _call_kernels(model, tables, world.size > 1)
    return model


def _call_kernels(model: Model, tables: Tables, between_ranks: bool) -> None:
    nothing, weights = model.cold(range(0)), np.zeros(0, WEIGHTS)
    for used in (NO_TABLES, tables):  # the entry into an interval has no tables
        model.advance(nothing, weights, np.zeros(0, TALLIES), 0, 0, 0, used)
    model.survey(nothing, weights, 0, 0)
    Exchange(World(), nothing, weights, tables, 0, Meter())(0)
    if between_ranks:
        entry_point(gain)(np.zeros(1, WEIGHTS), NO_TABLES.weighing, 0, 0.0, 0.0)
        entry_point(accepts)(np.uint64(0), 0, 0, 0.0)
