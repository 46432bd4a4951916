"""From the slopes in the intervals to a(E), and on to ln ρ(E) = ∫ a dE."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.interpolate import CubicSpline
from scipy.special import softmax

from llr_mpi.analysis.canonical import Spectrum
from llr_mpi.intervals import Intervals
from llr_mpi.models.base import System

FEWEST_INTERVALS = 6  # half of them must still make a cubic, to judge the bias from the width

_PANEL_NODES, _PANEL_WEIGHTS = np.polynomial.legendre.leggauss(4)
_WINDOW_NODES, _WINDOW_WEIGHTS = np.polynomial.legendre.leggauss(33)
_PARABOLA = 1 - _WINDOW_NODES**2


def spline(intervals: Intervals, values: NDArray) -> CubicSpline:
    """The cubic spline through values[…, interval], out to the ends of the range.

    Each end continues a parabola through three points a half width apart. A continued cubic
    would magnify the noise, the more so the more the intervals overlap.
    """
    centre, half_width, ends = intervals.centre, intervals.half_width, []
    inner = CubicSpline(centre, values, axis=-1)
    for at, reach in ((centre[0], -half_width[0]), (centre[-1], half_width[-1])):
        t = max(1.0, 2 * abs(reach) / (centre[-1] - centre[0]))
        lagrange = np.array([(t + 1) * (t + 2) / 2, -t * (t + 2), t * (t + 1) / 2])
        ends.append(inner(at - reach / t * np.arange(3)) @ lagrange[:, None])
    knots = np.concatenate([intervals.lower[:1], centre, intervals.upper[-1:]])
    return CubicSpline(knots, np.concatenate([ends[0], values, ends[1]], axis=-1), axis=-1)


@dataclass(frozen=True)
class Quadrature:
    """Points and weights for sums over E. A level's ln ρ exceeds its density's by `log_spacing`."""

    energy: NDArray
    width: NDArray
    log_spacing: float = 0.0

    def spectrum(self, density: Density) -> Spectrum:
        log_rho = density.log_rho(self.energy) - self.log_spacing
        return Spectrum(self.energy, self.width, log_rho, density.system.terms)


class Density:
    """a(E) and ln ρ(E) over the whole range, for each row of a[row, interval].

    At an end of the spectrum ρ vanishes as a known power k of the distance, so a has a pole.
    a = k/(E − E_min) − k/(E_max − E) + a cubic spline through what is left.
    """

    def __init__(self, intervals: Intervals, system: System, a: NDArray) -> None:
        self.intervals, self.system, self.a = intervals, system, a
        self._spline = spline(intervals, a - self._poles(intervals.centre))
        self.knots = self._spline.x

    @property
    def normalised(self) -> bool:
        """Whether ln ρ is free of an unknown constant."""
        return False

    def _distances(self, energy: NDArray) -> tuple[NDArray, NDArray]:
        least, most = (self.system.terms * e for e in self.system.spectrum)
        return np.maximum(energy - least, 1e-9), np.maximum(most - energy, 1e-9)

    def _poles(self, energy: NDArray) -> NDArray:
        below, above = self._distances(energy)
        return self.system.edge_exponent * (1 / below - 1 / above)

    def slope(self, energy: NDArray) -> NDArray:
        return self._spline(energy) + self._poles(energy)

    def log_rho(self, energy: NDArray) -> NDArray:
        """Up to a constant: it is 0 at the first centre."""
        (below, above), middle = self._distances(energy), self._distances(self.knots[1])
        powers = self.system.edge_exponent * np.log(below / middle[0] * above / middle[1])
        integral = self._spline.antiderivative()
        return integral(energy) - integral(np.full((1,) * np.ndim(energy), self.knots[1])) + powers

    def peak_widths(self) -> NDArray:
        """How many times a peak of P_β, |da/dE|^(−1/2) wide, fits between each two knots."""
        at = self.knots.copy()
        at[[0, -1]] += 0.1 * (at[[1, -2]] - at[[0, -1]])  # an end may be a pole
        return np.sqrt(np.abs(np.diff(self.slope(at)[0])) * np.diff(self.knots))

    def mean(self) -> Density:
        return self.through(self.a.mean(axis=0, keepdims=True))

    def through(self, a: NDArray) -> Density:
        """The density with other slopes at the same centres."""
        return type(self)(self.intervals, self.system, a)

    def curve(self, values: NDArray) -> Callable[[NDArray], NDArray]:
        """A function of E, through values[…, interval]."""
        return spline(self.intervals, values)

    def thinnings(self) -> list[NDArray]:
        """Ways to drop every other interval, which show what the spline misses."""
        count = len(self.intervals)
        return [np.union1d(np.arange(parity, count, 2), [0, count - 1]) for parity in (0, 1)]

    def quadrature(self) -> Quadrature:
        """Fine enough for P_β at every β."""
        lengths = np.diff(self.knots)
        panels = np.ceil(np.maximum(self.peak_widths(), 64 / len(lengths))).astype(int)
        widths = np.repeat(lengths / panels, panels)[:, None]
        ends = self.knots[0] + np.cumsum(widths)[:, None]
        energy = ends + widths * (_PANEL_NODES - 1) / 2
        return Quadrature(energy.ravel(), (widths * _PANEL_WEIGHTS / 2).ravel())

    def sharpened(self, steps: int = 1) -> Density:
        """The density whose slopes intervals of finite width would measure as these, â.

        Integrating ⟨x⟩ = 0 by parts shows that an interval measures the mean of a(E₀ + x) under
        K(x) ∝ (Δ² − x²) p(x), with p the chain's distribution, taken here from the mean row.
        One step of a ← a + â − Ka removes the bias of order Δ². A second removes that of order
        Δ⁴, but adds more noise.
        """
        if not steps:
            return self
        energies, kernel = self._window(_PARABOLA)
        # The poles come first: near an end of the spectrum, what K does to them is not smooth.
        blur = (self._poles(energies) * kernel).sum(axis=1) - self._poles(self.intervals.centre)
        sharp = self.through(self.a - blur)
        energies, kernel = sharp._window(_PARABOLA)
        for _ in range(steps):
            sharp = self.through(sharp.a + self.a - _smeared(sharp.slope, energies, kernel))
        return sharp

    def blurred(self) -> NDArray:
        """Ka: what intervals of finite width would measure; see `sharpened`."""
        return _smeared(self.slope, *self._window(_PARABOLA))

    def unblurred(self, means: NDArray, steps: int = 1) -> NDArray:
        """An observable at the centres, from its means[…, interval] under p(x); as `sharpened`."""
        values, (energies, kernel) = means, self._window(np.ones_like(_PARABOLA))
        for _ in range(steps):
            values = values + means - _smeared(self.curve(values), energies, kernel)
        return values

    def _window(self, shape: NDArray) -> tuple[NDArray, NDArray]:
        """Energies, and the normalised weights shape × p(x) at them; [interval, node]."""
        x = self.intervals.half_width[:, None] * _WINDOW_NODES
        energies, mean = self.intervals.centre[:, None] + x, self.mean()
        log_p = mean.log_rho(energies)[0] - mean.a.T * x + np.log(_WINDOW_WEIGHTS)
        kernel = _centred(log_p, x) * shape
        return energies, kernel / kernel.sum(axis=1, keepdims=True)


def _smeared(curve: Callable[[NDArray], NDArray], energies: NDArray, kernel: NDArray) -> Any:
    return sum(curve(at) * weights for at, weights in zip(energies.T, kernel.T, strict=True))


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
