"""The energy intervals, in units of E."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Intervals:
    """Interval i is |E − centre[i]| ≤ half_width[i], by rising centre."""

    centre: NDArray
    half_width: NDArray

    @classmethod
    def even(cls, low: float, high: float, count: int, overlap: float) -> "Intervals":
        """Equal intervals that cover [low, high]; neighbours share `overlap` of their width."""
        half_width = (high - low) / 2 / (1 + (count - 1) * (1 - overlap))
        centre = np.linspace(low + half_width, high - half_width, count)
        return cls(centre, np.full(count, half_width))

    @classmethod
    def between(cls, walls: NDArray) -> "Intervals":
        """From one row of (lower, upper) for each interval."""
        return cls(walls.mean(axis=1), (walls[:, 1] - walls[:, 0]) / 2)

    def __len__(self) -> int:
        return len(self.centre)

    def __getitem__(self, which: slice | NDArray) -> "Intervals":
        return Intervals(self.centre[which], self.half_width[which])

    @property
    def lower(self) -> NDArray:
        return self.centre - self.half_width

    @property
    def upper(self) -> NDArray:
        return self.centre + self.half_width
