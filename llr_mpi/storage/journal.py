"""The records of an unfinished repeat, which rank 0 keeps.

Whole pieces go to files of their own, so memory and the cost of a checkpoint do not grow with
the run. A piece depends on the job alone: a task that writes it again changes nothing.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from llr_mpi.cost import Cost
from llr_mpi.job import Job
from llr_mpi.storage import files, records
from llr_mpi.storage.records import Records


class Journal:
    def __init__(self, work: Path, job: Job) -> None:
        self.work, self.job = work, job
        self.piece_length = max(1, records.PIECE_ROWS // len(job.grid()))
        self.filed = 0  # iterations in whole pieces
        self.tail: Records = {}
        self.cost: Cost = {}

    def __len__(self) -> int:
        return self.filed + records.length(self.tail)

    def _piece_path(self, start: int) -> Path:
        return self.work / f"records-{start}-{start + self.piece_length}.h5"

    def extend(self, new: Records) -> None:
        self.tail, size = records.join([self.tail, new], axis=0), self.piece_length
        while records.length(self.tail) >= size:
            piece = {name: values[:size] for name, values in self.tail.items()}
            records.write(self._piece_path(self.filed), self.job, [piece], size)
            self.tail = {
                name: values[size:] for name, values in self.tail.items() if values[size:].size
            }
            self.filed += size

    def pieces(self) -> Iterator[Records]:
        for start in range(0, self.filed, self.piece_length):
            with files.open_hdf5(self._piece_path(start), self.job) as file:
                piece = records.read(file)
            yield piece
        if self.tail:
            yield self.tail

    def save(self, path: Path, **details: Any) -> None:
        """Write what is not yet in a whole piece."""
        details.update(filed=self.filed, piece_length=self.piece_length, cost=self.cost)
        records.write(path, self.job, [self.tail], records.length(self.tail), **details)

    def load(self, path: Path, *names: str) -> list[Any]:
        """Continue from a saved journal, and return the details named."""
        with files.open_hdf5(path, self.job) as file:
            self.filed, self.cost = files.detail(file, "filed"), files.detail(file, "cost")
            self.piece_length, self.tail = files.detail(file, "piece_length"), records.read(file)
            return [files.detail(file, name) for name in names]
