"""Checks on the chains. Each names the intervals that it spoils, and the remedy."""

from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy.special import fdtri

from llr_mpi.analysis.averages import BLOCKS, Averages
from llr_mpi.analysis.significance import FALSE_ALARMS, groups_away_from_zero
from llr_mpi.analysis.slopes import Check
from llr_mpi.models.base import Theory

NARROWER = "The intervals there are too wide: use more of them"
LONGER = "Raise thermalisation, in a new folder"
HALF = BLOCKS // 2


def checks(averages: Averages, theory: Theory) -> list[Check]:
    """For LLR. With levels, a only steers the chains, and their histograms show if it fails."""
    if theory.levels:
        return [drift(averages.slopes, LONGER), autocorrelation(averages), error_scaling(averages)]
    return [
        stuck(averages),
        at_the_walls(averages),
        drift(averages.slopes, LONGER),
        autocorrelation(averages),
        error_scaling(averages),
        frozen_flux(averages, theory),
    ]


def stuck(averages: Averages) -> Check:
    """E does not move, or a never came near its root."""
    x, acceptance = averages.mean("x"), averages.blocks["acceptance"]
    moving = ((acceptance > 2e-3) & np.isfinite(averages.slopes)).all(axis=(0, 1))
    pinned = (np.abs(x) > 0.95 * averages.intervals.half_width).any(axis=0)
    off_centre = np.abs(x.mean(axis=0)) > np.sqrt(averages.variance) * (0.3 + 3 / len(x) ** 0.5)
    figure = f"the lowest acceptance is {acceptance.min():.2f}"
    remedy = f"{LONGER}, or widen the intervals"
    return Check("stuck", "a stuck chain", ~moving | pinned | off_centre, remedy, figure)


def at_the_walls(averages: Averages) -> Check:
    """A flat distribution has Var E = Δ²/3. Far more means two peaks, and rare crossings."""
    ratio = averages.variance / averages.intervals.half_width**2
    where, figure = ratio > 0.5 + 0.2 / averages.repeats, f"Var E/Δ² is at most {ratio.max():.2f}"
    return Check("walls", "a chain that clings to both walls", where, NARROWER, figure)


def frozen_repeats(averages: Averages, theory: Theory) -> NDArray[np.bool_]:
    means = {name: averages.mean(name) for name in averages.blocks}
    return theory.frozen(averages.intervals.centre / theory.terms, means)


def frozen_flux(averages: Averages, theory: Theory) -> Check:
    """A sector that is rare in equilibrium fills whole repeats, and more than a few."""
    count, repeats = frozen_repeats(averages, theory).sum(axis=0), averages.repeats
    return Check(
        "frozen_flux",
        "frozen flux",
        (count > 0.1 * repeats) & (count >= min(2, repeats)),
        "Use a cold start, and raise sweeps until the flux has time to come and go",
        f"in any one ordered interval, at most {count.max()} of {repeats} repeat(s) hold flux",
    )


def _early_less_late(groups: NDArray, early: int) -> tuple[NDArray, NDArray]:
    """The scatter of the late blocks steadies the error of few repeats."""
    late, repeats = groups[:, HALF:], len(groups)
    change = groups[:, :early].mean(axis=1) - late.mean(axis=1)
    variance = late.var(axis=1, ddof=1).mean(axis=0) * (1 / early + 1 / HALF)
    variance = np.maximum(variance, change.var(axis=0, ddof=min(1, repeats - 1)))
    return change.mean(axis=0), variance / repeats


def drifting(slopes: NDArray) -> NDArray[np.bool_]:
    """Early blocks of slopes[repeat, block, interval] differ from the late half.

    All repeats share the bias of a short thermalisation, so the test pools them.
    """
    contrasts = [partial(_early_less_late, early=early) for early in (HALF // 4, HALF // 2, HALF)]
    deviations = slopes - slopes.mean(axis=(0, 1))
    return groups_away_from_zero(deviations, contrasts, (HALF - 1) * len(slopes))


def drift(slopes: NDArray, remedy: str) -> Check:
    change, variance = _early_less_late(slopes.mean(axis=-1), HALF)
    figure = f"a in the first half less the last is {change:+.1e} ± {variance**0.5:.1e}, on average"
    return Check("drift", "a drift of a", drifting(slopes), remedy, figure)


def _pooled(values: NDArray) -> tuple[NDArray, int]:
    """The mean over each interval's neighbourhood, a sixteenth of all, and the size of that."""
    size = min(len(values), 1 + 2 * max(1, len(values) // 32))
    means = np.convolve(values, np.ones(size) / size, mode="valid")
    return np.pad(means, (size // 2, (size - 1) // 2), mode="edge"), size


def autocorrelation(averages: Averages) -> Check:
    """τ of the slopes, from Var(block) = 2τ Var(iteration)/length; at least half an iteration.

    This sees no τ much longer than a block; `error_scaling` does.
    """
    length = averages.iterations / BLOCKS
    within, _ = _pooled(averages.slopes.var(axis=1, ddof=1).mean(axis=0))
    ratio = within / np.maximum(_pooled(averages.iteration_variance)[0], 1e-300)
    tau = averages.iteration_sweeps * np.maximum(1, length * ratio) / 2
    where = (tau > 2 * averages.iteration_sweeps) & (2 * tau > averages.thermalisation)
    where &= averages.iterations > 1  # a single one has no variance to compare with
    figure = f"τ of a is {np.median(tau):.0f} sweeps typically, and {tau.max():.0f} at most"
    return Check("autocorrelation", "a τ of over half the thermalisation", where, LONGER, figure)


def error_scaling(averages: Averages) -> Check:
    """If errors fall as 1/√n, repeats scatter √8 times less than their eighths do."""
    slopes, repeats = averages.slopes, averages.repeats
    where, figure = np.zeros(len(averages.intervals), bool), "too few repeats or iterations to tell"
    if repeats > 1 and averages.iterations >= BLOCKS:
        between, size = _pooled(slopes.mean(axis=1).var(axis=0, ddof=1))
        within, _ = _pooled(slopes.var(axis=1, ddof=1).mean(axis=0) / BLOCKS)
        freedom = (size + 1) // 2 * np.array([repeats - 1, (BLOCKS - 1) * repeats])
        chance = fdtri(*freedom, 1 - FALSE_ALARMS / len(where))
        where = between > 4 * chance * within
        ratio = np.sqrt(between.sum() / max(within.sum(), 1e-300))
        figure = f"repeats scatter {ratio:.2f} times as much as 1/√n predicts"
    fault = "an error that does not fall as 1/√n"
    return Check(
        "error_scaling", fault, where, "The repeats are shorter than τ: raise sweeps", figure
    )
