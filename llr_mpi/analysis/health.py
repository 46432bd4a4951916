"""Checks on the chains. Each fault names the intervals that it spoils, and the remedy."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from llr_mpi.analysis.averages import BLOCKS, Averages
from llr_mpi.models.base import Theory

FALSE_ALARMS = 1e-3  # the chance that a test on a healthy run fails
NARROWER = "The intervals there are too wide: use more of them"


@dataclass(frozen=True)
class Fault:
    key: str
    name: str
    where: NDArray[np.bool_]  # for each interval; all False if the check is passed
    remedy: str

    def place(self, e: NDArray) -> str:
        found = e[self.where]
        return f"{len(found)} interval(s), from e = {found[0]:.4f} to {found[-1]:.4f}"


def checks(averages: Averages, theory: Theory) -> list[Fault]:
    longer = "Raise thermalisation, in a new folder"
    return [
        Fault("stuck", "a stuck chain", stuck(averages), f"{longer}, or widen the intervals"),
        Fault("walls", "a chain that clings to both walls", at_the_walls(averages), NARROWER),
        Fault("drift", "a drift of a", drifting(averages.slopes), longer),
        Fault(
            "frozen_flux",
            "frozen flux",
            frozen_sector(averages, theory),
            "Raise sweeps, until the flux has time to come and go",
        ),
    ]


def stuck(averages: Averages) -> NDArray[np.bool_]:
    """E does not move, or a never came near its root."""
    x, half_width = averages.mean("x"), averages.intervals.half_width
    moving = (averages.blocks["acceptance"] > 2e-3) & np.isfinite(averages.slopes)
    pinned = np.abs(x) > 0.95 * half_width
    off_centre = np.abs(x.mean(axis=0)) > np.sqrt(averages.variance) * (0.3 + 3 / len(x) ** 0.5)
    return ~moving.all(axis=(0, 1)) | pinned.any(axis=0) | off_centre


def at_the_walls(averages: Averages) -> NDArray[np.bool_]:
    """A flat distribution has Var E = Δ²/3. Far more means two peaks, and rare crossings."""
    allowance = 0.5 + 0.2 / averages.repeats
    return averages.variance > allowance * averages.intervals.half_width**2


def frozen_sector(averages: Averages, theory: Theory) -> NDArray[np.bool_]:
    """A sector that is rare in equilibrium fills whole repeats, and more than a few."""
    means = {name: averages.mean(name) for name in averages.blocks}
    count = theory.frozen(averages.intervals.centre / theory.terms, means).sum(axis=0)
    return (count > 0.1 * averages.repeats) & (count >= min(2, averages.repeats))


def drifting(slopes: NDArray) -> NDArray[np.bool_]:
    """Early blocks of slopes[repeat, block, interval] differ from the late half.

    All repeats share the bias of a short thermalisation, so the test pools repeats, and groups
    of 1, 4, 16, … neighbours. The scatter of the late blocks steadies the error of few repeats.
    """
    repeats, _, count = slopes.shape
    half = BLOCKS // 2
    sizes = np.unique(np.minimum(4 ** np.arange(8), count))
    starts = [np.arange(0, count - size + 1, max(1, size // 2)) for size in sizes]
    tests = 3 * sum(map(len, starts))
    limit = -stdtrit((half - 1) * repeats, FALSE_ALARMS / (2 * tests))

    deviations = np.nan_to_num(slopes - slopes.mean(axis=(0, 1)))
    where = np.zeros(count, bool)
    for size, first in zip(sizes, starts, strict=True):
        # Intervals found already are left out, or they would condemn the whole larger group.
        running = np.pad(deviations * ~where, [(0, 0), (0, 0), (1, 0)]).cumsum(axis=-1)
        groups = running[..., first + size] - running[..., first]
        late = groups[:, half:]
        for early in (half // 4, half // 2, half):
            change = groups[:, :early].mean(axis=1) - late.mean(axis=1)
            variance = late.var(axis=1, ddof=1).mean(axis=0) * (1 / early + 1 / half)
            if repeats > 1:
                variance = np.maximum(variance, change.var(axis=0, ddof=1))
            for start in first[np.abs(change.mean(axis=0)) > limit * np.sqrt(variance / repeats)]:
                where[start : start + size] = True
    return where
