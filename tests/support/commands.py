"""Starting the program as users do, and comparing what it stores."""

import hashlib
import os
import subprocess
import sys
import time
from pathlib import Path

import h5py
import yaml

# A second or so of work, with swaps, winding moves and an odd number of intervals.
SMALL = {
    "model": "u1",
    "lattice": [4, 4, 4, 4],
    "energy_range": [0.55, 0.65],
    "intervals": 9,
    "repeats": 2,
    "sweeps": 1000,
    "seed": 1,
}

ENVIRONMENT = {
    **os.environ,
    "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
    # Open MPI refuses root, and more ranks than cores, unless it is told.
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
}


def write_job(folder, name="job.yaml", **changes):
    path = Path(folder) / name
    path.write_text(yaml.safe_dump({**SMALL, **changes}))
    return path


def command(*arguments, ranks=None, program=("-m", "llr_mpi")):
    launcher = ["mpiexec", "-n", str(ranks)] if ranks else []
    return [*launcher, sys.executable, *program, *map(str, arguments)]


def start(*arguments, env=None, **how):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(command(*arguments, **how), env={**ENVIRONMENT, **(env or {})}, **pipes)


def finish(process, status=0, timeout=240):
    """Wait for the exit status, or any of a tuple of them, and return (stdout, stderr)."""
    try:
        out, err = process.communicate(timeout=timeout)
    except subprocess.TimeoutExpired:
        process.kill()
        raise
    allowed = status if isinstance(status, tuple) else (status,)
    assert process.returncode in allowed, f"exit status {process.returncode}\n{out}\n{err}"
    return out, err


def cli(*arguments, status=0, **how):
    return finish(start(*arguments, **how), status)


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)


def stored_bits(folder):
    """A hash of every dataset of every finished repeat."""
    hashes = {}
    for path in sorted(Path(folder).glob("repeat-*.h5")):
        with h5py.File(path) as file:
            names = []
            file.visit(names.append)
            for name, data in ((n, file[n]) for n in names if isinstance(file[n], h5py.Dataset)):
                hashes[path.name, name] = hashlib.sha256(data[...].tobytes()).hexdigest()
    assert hashes, f"{folder} has no finished repeat"
    return hashes


def snapshot(folder):
    """The name, size and time of every file."""
    stats = {path: path.stat() for path in Path(folder).rglob("*") if path.is_file()}
    return {path: (stat.st_size, stat.st_mtime_ns) for path, stat in stats.items()}
