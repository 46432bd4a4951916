"""The `Slopes` of another code's table, for which no model and no raw data are known."""

import math

import numpy as np
from numpy.typing import NDArray

from llr_mpi.analysis.averages import BLOCKS
from llr_mpi.analysis.slopes import Slopes
from llr_mpi.intervals import Intervals
from llr_mpi.table import Table

POINT_LIKE = 1e-3  # an interval's half width, as a part of the spacing: the true one is unknown
LEAST_ROUGHNESS = 0.01  # of ln ρ over a peak of P_β; it stands in for the error of one repeat


class Unknown:
    """Implements `System` from the table alone: β(e) goes on as it does at the table's ends."""

    edge_exponent = 0.0
    sectors = ()
    levels = first_order = None

    def __init__(self, table: Table) -> None:
        e, beta = np.array(table.energy), -np.mean(table.a, axis=0)
        self.terms, self.susceptibilities = table.terms, dict[str, tuple[str, int]]()
        self.cross_section = (
            table.lattice and math.prod(table.lattice) // max(table.lattice)
        ) or None
        reach, outer = 4 * np.ptp(e), max(3, len(e) // 16)
        self.spectrum = float(e[0] - reach), float(e[-1] + reach)
        low, high = (
            max(0, np.polyfit(e[p] - e[p][0], beta[p], 1)[0])
            for p in (slice(outer), slice(-outer, None))
        )
        self._e = np.concatenate([self.spectrum[:1], e, self.spectrum[1:]])
        self._beta = np.concatenate([beta[:1] - low * reach, beta, beta[-1:] + high * reach])

    def rough_coupling(self, e: NDArray) -> NDArray:
        return np.interp(e, self._e, self._beta)


def _roughness(x: NDArray, y: NDArray) -> float:
    """The size of the noise in y, from fourth divided differences, which vanish on a cubic."""
    xs, ys = (np.lib.stride_tricks.sliding_window_view(values, 5) for values in (x, y))
    weights = 1 / np.prod(xs[:, :, None] - xs[:, None, :] + np.eye(5), axis=-1)
    return np.sqrt(np.mean((weights * ys).sum(axis=1) ** 2 / (weights**2).sum(axis=1)))


def _least_noise(centre: NDArray, a: NDArray, normal: NDArray) -> NDArray:
    """Noise of `LEAST_ROUGHNESS`. It is drawn on an even grid, so that close rows move together."""
    even, spacing = np.linspace(centre[0], centre[-1], len(centre), retstep=True)
    peak_width = np.median(np.abs(np.gradient(a, centre)) + 1e-300) ** -0.5
    level = LEAST_ROUGHNESS / np.sqrt(spacing * max(spacing, peak_width))
    return np.array([np.interp(centre, even, level * row) for row in normal])


def slopes_of_table(table: Table) -> Slopes:
    centre, a = table.terms * np.array(table.energy), np.array(table.a)
    normal = np.random.default_rng(0).normal(size=(2, 4 * BLOCKS, len(centre)))
    if len(a) > 1:
        noise = normal[0] * np.sqrt(a.var(axis=0, ddof=1) / len(a))
    else:
        noise = normal[0] * _roughness(centre, a[0]) + _least_noise(centre, a[0], normal[1])
    intervals = Intervals(centre, POINT_LIKE * np.gradient(centre))
    return Slopes(intervals, Unknown(table), a, noise - noise.mean(axis=0))
