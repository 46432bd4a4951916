"""How far configurations travel between the intervals."""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray


class Travel:
    """The lowest and highest interval in which each configuration has been seen."""

    def __init__(self, intervals: int) -> None:
        self.lowest, self.highest = np.full(intervals, intervals), np.zeros(intervals, int)

    def following(self, pieces: Iterable[dict[str, NDArray]]) -> Iterator[dict[str, NDArray]]:
        """Pass the records on, and note where the walkers are."""
        for piece in pieces:
            place = np.empty_like(piece["walker"])
            np.put_along_axis(place, piece["walker"], np.arange(place.shape[1])[None], axis=1)
            self.lowest = np.minimum(self.lowest, place.min(axis=0))
            self.highest = np.maximum(self.highest, place.max(axis=0))
            yield piece

    @property
    def mean_span(self) -> float:
        """The intervals that a configuration has covered."""
        return float(np.mean(self.highest - self.lowest + 1))

    @property
    def end_to_end(self) -> int:
        """The configurations that have been at both ends of the range."""
        return int(np.sum(self.highest - self.lowest + 1 == len(self.lowest)))
