"""The processes that share a job. This is the world of one; `mpi.MpiWorld` is that of many."""

import contextlib
from collections.abc import Callable
from typing import Any

from numpy.typing import NDArray

from llr_mpi.errors import LlrError


class World:
    rank = 0
    size = 1
    library = "none"

    def broadcast[T](self, value: T) -> T:
        """Rank 0's value."""
        return value

    def gather[T](self, value: T) -> list[T]:
        """Every rank's value on rank 0, and an empty list on the others."""
        return [value]

    def maximum(self, values: NDArray) -> NDArray:
        """The element-wise maximum over ranks, on every rank."""
        return values

    def trade(self, array: NDArray, neighbour: int) -> None:
        """Swap the contents of a contiguous array with a neighbour that makes the same call."""
        raise ValueError("a single rank has no neighbour")

    def split(self, group: int) -> World:
        """The ranks that name the same group."""
        return self

    def abort_on_crash(self) -> contextlib.AbstractContextManager[None]:
        """End every rank if this one raises an error that the others do not share."""
        return contextlib.nullcontext()

    def together[T](self, work: Callable[[], T]) -> T:
        """Do `work` on every rank. If it raises an `LlrError` on any, raise that on all."""
        result: Any = None
        failure = None
        try:
            result = work()
        except LlrError as error:
            failure = error
        failures = [error for error in self.gather(failure) if error]
        failure = self.broadcast(min(failures, key=lambda e: e.exit_status, default=None))
        if failure:
            raise failure
        return result

    def on_root[T](self, work: Callable[[], T]) -> T:
        """Do `work` on rank 0, and give every rank its result or its `LlrError`."""
        result: Any = self.together(lambda: work() if self.rank == 0 else None)
        return self.broadcast(result)

    def share(self, count: int) -> range:
        """This rank's block of `count` neighbouring chains."""
        return block(count, self.rank, self.size)


def block(count: int, part: int, parts: int) -> range:
    return range(count * part // parts, count * (part + 1) // parts)
