"""What all methods share, and the canonical one, whose weights never change."""

import numpy as np
from numpy.typing import NDArray

from llr_mpi.intervals import Intervals
from llr_mpi.models.base import NO_TABLES, WEIGHTS
from llr_mpi.sampling.totals import Totals

Record = dict[str, NDArray]  # of one iteration, with a row for each chain


class Method:
    """Steers the weights of some chains. `arrays` is all that it remembers."""

    means: tuple[str, ...] = ("x", "xx", "acceptance", "g")  # the tallies that are recorded
    tables = NO_TABLES
    totals: Totals | None = None

    def __init__(self, intervals: Intervals, a: NDArray) -> None:
        self.weights = np.zeros(len(intervals), WEIGHTS)
        self.weights["a"], self.weights["centre"] = a, intervals.centre
        self.weights["lower"], self.weights["upper"] = intervals.lower, intervals.upper
        self.arrays: dict[str, NDArray] = {}

    def record(self, tallies: NDArray) -> Record:
        """What is stored of an iteration."""
        means = {name: tallies[name] / tallies["count"] for name in self.means}
        return means | {"a": self.weights["a"].copy()}

    def update(self, iteration: int, record: Record) -> None:
        """Learn from the iteration that has just ended."""


class Canonical(Method):
    means = ("x", "xx", "xxx", "xxxx", "acceptance")
