"""The world of an MPI communicator. Importing this module starts MPI."""

import contextlib
import sys
import time
import traceback
from collections.abc import Iterator
from typing import Any

import numpy as np
from mpi4py import MPI
from numpy.typing import NDArray

from llr_mpi.errors import LlrError
from llr_mpi.parallel.world import World

MESSAGE_BYTES = 2**23  # bounds MPI's temporary copy, and stays far below its 2 GiB limit


class MpiWorld(World):
    def __init__(self, comm: Any = MPI.COMM_WORLD) -> None:
        self.comm, self.rank, self.size = comm, comm.rank, comm.size
        self.library = " ".join(MPI.Get_library_version().strip("\0").splitlines()[0].split())

    def broadcast[T](self, value: T) -> T:
        return self.comm.bcast(value)

    def gather[T](self, value: T) -> list[T]:
        return self.comm.gather(value) or []

    def maximum(self, values: NDArray) -> NDArray:
        self.comm.Allreduce(MPI.IN_PLACE, values, MPI.MAX)
        return values

    def trade(self, array: NDArray, neighbour: int) -> None:
        raw = array.reshape(-1).view(np.uint8)
        for start in range(0, len(raw), MESSAGE_BYTES):
            self.comm.Sendrecv_replace(raw[start : start + MESSAGE_BYTES], neighbour, 0, neighbour)

    def split(self, group: int) -> World:
        return MpiWorld(self.comm.Split(group, self.rank))

    @contextlib.contextmanager
    def abort_on_crash(self) -> Iterator[None]:
        try:
            yield
        except LlrError:
            raise  # `together` has given it to every rank
        except BaseException:
            print(f"rank {self.rank}: {traceback.format_exc()}", file=sys.stderr, flush=True)
            time.sleep(0.2)  # the launcher drops output that it has not forwarded yet
            self.comm.Abort(1)
