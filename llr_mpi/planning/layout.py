"""The range and the intervals of a pilot, and those that the pilot finds for the main run."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.integrate import cumulative_trapezoid
from scipy.ndimage import gaussian_filter1d
from scipy.special import softmax

from llr_mpi.analysis.averages import BLOCKS
from llr_mpi.models.base import Theory
from llr_mpi.planning.sensitivity import Peak

Range = tuple[float, float]  # in e

TAIL = 1e-8  # of P_β, outside a range
PILOT_INTERVALS = 16
REACH = 1.3  # an interval's half width, in spacings; above 1, swaps are frequent
FLOOR = 0.2  # the least density of intervals, over the mean
EASY_WIDTH = 25  # times the narrowest half width; few block moves are rejected from there on
POINTS = 1000


def _rounded(theory: Theory, low: float, high: float) -> Range:
    """The ends of a continuous spectrum are poles of a(E), and are kept out."""
    most = 1.0 if theory.levels else 0.98
    return max(math.floor(1e4 * low) / 1e4, 0.0), min(math.ceil(1e4 * high) / 1e4, most)


def first_range(theory: Theory) -> Range:
    """What would hold P_β at all the `critical_couplings`, if the rough coupling were right."""
    assert theory.critical_couplings
    e = np.linspace(0, 1, 20 * POINTS + 1)[1:-1]
    log_rho = -theory.terms * cumulative_trapezoid(theory.rough_coupling(e), e, initial=0)
    low, high = (
        e[np.searchsorted(softmax(log_rho + beta * theory.terms * e).cumsum(), share)]
        for beta, share in zip(theory.critical_couplings, (TAIL, 1 - TAIL), strict=True)
    )
    return _rounded(theory, low, high)


def wider(theory: Theory, low: float, high: float) -> Range:
    return _rounded(theory, low - (high - low), high + (high - low) / 2)


def pilot_intervals(theory: Theory, low: float, high: float) -> int:
    """Histograms of levels meet only if the intervals are about as narrow as P_β."""
    if not theory.levels:
        return PILOT_INTERVALS
    span = (high - low) * theory.terms
    wanted = max(PILOT_INTERVALS, span / (theory.levels.spacing * math.sqrt(theory.terms) / 2))
    return max(1, int(min(wanted, span / theory.narrowest - 2)))


@dataclass(frozen=True)
class Layout:
    """The variance of the peak's coupling will be about `variance`/(repeats × sweeps)."""

    intervals: list[Range]
    variance: float


def packed(peak: Peak, theory: Theory, sweeps: int, target_error: float) -> Layout:
    """From a pilot whose repeats had `sweeps` each.

    With n(E) intervals to a unit of E, each with Var a = v(E)/sweeps whatever its width, the peak
    has the variance ∫ k² v/n dE/sweeps. For a given number of intervals n ∝ |k|√v makes it least.
    """
    slopes, terms = peak.run.slopes, theory.terms
    doubt = 3 * math.sqrt(peak.variance())
    ends = [peak.run.tails.extent(peak.beta + sense * doubt, TAIL) for sense in (-1, 1)]
    low, high = _rounded(theory, ends[0][0] / terms, ends[1][1] / terms)
    energy = terms * np.linspace(low, high, POINTS)

    shown = slopes.counted.shown if slopes.counted else slopes.intervals
    blocks = slopes.counted.a if slopes.counted else slopes.blocks
    assert blocks is not None
    quarters = blocks.reshape(-1, BLOCKS // 4, len(shown)).mean(axis=1)
    v = np.interp(energy, shown.centre, quarters.var(axis=0, ddof=1) * sweeps / 4)
    need = np.abs(peak.response(energy)) * np.sqrt(v)
    density = gaussian_filter1d(need, POINTS / 25, mode="nearest")  # widths must change gently
    density = density / density.mean() + FLOOR

    # Rather than narrow intervals, in which moves are rejected, have fewer.
    even = _interval_count(theory, low, high, target_error) / np.ptp(energy)
    densest = REACH / (1.1 * theory.narrowest)
    limit = densest if theory.levels else min(densest, max(even, densest / EASY_WIDTH))
    index = cumulative_trapezoid(
        np.minimum(even * density / density.mean(), limit), energy, initial=0
    )
    count = max(1, int(index[-1] + 1 - 2 * REACH))
    index *= (count - 1 + 2 * REACH) / index[-1]
    walls = np.interp(np.c_[:count] + np.array([0, 2 * REACH]), index, energy) / terms
    variance = np.trapezoid(need**2 / np.gradient(index, energy), energy)
    return Layout([(lower, upper) for lower, upper in walls.round(6).tolist()], float(variance))


def _interval_count(theory: Theory, low: float, high: float, target_error: float) -> float:
    """The bias that is left of the width falls as its fourth power. Levels have none."""
    if theory.levels:
        return 2 * pilot_intervals(theory, low, high)
    rise = np.ptp(theory.rough_coupling(np.array([low, high])))
    return 2 + max(PILOT_INTERVALS, 6.2 * (rise / target_error) ** 0.25)
