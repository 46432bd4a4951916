"""Wang–Landau and multicanonical sampling: a tabulated weight w ≈ 1/ρ flattens the histogram."""

import numpy as np
from numpy.typing import NDArray

from llr_mpi.intervals import Bins, Intervals
from llr_mpi.models.base import TABULATED, Theory
from llr_mpi.sampling.method import Method, Record
from llr_mpi.sampling.totals import Totals

SETTLING_PASSES = 2  # under the 1/t schedule, before the weights count as found
BATCH = 1 / 4  # of the time so far


class WangLandau(Method):
    """Each visit lowers ln w in its bin by the gain.

    The gain starts at 1, and is halved each time that the chain has passed from wall to wall,
    until it meets 1/t, with t the visits per bin. It then follows 1/t (Belardinelli and Pereyra).

    A weight that sinks under the chain's feet drives it out of slow places, which biases ρ by
    about τ/t. So once the visits count, they lower ln w in batches, long after they were made.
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
        self.pending = np.zeros(x.shape)
        names = ("pending", "time", "passes", "halved", "touched", "known", "counted")
        self.arrays |= {name: getattr(self, name) for name in names}
        self.arrays |= {"controls": self.tables.controls, **self.totals.arrays}

    def record(self, tallies: NDArray) -> Record:
        own = {"crossings": tallies["crossings"], "counted": self.counted}
        return super().record(tallies) | {name: values.copy() for name, values in own.items()}

    @property
    def log_weight(self) -> NDArray:
        """ln w at the centres of the bins."""
        return self.table["log_weight"] + self.table["coupling"] * self.totals.x

    def update(self, iteration: int, record: Record) -> None:
        """Under the 1/t schedule 1/w grows as t, so each visit adds 1/(t w) to the totals."""
        visits, counted = self.table["visits"].copy(), self.counted.copy()
        self.totals.add(counted, self.log_weight + np.log1p(self.time)[:, None])
        if not counted.all():
            self._search(iteration, visits * ~counted[:, None])
        self.pending[counted] += visits[counted]
        self._apply(counted & (self.pending.sum(axis=1) >= BATCH * self.time))

    def _apply(self, due: NDArray[np.bool_]) -> None:
        """Many small steps of ln w amount to one of 1/w."""
        for chain in np.flatnonzero(due):
            pending, gain = self.pending[chain], self.known[chain].sum() / self.time[chain]
            self.table["log_weight"][chain] -= np.log1p(gain * pending)
            self.time[chain] += pending.sum()
            pending[:] = 0

    def _search(self, iteration: int, visits: NDArray) -> None:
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
        self.gain[self.counted] = 0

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

    def _search(self, iteration: int, visits: NDArray) -> None:
        if self.given:
            self.counted[:] = iteration + 1 >= self.thermal
        else:
            super()._search(iteration, visits)

    def _apply(self, due: NDArray[np.bool_]) -> None:
        pass
