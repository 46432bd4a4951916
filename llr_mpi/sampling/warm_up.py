"""Compiling the kernels once for all ranks."""

import numpy as np

from llr_mpi.cost import Meter
from llr_mpi.job import Job
from llr_mpi.models.base import TALLIES, WEIGHTS, Model
from llr_mpi.parallel.world import World
from llr_mpi.sampling.exchange import Exchange


def compiled_model(job: Job, world: World) -> Model:
    """Rank 0 fills the disk cache first, so that the others only have to load from it."""
    model = job.theory().model(job.overrelaxation)
    world.on_root(lambda: _call_kernels(model))
    _call_kernels(model)
    return model


def _call_kernels(model: Model) -> None:
    nothing = model.cold(range(0))
    weights = np.zeros(0, WEIGHTS)
    model.advance(nothing, weights, np.zeros(0, TALLIES), 0, 0, 0)
    model.survey(nothing, weights, 0, 0)
    Exchange(World(), nothing, weights, 0, Meter())(0)
