"""Records: the raw data of a repeat, as named arrays of [iteration, interval, …]."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from llr_mpi.job import Job
from llr_mpi.storage import files

Records = dict[str, NDArray]

TOTALS = "totals"
PIECE_ROWS = 2**16  # iterations × intervals that are held in memory at once, about 5 MB


def length(records: Records) -> int:
    return len(records.get("a", ()))


def join(parts: Iterable[Records], axis: int) -> Records:
    filled = [part for part in parts if part]
    names = filled[0] if filled else ()
    return {name: np.concatenate([part[name] for part in filled], axis) for name in names}


def write(
    path: Path,
    job: Job,
    pieces: Iterable[Records],
    iterations: int,
    totals: Records | None = None,
    **details: Any,
) -> None:
    """Store the first `iterations` records of these consecutive pieces, and totals[interval, …]."""
    with files.new_hdf5(path, job, **details) as file:
        for name, values in (totals or {}).items():
            files.new_dataset(file, f"{TOTALS}/{name}", values[0], len(values))[...] = values
        start = 0
        for piece in pieces:
            for name, values in piece.items():
                if name not in file:
                    files.new_dataset(file, name, values[0], iterations)
                file[name][start : start + len(values)] = values[: iterations - start]
            start = min(iterations, start + length(piece))


def read(file: h5py.File, iterations: slice = slice(None)) -> Records:
    return {name: dataset[iterations] for name, dataset in file.items() if name != TOTALS}


def read_totals(file: h5py.File) -> Records:
    return read(file[TOTALS])


def pieces(file: h5py.File) -> Iterator[Records]:
    """The records, a few megabytes at a time."""
    iterations, intervals = file["a"].shape
    step = max(1, PIECE_ROWS // intervals)
    for first in range(0, iterations, step):
        yield read(file, slice(first, first + step))
