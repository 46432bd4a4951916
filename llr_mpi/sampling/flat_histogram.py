"""Wang–Landau and multicanonical sampling: a tabulated weight w ≈ 1/ρ flattens the histogram."""

import numpy as np
from numpy.typing import NDArray

from llr_mpi.intervals import Bins, Intervals
from llr_mpi.models.base import TABULATED, Theory
from llr_mpi.sampling.method import Method, Record
from llr_mpi.sampling.totals import Totals

SETTLING_PASSES = 2  # under the 1/t schedule, before the weights count as found


class WangLandau(Method):
    """Each visit lowers ln w in its bin by the gain.

    The gain starts at 1, and is halved each time that the chain has passed from wall to wall,
    until it meets 1/t, with t the visits per bin. It then follows 1/t (Belardinelli and Pereyra).
    """

    means = ("x", "xx", "acceptance")

    def __init__(
        self, intervals: Intervals, theory: Theory, thermal: int, bins: Bins, widest: int
    ) -> None:
        super().__init__(intervals, -theory.rough_coupling(intervals.centre / theory.terms))
        self.totals: Totals = Totals(TABULATED, intervals, bins, widest)
        self.tables, self.thermal, x = self.totals.tables, thermal, self.totals.x
        self.gain, self.table = self.tables.controls["gain"], self.tables.bins
        self.gain[:] = 1

        # The first guess joins the bins' straight pieces of ln w into one curve.
        coupling = theory.rough_coupling((intervals.centre[:, None] + x) / theory.terms)
        self.guess = (np.cumsum(coupling, axis=1) - coupling / 2) * bins.width - coupling * x
        self.table["coupling"], self.table["log_weight"] = coupling, self.guess

        # Of as many levels in a row as one update can cross, one exists.
        reach = theory.levels.jump if theory.levels else bins.width
        half_width = intervals.half_width[:, None]
        self.inside = np.abs(x) < half_width
        self.at_walls = np.stack([self.inside & (s * x > half_width - reach) for s in (-1, 1)], 1)

        self.time, self.passes = np.zeros((2, len(intervals)))
        self.halved = np.ones(len(intervals))
        self.touched, self.known = np.zeros((len(intervals), 2), bool), np.zeros(x.shape, bool)
        self.counted = np.zeros(len(intervals), bool)
        names = ("time", "passes", "halved", "touched", "known", "counted")
        self.arrays |= {name: getattr(self, name) for name in names}
        self.arrays |= {"controls": self.tables.controls, **self.totals.arrays}

    def record(self, tallies: NDArray) -> Record:
        own = {"crossings": tallies["crossings"], "gain": self.gain, "counted": self.counted}
        return super().record(tallies) | {name: values.copy() for name, values in own.items()}

    @property
    def log_weight(self) -> NDArray:
        """ln w at the centres of the bins."""
        return self.table["log_weight"] + self.table["coupling"] * self.totals.x

    def update(self, iteration: int, record: Record) -> None:
        """Wang and Landau's estimate of ρ is 1/w. Only its growth from now on is counted."""
        visits = self.table["visits"].copy()
        self.totals.add(self.counted, self.log_weight, -np.expm1(-self.gain[:, None] * visits))
        self._learn(iteration, visits)

    def _learn(self, iteration: int, visits: NDArray) -> None:
        seen = visits > 0
        self.known |= seen
        self.time += visits.sum(axis=1)
        self.touched |= (seen[:, None] & self.at_walls).any(axis=-1)
        passed, floor = self.touched.all(axis=1), self.known.sum(axis=1) / self.time
        self.touched[passed] = False
        self.passes += passed & (self.halved <= floor)
        self.halved[passed] /= 2
        self.gain[:] = np.where(self.passes > 0, floor, np.maximum(self.halved, floor))
        self.counted |= (self.passes >= SETTLING_PASSES) & (iteration + 1 >= self.thermal)

        # A bin that is found late would hold the chain for long, unless it sinks with the rest.
        index = np.arange(visits.shape[1])
        for chain in np.flatnonzero((self.inside & ~self.known).any(axis=1) & ~self.counted):
            known, offset = self.known[chain], self.table["log_weight"][chain] - self.guess[chain]
            filled = self.guess[chain] + np.interp(index, index[known], offset[known])
            self.table["log_weight"][chain, ~known] = filled[~known]


class Multicanonical(WangLandau):
    """Berg and Neuhaus: once the weights are found they stay fixed, and production begins."""

    given = False

    def take(self, log_weight: NDArray) -> None:
        """Start from weights that are good already, given at the centres of the bins."""
        self.table["log_weight"] = log_weight - self.table["coupling"] * self.totals.x
        self.gain[:], self.counted[:], self.given = 0, not self.thermal, True

    def update(self, iteration: int, record: Record) -> None:
        visits = self.table["visits"].copy()
        self.totals.add(self.counted, self.log_weight)
        if self.given:
            self.counted[:] = iteration + 1 >= self.thermal
        elif not self.counted.all():
            self._learn(iteration, visits)
            self.gain[self.counted] = 0
