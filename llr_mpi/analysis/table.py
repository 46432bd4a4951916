"""a and ln ρ, interval by interval."""

import numpy as np
from numpy.typing import NDArray

from llr_mpi.analysis.bootstrap import Bootstrap, standard_error
from llr_mpi.analysis.estimates import IntervalTable
from llr_mpi.analysis.health import NARROWER
from llr_mpi.analysis.judge import number
from llr_mpi.analysis.slopes import Check, Slopes

# In units of the error. Noise alone gives about 0.4, and there may be thousands of intervals.
LARGEST_SLOPE_BIAS = 1.5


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


def interval_table(
    slopes: Slopes, bootstrap: Bootstrap | None, good: NDArray[np.bool_]
) -> IntervalTable:
    """ln ρ covers the longest run of good intervals, and is 0 at the first of them."""
    intervals, raw, terms = slopes.intervals, slopes.a, slopes.system.terms
    a, log_rho = np.full_like(raw, np.nan), np.full_like(raw, np.nan)
    if bootstrap and good.any():
        a[:, good] = bootstrap.repeats.a[:, good]
        borders = np.flatnonzero(np.diff(good, prepend=False, append=False)).reshape(-1, 2)
        run = slice(*borders[np.argmax(np.diff(borders))])
        integral = bootstrap.repeats.log_rho(intervals.centre[run])
        log_rho[:, run] = integral - integral[:, :1]
    return IntervalTable(
        energy=(intervals.centre / terms).tolist(),
        half_width=(intervals.half_width / terms).tolist(),
        a=_listed(a.mean(axis=0)),
        a_error=_listed(standard_error(a)),
        a_raw=_listed(raw.mean(axis=0)),
        log_rho=_listed(log_rho.mean(axis=0)),
        log_rho_error=_listed(standard_error(log_rho)),
    )


def _listed(values: NDArray) -> list[float | None]:
    return [number(value) for value in values]
