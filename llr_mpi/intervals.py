"""The energy intervals and the bins of histograms, in units of E."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from llr_mpi.models.base import Theory

TINY_TERMS = 400
ROUNDING = 1e-6  # of a bin


@dataclass(frozen=True)
class Intervals:
    """Interval i is |E − centre[i]| ≤ half_width[i], by rising centre."""

    centre: NDArray
    half_width: NDArray

    @classmethod
    def even(cls, low: float, high: float, count: int, overlap: float) -> Intervals:
        """Equal intervals that cover [low, high]; neighbours share `overlap` of their width."""
        half_width = (high - low) / 2 / (1 + (count - 1) * (1 - overlap))
        centre = np.linspace(low + half_width, high - half_width, count)
        return cls(centre, np.full(count, half_width))

    @classmethod
    def between(cls, walls: NDArray) -> Intervals:
        """From one row of (lower, upper) for each interval."""
        return cls(walls.mean(axis=1), (walls[:, 1] - walls[:, 0]) / 2)

    def __len__(self) -> int:
        return len(self.centre)

    def __getitem__(self, which: slice | NDArray) -> Intervals:
        return Intervals(self.centre[which], self.half_width[which])

    @property
    def lower(self) -> NDArray:
        return self.centre - self.half_width

    @property
    def upper(self) -> NDArray:
        return self.centre + self.half_width


@dataclass(frozen=True)
class Bins:
    """`count` equal bins from `origin` up. In a discrete spectrum each is centred on one level."""

    origin: float
    width: float
    count: int
    margins: tuple[int, int] = (0, 0)  # the bins below and above the job's range

    @classmethod
    def covering(cls, theory: Theory, low: float, high: float) -> Bins:
        """For the range of e from `low` to `high`."""
        terms, width = theory.terms, theory.bin_width(low, high)
        if not theory.levels:
            count = math.ceil((high - low) * terms / width - ROUNDING)
            return cls(low * terms, (high - low) * terms / count, count)
        deepest = math.floor((1 - max(low, theory.spectrum[0])) * terms / width + ROUNDING)
        shallowest = math.ceil((1 - high) * terms / width - ROUNDING)
        # On a tiny lattice, a wall can cut off a notable part of the level next to it: stripes.
        margin = 2 * theory.levels.jump // theory.levels.spacing * (terms <= TINY_TERMS)
        bottom = round((1 - theory.spectrum[0]) * terms / width)
        below, above = min(margin, bottom - deepest), min(margin, shallowest)
        origin, count = terms - (deepest + below + 0.5) * width, deepest - shallowest + 1
        return cls(origin, width, below + count + above, (below, above))

    @property
    def asked_for(self) -> NDArray[np.bool_]:
        return np.pad(np.ones(self.count - sum(self.margins), bool), self.margins)

    @property
    def centres(self) -> NDArray:
        return self.origin + (np.arange(self.count) + 0.5) * self.width

    def spread(self, count: int) -> NDArray:
        """Evenly spaced energies, from the first centre to the last."""
        return np.linspace(self.centres[0], self.centres[-1], count)

    def index(self, energy: NDArray) -> NDArray:
        return np.clip((energy - self.origin) // self.width, 0, self.count - 1).astype(int)

    def spans(self, intervals: Intervals) -> list[slice]:
        """The bins of each of these snapped intervals."""
        ends = (
            self.index(intervals.lower + self.width / 2),
            self.index(intervals.upper - self.width / 2) + 1,
        )
        return list(map(slice, *(end.tolist() for end in ends), strict=True))

    def snapped(self, intervals: Intervals, theory: Theory) -> Intervals:
        """Widened to whole bins, so that neighbours share one at least.

        Near an end of a discrete spectrum levels are missing. So intervals there reach that end,
        and further inwards.
        """
        lower, upper = intervals.lower, intervals.upper
        if theory.levels:
            jump, (least, most) = theory.levels.jump, np.multiply(theory.spectrum, theory.terms)
            top, bottom = upper > most - 3 * jump, lower < least + 3 * jump
            lower = np.where(bottom, least, lower - 2 * jump * top)
            upper = np.where(top, most, upper + 2 * jump * bottom)
        first = np.floor((lower - self.origin) / self.width - 0.5 + ROUNDING)
        last = np.ceil((upper - self.origin) / self.width - 0.5 - ROUNDING)
        walls = np.clip(np.column_stack([first, last + 1]), 0, self.count)
        walls.sort(axis=0)
        walls[0, 0], walls[-1, 1] = 0, self.count
        return Intervals.between(self.origin + self.width * walls)
