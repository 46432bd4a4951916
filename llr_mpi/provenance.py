"""The versions and the machine that finished a repeat, as stored with it."""

import datetime
import functools
import platform
from importlib import metadata
from typing import Any

from llvmlite import binding

from llr_mpi.parallel.world import World


@functools.cache
def _versions() -> dict[str, str]:
    packages = {name: metadata.version(name) for name in ("llr-mpi", "numba", "numpy", "h5py")}
    return {"python": platform.python_version(), **packages}


def provenance(world: World, threads: int) -> dict[str, Any]:
    return {
        "versions": {**_versions(), "mpi": world.library},
        "host": platform.node(),
        "cpu": binding.get_host_cpu_name(),
        "ranks": world.size,
        "threads": threads,
        "finished": datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds"),
    }
