"""From the slopes in the intervals to a(E), and on to ln ρ(E) = ∫ a dE."""

import numpy as np
from numpy.typing import NDArray
from scipy.interpolate import CubicSpline, PPoly
from scipy.special import softmax

from llr_mpi.analysis.canonical import Spectrum
from llr_mpi.intervals import Intervals

_PANEL_NODES, _PANEL_WEIGHTS = np.polynomial.legendre.leggauss(4)
_WINDOW_NODES, _WINDOW_WEIGHTS = np.polynomial.legendre.leggauss(33)


def slope_curve(intervals: Intervals, a: NDArray) -> PPoly:
    """The cubic spline through a[row, interval], out to the ends of the range.

    Each end continues a parabola through three points a half width apart. A continued cubic
    would magnify the noise, the more so the more the intervals overlap.
    """
    centre, inner = intervals.centre, CubicSpline(intervals.centre, a, axis=-1)
    ends = []
    for at, reach in (
        (centre[0], -intervals.half_width[0]),
        (centre[-1], intervals.half_width[-1]),
    ):
        t = max(1.0, 2 * abs(reach) / (centre[-1] - centre[0]))
        lagrange = np.array([(t + 1) * (t + 2) / 2, -t * (t + 2), t * (t + 1) / 2])
        ends.append(inner(at - reach / t * np.arange(3)) @ lagrange[:, None])
    knots = np.concatenate([intervals.lower[:1], centre, intervals.upper[-1:]])
    return CubicSpline(knots, np.concatenate([ends[0], a, ends[1]], axis=-1), axis=-1)


def sharpen(intervals: Intervals, measured: NDArray, steps: int = 1) -> NDArray:
    """Slopes at the centres, from those that intervals of finite width measure; [row, interval].

    Integrating ⟨x⟩ = 0 by parts shows that an interval measures the mean of a(E₀ + x) under
    K(x) ∝ (Δ² − x²) p(x), with p the chain's distribution. One step of a ← a + â − Ka from
    a = â removes the bias of order Δ², and a second that of order Δ⁴, but adds more noise.
    K comes from the mean over rows.
    """
    x = intervals.half_width[:, None] * _WINDOW_NODES
    energies, mean = intervals.centre[:, None] + x, measured.mean(axis=0)
    log_p = slope_curve(intervals, mean).antiderivative()(energies) - mean[:, None] * x
    kernel = _centred(log_p + np.log(_WINDOW_WEIGHTS), x) * (1 - _WINDOW_NODES**2)
    kernel /= kernel.sum(axis=1, keepdims=True)
    a = measured
    for _ in range(steps):
        curve = slope_curve(intervals, a)
        a = a + measured - sum(curve(at) * k for at, k in zip(energies.T, kernel.T, strict=True))
    return a


def _centred(log_p: NDArray, x: NDArray) -> NDArray:
    """p(x) exp(λx), normalised, with the λ that makes ⟨x⟩ = 0 in each row."""
    for _ in range(100):
        p = softmax(log_p, axis=1)
        mean = (p * x).sum(axis=1, keepdims=True)
        spread = np.sqrt((p * (x - mean) ** 2).sum(axis=1, keepdims=True)) + 1e-3 * x[:, -1:]
        if np.all(np.abs(mean) < 1e-6 * spread):
            break
        log_p = log_p - np.clip(mean / spread, -1, 1) * x / spread
    return p


class Quadrature:
    """Points and weights for sums over E, fine enough for P_β at every β."""

    def __init__(self, intervals: Intervals, terms: int, mean: NDArray) -> None:
        self.intervals, self.terms = intervals, terms
        curve = slope_curve(intervals, mean)
        knots, lengths = curve.x, np.diff(curve.x)
        # A peak of P_β is |da/dE|^(−1/2) wide.
        peaks = np.sqrt(np.abs(np.diff(curve(knots))) * lengths)
        panels = np.clip(np.ceil(peaks), np.ceil(128 / len(lengths)), 1000).astype(int)
        widths = np.repeat(lengths / panels, panels)[:, None]
        ends = knots[0] + np.cumsum(widths)[:, None]
        self.energy = (ends + widths * (_PANEL_NODES - 1) / 2).ravel()
        self.log_weight = np.log(widths * _PANEL_WEIGHTS / 2).ravel()

    def spectrum(self, a: NDArray) -> Spectrum:
        """The density of states of each row of a[row, interval]; ln ρ = 0 at the lower end."""
        log_rho = slope_curve(self.intervals, a).antiderivative()(self.energy)
        return Spectrum(self.energy, log_rho + self.log_weight, self.terms)
