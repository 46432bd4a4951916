"""a and ln ρ, interval by interval."""

import numpy as np
from numpy.typing import NDArray

from llr_mpi.analysis.bootstrap import Bootstrap, standard_error
from llr_mpi.analysis.estimates import IntervalTable, LevelTable
from llr_mpi.analysis.health import NARROWER
from llr_mpi.analysis.judge import number
from llr_mpi.analysis.slopes import Check, Slopes

# In units of the error. Noise alone gives about 0.4, and there may be thousands of intervals.
LARGEST_SLOPE_BIAS = 1.5
NO_INTERVALS = IntervalTable([], [], [], [], [], [], [])


def too_wide(bootstrap: Bootstrap) -> Check:
    slopes = bootstrap.linear(lambda density: density.slope(bootstrap.mean.intervals.centre))
    padded = np.pad(slopes.resolution, 1, mode="reflect")
    resolution = np.lib.stride_tricks.sliding_window_view(padded, 3).max(axis=-1)
    ratio = slopes.shifts["width"] / (resolution + 1e-13)
    return Check(
        "width",
        "a bias larger than the error",
        ratio > LARGEST_SLOPE_BIAS,
        NARROWER,
        f"the bias of a is at most {ratio.max():.2f} of its error",
    )


def _log_rho(
    bootstrap: Bootstrap | None, energy: NDArray, good: NDArray[np.bool_], sound: bool | np.bool_
) -> tuple[list[float | None], list[float | None]]:
    """Values and errors over the longest good stretch; unless normalised, 0 where that begins."""
    found = np.full((2, len(energy)), np.nan)
    if bootstrap and good.any():
        borders = np.flatnonzero(np.diff(good, prepend=False, append=False)).reshape(-1, 2)
        run = slice(*borders[np.argmax(np.diff(borders))])
        mean, rows = (one.log_rho(energy[run]) for one in (bootstrap.mean, bootstrap.repeats))
        if not (bootstrap.mean.normalised and sound):
            mean, rows = mean - mean[:, :1], rows - rows[:, :1]
        found[:, run] = mean[0], standard_error(rows)
    return _listed(found[0]), _listed(found[1])


def interval_table(
    slopes: Slopes, bootstrap: Bootstrap | None, good: NDArray[np.bool_]
) -> IntervalTable:
    intervals, raw, terms = slopes.intervals, slopes.a, slopes.system.terms
    a, sound = bootstrap.repeats.a if bootstrap else np.nan * raw, good.all()
    if slopes.counted:
        intervals, centre = slopes.counted.shown, intervals.centre
        raw = slopes.counted.a.mean(axis=1)
        ends = np.searchsorted(centre, [intervals.lower, intervals.upper]).T
        a, good = raw, np.array([bool(bootstrap) and i < j and good[i:j].all() for i, j in ends])
    a = np.where(good, a, np.nan)
    log_rho, log_rho_error = _log_rho(bootstrap, intervals.centre, good, sound)
    return IntervalTable(
        energy=(intervals.centre / terms).tolist(),
        half_width=(intervals.half_width / terms).tolist(),
        a=_listed(a.mean(axis=0)),
        a_error=_listed(standard_error(a)),
        a_raw=_listed(raw.mean(axis=0)),
        log_rho=log_rho,
        log_rho_error=log_rho_error,
    )


def level_table(slopes: Slopes, bootstrap: Bootstrap | None, good: NDArray[np.bool_]) -> LevelTable:
    listed = slopes.counted.listed if slopes.counted else slice(None)
    found = _log_rho(bootstrap, slopes.intervals.centre[listed], good[listed], good.all())
    return LevelTable(slopes.e[listed].tolist(), *found)


def _listed(values: NDArray) -> list[float | None]:
    return [number(value) for value in values]
