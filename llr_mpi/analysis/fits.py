"""Polynomial fits to x = 0, over several orders and ranges."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc

HIGHEST_ORDER = 3
ACCEPTABLE = 0.01  # the least chance of so large a χ²


@dataclass(frozen=True)
class Fit:
    """A polynomial through the `points` of smallest x. With no freedom left, p is None."""

    order: int
    points: int
    value: float
    error: float
    chi_squared: float
    freedom: int
    p: float | None
    coefficients: list[float]  # of x⁰, x¹, …

    @property
    def acceptable(self) -> bool:
        return self.p is not None and self.p >= ACCEPTABLE


def polynomial_fit(x: NDArray, y: NDArray, error: NDArray, order: int) -> Fit:
    unit, freedom = x.max(), len(x) - order - 1
    falling, covariance = np.polyfit(x / unit, y, order, w=1 / error, cov="unscaled")
    coefficients = falling[::-1] / unit ** np.arange(order + 1)
    chi_squared = float(np.sum(((np.polyval(falling, x / unit) - y) / error) ** 2))
    p = float(chdtrc(freedom, chi_squared)) if freedom else None
    spread = float(np.sqrt(covariance[-1, -1]))
    return Fit(
        order, len(x), float(falling[-1]), spread, chi_squared, freedom, p, coefficients.tolist()
    )


def all_fits(x: NDArray, y: NDArray, error: NDArray) -> list[Fit]:
    """In order of preference: all points before fewer, and low orders before high ones."""
    rising = np.argsort(x)
    return [
        polynomial_fit(x[kept], y[kept], error[kept], order)
        for kept in (rising[:count] for count in range(len(x), 1, -1))
        for order in range(1, min(HIGHEST_ORDER + 1, len(np.unique(x[kept]))))
    ]


@dataclass(frozen=True)
class Series:
    """Points, their fits, and the limit's `error`.

    An acceptable χ² does not show that the next power is absent. So `error` has, in quadrature,
    the chosen fit's own and `truncation`, the shift from going one order higher.
    """

    x: list[float]
    y: list[float]
    y_error: list[float]
    fits: list[Fit]
    chosen: Fit | None = None
    truncation: float | None = None
    error: float | None = None


def fit_series(points: NDArray, trust_a_line: bool = False) -> Series:
    """Fit rows of (x, y, error). Two of them give a limit only with `trust_a_line`."""
    x, y, error = points.T
    fits, data = all_fits(x, y, error), (x.tolist(), y.tolist(), error.tolist())
    chosen = next((f for f in fits if f.acceptable or (trust_a_line and len(x) == 2)), None)
    if not chosen:
        return Series(*data, fits)
    kept, truncation = np.argsort(x)[: chosen.points], 0.0
    if chosen.freedom:
        higher = polynomial_fit(x[kept], y[kept], error[kept], chosen.order + 1)
        truncation = abs(higher.value - chosen.value)
    return Series(*data, fits, chosen, truncation, float(np.hypot(chosen.error, truncation)))
