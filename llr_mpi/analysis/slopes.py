"""What the analysis starts from, whether that came from a run or from another code's table."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from llr_mpi.analysis.density import Density
from llr_mpi.analysis.staircase import Staircase
from llr_mpi.intervals import Intervals
from llr_mpi.models.base import System


@dataclass(frozen=True)
class Check:
    """A test of the data. `where` marks the intervals that it spoils; none if it is passed."""

    key: str
    fault: str  # as in "there is …"
    where: NDArray[np.bool_]
    remedy: str
    figure: str = ""  # what was measured, in words

    def place(self, e: NDArray, unit: str = "interval") -> str:
        found = e[self.where]
        return f"{len(found)} {unit}(s), from e = {found[0]:.4f} to {found[-1]:.4f}"


@dataclass(frozen=True)
class Counted:
    """What a run with histograms adds, in which each of the `Slopes.intervals` is one level."""

    shown: Intervals  # where a(E) is listed
    a: NDArray  # [repeat, block, shown]
    samples: NDArray  # the measurements of the observables, for each level
    listed: NDArray[np.bool_]  # the levels within the job's range
    missed: list[tuple[float, float]]  # stretches of E at its ends, which no chain reached


@dataclass(frozen=True)
class Slopes:
    """a[repeat, interval] as the intervals measure it, and observed[name] of the same shape.

    Each row of `noise` is a sample of the noise in the mean a, found without the scatter of
    repeats; so is each of observed_noise[name]. `alternatives` are other values of the mean a,
    whose effect on each result is reported.
    """

    intervals: Intervals
    system: System
    a: NDArray
    noise: NDArray
    observed: dict[str, NDArray] = field(default_factory=dict)
    observed_noise: dict[str, NDArray] = field(default_factory=dict)
    alternatives: dict[str, NDArray] = field(default_factory=dict)
    least_weight: float = 0.0  # the weight of one measurement, below which none is resolved
    checks: list[Check] = field(default_factory=list)
    counted: Counted | None = None
    blocks: NDArray | None = None  # a[repeat, block, interval]; a table has none

    def density(self, a: NDArray, kept: NDArray | slice = slice(None)) -> Density:
        """The density through other slopes at the same intervals, or at those `kept`."""
        return (Staircase if self.counted else Density)(
            self.intervals[kept], self.system, a[:, kept]
        )

    @property
    def e(self) -> NDArray:
        return self.intervals.centre / self.system.terms
