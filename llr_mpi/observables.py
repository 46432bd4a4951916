"""Users' own observables, and configurations as plain arrays."""

import math
import os
import pkgutil
from collections.abc import Callable, Mapping

import numpy as np
from numpy.typing import NDArray

from llr_mpi.errors import InputError
from llr_mpi.goal import Goal
from llr_mpi.job import Job
from llr_mpi.jobfile import load_request
from llr_mpi.storage import checkpoints
from llr_mpi.storage.folder import Folder

Observable = Callable[[NDArray], float]


def with_observables(job: Job | Goal, functions: Mapping[str, Observable]) -> Job | Goal:
    """The job with these functions named in it, so that a resumed run must have them too."""
    if not functions:
        return job
    keys = job.as_keys() if isinstance(job, Goal) else job.model_dump()
    names = {name: f"python:{name}" for name in functions}
    return load_request(keys | {"observables": keys.get("observables", {}) | names})


def resolve(job: Job, functions: Mapping[str, Observable]) -> dict[str, Observable]:
    """Import the job's observables, and try each on an ordered configuration."""
    found = {}
    for name, path in job.observables.items():
        try:
            found[name] = functions.get(name) or pkgutil.resolve_name(path)
            evaluate(name, found[name], job.theory().ordered(1.0))
        except Exception as error:  # whatever the user's module raises
            raise InputError(f"observables, {name}: cannot use {path}: {error}") from None
    return found


def evaluate(name: str, function: Observable, configuration: NDArray) -> float:
    value = function(configuration)
    if np.ndim(value) or not np.isrealobj(value) or not math.isfinite(value):
        raise ValueError(f"{name} must return one finite real number, not {value!r:.60}")
    return float(value)


def configuration(folder: str | os.PathLike[str], repeat: int, interval: int) -> NDArray:
    """An interval's configuration at the repeat's last checkpoint.

    For U(1) it is U[x0, x1, …, mu], of complex numbers. `numpy.save` stores it as it is.
    """
    stored = Folder(folder)
    job = stored.job()
    if not 0 <= interval < len(job.grid()):
        raise InputError(f"no such interval: the job's are 0 to {len(job.grid()) - 1}")
    found = checkpoints.Checkpoints(stored.work_path(repeat)).newest_first()
    if not found:
        raise InputError(f"repeat {repeat} has no checkpoint; see the key keep_configurations")
    return checkpoints.read_configuration(found[0], job, interval)


def measure(links: NDArray) -> dict[str, float | list[float]]:
    """The energy per plaquette and the built-in observables of a U(1) configuration.

    `links` is [x0, x1, …, mu], of unit complex numbers or of real angles.
    """
    from llr_mpi.models.u1.theory import U1Theory

    links = np.asarray(links) if np.iscomplexobj(links) else np.exp(1j * np.asarray(links))
    *extents, directions = links.shape or (0,)
    if not (2 <= directions == len(extents) <= 4 and min(extents) >= 2):
        raise InputError(
            f"a configuration is [x0, x1, …, mu] in 2 to 4 dimensions, not {links.shape}"
        )
    if not np.allclose(np.abs(links), 1, atol=1e-4):
        raise InputError("the links of a configuration must have modulus 1")
    theory = U1Theory(tuple(extents))
    model = theory.model(theory.moves)
    batch = model.cold(range(1))
    model.restore(batch, 0, links)
    found = {name: values[0].tolist() for name, values in model.measure(batch).items()}
    return {"energy": float(batch.state["energy"][0]) / theory.terms, **found}
