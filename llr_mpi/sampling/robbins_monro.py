"""The LLR method: in each interval, find the a at which ⟨E − E₀⟩ vanishes."""

import numpy as np
from numpy.typing import NDArray

from llr_mpi.intervals import Intervals
from llr_mpi.models.base import WEIGHTS

# Far from its root, a rejects every move, E freezes, and unclipped steps would run away.
LARGEST_STEP = 0.1


class RobbinsMonro:
    """Steers the weights exp(−aE) of some chains. `arrays` is all that it remembers."""

    def __init__(self, intervals: Intervals, first_guess: NDArray, thermal: int) -> None:
        self.half_width, self.thermal = intervals.half_width, thermal
        self.weights = np.zeros(len(intervals), WEIGHTS)
        self.weights["a"], self.weights["centre"] = first_guess, intervals.centre
        self.weights["lower"], self.weights["upper"] = intervals.lower, intervals.upper
        self.variance = self.half_width**2 / 3

    @property
    def arrays(self) -> dict[str, NDArray]:
        return {"a": self.weights["a"], "variance": self.variance}

    def update(self, iteration: int, x: NDArray, xx: NDArray) -> None:
        """Take one step, given an iteration's ⟨x⟩ and ⟨x²⟩, with x = E − E₀.

        As d⟨E⟩/da = −Var E, the step is a ← a + ⟨x⟩/((n + 1) Var E), with n = 0 after
        thermalisation. Var E is Δ²/3 in a narrow interval; in a wide one it is less.
        """
        if iteration < self.thermal:
            flat = self.half_width**2 / 3
            variance = np.clip(xx - x**2, 1e-8 * flat, flat)
            self.variance += (variance - self.variance) / max(1, iteration - self.thermal // 2 + 1)
            # Half a Newton step. Pressed to a wall, Newton overshoots by Δ/(Δ − |⟨x⟩|).
            step = 0.5 * x / variance * np.maximum(1 - np.abs(x) / self.half_width, 1e-4)
        else:
            step = x / ((iteration - self.thermal + 1) * self.variance)
        limit = LARGEST_STEP * np.maximum(1, np.abs(self.weights["a"]))
        self.weights["a"] += np.clip(step, -limit, limit)
