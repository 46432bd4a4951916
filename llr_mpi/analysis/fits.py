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


def preferred(fits: list[Fit]) -> Fit | None:
    return next((fit for fit in fits if fit.acceptable), None)
