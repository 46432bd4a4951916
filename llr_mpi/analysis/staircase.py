"""ln ρ level by level, or bin by bin, where the analysis starts from histograms."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.interpolate import make_interp_spline
from scipy.special import logsumexp

from llr_mpi.analysis.density import Density, Quadrature
from llr_mpi.intervals import Intervals
from llr_mpi.models.base import System

SLOPE_REACH = 1 / 128  # of the range


class Staircase(Density):
    """Each interval is one level, and a[row, k] the slope of ln ρ on the way up to level k.

    Sums over the levels replace integrals, so nothing is corrected for a width.
    """

    def __init__(self, intervals: Intervals, system: System, a: NDArray) -> None:
        self.intervals, self.system, self.a = intervals, system, a
        self.knots = np.concatenate([intervals.lower[:1], intervals.centre, intervals.upper[-1:]])

    @property
    def normalised(self) -> bool:
        levels = self.system.levels
        return bool(levels) and (self._holds_the_bulk or self.knots[-1] > self.system.terms)

    @property
    def _holds_the_bulk(self) -> bool:
        levels = self.system.levels
        return (
            levels is not None and self.knots[0] < levels.bulk[0] < levels.bulk[1] < self.knots[-1]
        )

    @cached_property
    def at_levels(self) -> NDArray:
        """ln ρ. The number of all states fixes its constant, or else that of the ground states."""
        centre, levels = self.intervals.centre, self.system.levels
        log_rho = np.cumsum(self.a * np.diff(centre, prepend=centre[0]), axis=-1)
        if not (levels and self.normalised):
            return log_rho
        if self._holds_the_bulk:
            return log_rho - logsumexp(log_rho, axis=-1, keepdims=True) + levels.log_states
        return log_rho - log_rho[:, -1:] + levels.log_ground_states

    def curve(self, values: NDArray) -> Callable[[NDArray], NDArray]:
        """Straight lines between the levels."""
        centre = self.intervals.centre
        return lambda energy: (
            values if energy is centre else make_interp_spline(centre, values, 1, axis=-1)(energy)
        )

    def log_rho(self, energy: NDArray) -> NDArray:
        return self.curve(self.at_levels)(energy)

    def secant(self, energy: NDArray, reach: float | NDArray) -> NDArray:
        """The mean slope within `reach` of each energy."""
        ends = self.intervals.centre[[0, -1]]
        low, high = (np.clip(energy + sense * reach, *ends) for sense in (-1, 1))
        return (self.log_rho(high) - self.log_rho(low)) / (high - low)

    def slope(self, energy: NDArray) -> NDArray:
        """Smoothed, as single steps are noisy, and near a ground state irregular."""
        jump = self.system.levels.jump if self.system.levels else 2 * self.intervals.half_width[0]
        return self.secant(energy, max(jump, SLOPE_REACH * np.ptp(self.knots)))

    def sharpened(self, steps: int = 1) -> Density:
        return self

    def unblurred(self, means: NDArray, steps: int = 1) -> NDArray:
        return means

    def thinnings(self) -> list[NDArray]:
        return []

    def quadrature(self) -> Quadrature:
        width = 2 * self.intervals.half_width
        return Quadrature(self.intervals.centre, width, np.log(width[0]) * bool(self.system.levels))
