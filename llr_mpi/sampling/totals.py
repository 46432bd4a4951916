"""Histograms of E, divided by the weight with which they were sampled, and summed over time."""

import numpy as np
from numpy.typing import NDArray

from llr_mpi.intervals import Bins, Intervals
from llr_mpi.models.base import BINS, CONTROLS, Tables

SLOTS = 16


class Totals:
    """log_sum[chain, slot, bin] is ln Σ visits/w over one stretch of time, and so measures ln ρ.

    When the slots are full, each pair becomes one, so their size does not depend on how long
    the run will be. Every chain has room for `widest` bins; x is their distance from its centre.
    """

    def __init__(self, kind: int, intervals: Intervals, bins: Bins, widest: int) -> None:
        chains = len(intervals)
        self.tables = Tables(kind, np.zeros((chains, widest), BINS), np.zeros(chains, CONTROLS))
        self.tables.controls["bin_width"] = bins.width
        self.x = (np.arange(widest) + 0.5) * bins.width - intervals.half_width[:, None]
        self.log_sum = np.full((chains, SLOTS, widest), -np.inf)
        self.visits, self.iterations = np.zeros((chains, widest)), np.zeros(chains, np.int64)
        self.arrays = {name: getattr(self, name) for name in ("log_sum", "visits", "iterations")}
        self.arrays["bins"] = self.tables.bins

    def add(self, counted: NDArray, log_weight: NDArray) -> None:
        """Empty the bins, and add visits/w to the `counted` chains."""
        visits = self.tables.bins["visits"]
        span = 2 ** np.frexp(self.iterations // SLOTS)[1].astype(np.int64)  # iterations in a slot
        slot = self.iterations // span
        for full in np.flatnonzero(counted & (span > 1) & (self.iterations == span * SLOTS // 2)):
            sums = self.log_sum[full]
            sums[: SLOTS // 2], sums[SLOTS // 2 :] = np.logaddexp(sums[::2], sums[1::2]), -np.inf

        chain, bin_ = seen = np.nonzero((visits > 0) & counted[:, None])
        term = np.log(visits[seen]) - log_weight[seen]
        place = chain, slot[chain], bin_
        self.log_sum[place] = np.logaddexp(self.log_sum[place], term)
        self.visits[seen] += visits[seen]
        self.iterations += counted
        visits[:] = 0
