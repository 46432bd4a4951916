"""The memory and disk that a job needs, checked before any work."""

import os
import platform
import shutil
from collections import Counter

import psutil
from rich.filesize import decimal

from llr_mpi.errors import InputError
from llr_mpi.job import Job
from llr_mpi.parallel.world import World
from llr_mpi.schedule import Schedule
from llr_mpi.storage.folder import Folder

RANK_BYTES = 210 * 10**6  # Python, numba and the other libraries
RECORD_BYTES = 88  # of one interval in one iteration
BIN_BYTES = 170  # of one interval's tables and totals, for each bin


def _totals_bytes(job: Job) -> int:
    """Every interval's tables are as long as the widest one's."""
    bins, grid = job.bins(), job.grid()
    return int(BIN_BYTES * len(grid) * 2 * grid.half_width.max() / bins.width) if bins else 0


def checkpoint_bytes(job: Job) -> int:
    return len(job.grid()) * job.theory().field_bytes + _totals_bytes(job)


def repeat_bytes(job: Job) -> int:
    """The disk that a finished repeat takes. A kept checkpoint has a copy of the records."""
    records = RECORD_BYTES * len(job.grid()) * Schedule.of(job).iterations
    kept = records + checkpoint_bytes(job) if job.keep_configurations else 0
    return records + _totals_bytes(job) + kept


def rank_bytes(job: Job, chains: int, root: bool) -> int:
    """Saving copies a lattice twice, and the root gathers all totals."""
    intervals = len(job.grid())
    totals = _totals_bytes(job) * (2 * root * intervals + chains) // intervals
    return RANK_BYTES + (chains + 2) * job.theory().field_bytes + totals


def check_memory(job: Job, world: World, chains: int) -> None:
    """Call on every rank, with the chains that it will hold."""
    need = rank_bytes(job, chains, world.rank == 0)
    reports = world.gather((platform.node(), need, psutil.virtual_memory().available))

    def check() -> None:
        needs: Counter[str] = Counter()
        for host, amount, _ in reports:
            needs[host] += amount - RANK_BYTES * 2 // 3  # that much is shared, or in use already
        for host, _, free in reports:
            if needs[host] > free:
                raise InputError(
                    f"the job needs {decimal(needs[host])} of memory on one machine, which has "
                    f"{decimal(free)} free. Use fewer intervals, a smaller lattice or more machines"
                )

    world.on_root(check)


def check_disk(job: Job, folder: Folder, repeats: list[int]) -> None:
    out = folder.path
    size = repeat_bytes(job)
    need = sum(max(0, size - folder.bytes_of(repeat)) for repeat in repeats)
    existing = next(
        path for path in (out.absolute(), *out.absolute().parents) if os.path.exists(path)
    )
    if need > (free := shutil.disk_usage(existing).free):
        raise InputError(
            f"the job needs {decimal(need)} of disk in {out}, which has {decimal(free)} free. "
            "Set keep_configurations: false, raise iteration_sweeps, or use another disk"
        )
