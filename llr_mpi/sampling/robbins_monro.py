"""The LLR method: in each interval, find the a at which ⟨E − E₀⟩ vanishes."""

import numpy as np
from numpy.typing import NDArray

from llr_mpi.intervals import Bins, Intervals
from llr_mpi.models.base import COUNTED
from llr_mpi.sampling.method import Method, Record
from llr_mpi.sampling.totals import Totals

# Far from its root, a rejects every move, E freezes, and unclipped steps would run away.
LARGEST_STEP = 0.1


class RobbinsMonro(Method):
    def __init__(self, intervals: Intervals, first_guess: NDArray, thermal: int) -> None:
        super().__init__(intervals, first_guess)
        self.half_width, self.thermal = intervals.half_width, thermal
        self.arrays |= {"a": self.weights["a"], "variance": self.half_width**2 / 3}

    def update(self, iteration: int, record: Record) -> None:
        """Take one step, given an iteration's ⟨x⟩ and ⟨x²⟩, with x = E − E₀.

        As d⟨E⟩/da = −Var E, the step is a ← a + ⟨x⟩/((n + 1) Var E), with n = 0 after
        thermalisation. Var E is Δ²/3 in a narrow interval; in a wide one it is less.
        """
        x, xx, remembered = record["x"], record["xx"], self.arrays["variance"]
        if iteration < self.thermal:
            flat = self.half_width**2 / 3
            variance = np.clip(xx - x**2, 1e-8 * flat, flat)
            remembered += (variance - remembered) / max(1, iteration - self.thermal // 2 + 1)
            # Half a Newton step. Pressed to a wall, Newton overshoots by Δ/(Δ − |⟨x⟩|).
            step = 0.5 * x / variance * np.maximum(1 - np.abs(x) / self.half_width, 1e-4)
        else:
            step = x / ((iteration - self.thermal + 1) * remembered)
        limit = LARGEST_STEP * np.maximum(1, np.abs(self.weights["a"]))
        self.weights["a"] += np.clip(step, -limit, limit)


class LevelCounting(RobbinsMonro):
    """For a discrete spectrum: the visits to a level, times exp(aE), measure its ρ."""

    def __init__(
        self, intervals: Intervals, first_guess: NDArray, thermal: int, bins: Bins, widest: int
    ) -> None:
        super().__init__(intervals, first_guess, thermal)
        self.totals: Totals = Totals(COUNTED, intervals, bins, widest)
        self.tables = self.totals.tables
        self.arrays |= self.totals.arrays

    def update(self, iteration: int, record: Record) -> None:
        counted = np.full(len(self.weights), iteration >= self.thermal)
        self.totals.add(counted, -self.weights["a"][:, None] * self.totals.x)
        super().update(iteration, record)
