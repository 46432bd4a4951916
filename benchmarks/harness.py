"""Timing a command from outside, and reading what a run says it cost."""

import contextlib
import json
import subprocess
import time
from pathlib import Path

import h5py
import psutil

from llr_mpi.cost import Cost, add_costs
from tests.support.commands import ENVIRONMENT


def timed(arguments: list[str], status: int = 0) -> tuple[float, float]:
    """Wall seconds, and the most megabytes that any one of its processes was seen to hold."""
    start, peak = time.perf_counter(), 0
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = psutil.Popen(arguments, env=ENVIRONMENT, **quiet)
    family, pause = [process], 0.005
    while process.poll() is None:
        with contextlib.suppress(psutil.NoSuchProcess):
            if pause < 0.02:  # ranks start early, and looking for them is slow
                family = [process, *process.children(recursive=True)]
            peak = max(peak, *(member.memory_info().rss for member in family))
        time.sleep(pause := min(0.02, 1.02 * pause))
    if process.returncode != status:
        raise RuntimeError(f"exit status {process.returncode} from {arguments}")
    return time.perf_counter() - start, peak / 1e6


def stored_cost(folder: Path) -> Cost:
    costs = []
    for path in folder.glob("repeat-*.h5"):
        with h5py.File(path) as file:
            costs.append(json.loads(file.attrs["cost"]))
    return add_costs(*costs)
