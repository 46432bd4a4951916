"""Errors of anything that is computed from the slopes: statistical and systematic."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from llr_mpi.analysis.canonical import Spectrum
from llr_mpi.analysis.density import Density, Quadrature
from llr_mpi.analysis.slopes import Slopes

RESAMPLES = 1000
WORKING_POINTS = 2**18  # rows × energies at a time, which keeps them in the cache

# Doubling the spacing multiplies a spline's error by up to 16, once the spline resolves a(E).
COARSE_GAIN = 8

Estimator = Callable[[Spectrum], NDArray]  # [row, quantity]


@dataclass(frozen=True)
class Measured:
    """Some quantities, along the last axis. With one repeat, `samples` and `error` are NaN.

    `resolution` is the larger of `error` and the error from `Slopes.noise`. It sets the scale
    for systematic effects, as `error` can be tiny by chance when repeats are few. `shifts` has
    the bias that the width may cause, and the effect of each of `Slopes.alternatives`.
    """

    value: NDArray
    samples: NDArray
    error: NDArray
    resolution: NDArray
    shifts: dict[str, NDArray]


def resampling_weights(repeats: int, resamples: int) -> NDArray:
    """[resample, repeat]. Whole repeats are drawn, as exchange correlates their intervals.

    Deviations are stretched by √(n/(n − 1)), by which a plain bootstrap falls short.
    """
    counts = np.random.default_rng(0).multinomial(repeats, [1 / repeats] * repeats, resamples)
    return (1 + (counts - 1) * np.sqrt(repeats / (repeats - 1))) / repeats


def standard_error(values: NDArray) -> NDArray:
    """Of the mean over repeats: what the bootstrap tends to for a linear quantity."""
    if len(values) < 2:
        return np.full_like(values[0], np.nan)
    return values.std(axis=0, ddof=1) / np.sqrt(len(values))


def _rms(rows: NDArray) -> NDArray:
    return np.sqrt(np.mean(rows**2, axis=0))


@dataclass(frozen=True)
class _Rows:
    """Rows of slopes, each with its observables at the same centres."""

    density: Density
    observed: dict[str, NDArray]

    def mixed(self, weights: NDArray) -> _Rows:
        observed = {name: weights @ values for name, values in self.observed.items()}
        return _Rows(self.density.through(weights @ self.density.a), observed)

    def spectrum(self, quadrature: Quadrature, observing: bool) -> Spectrum:
        curves = self.observed.items() if observing else ()
        observed = {n: self.density.curve(v)(quadrature.energy) for n, v in curves}
        return replace(quadrature.spectrum(self.density), observed=observed)


class Bootstrap:
    """`repeats` has a row for each repeat, and `mean` has one. `steps` is that of `sharpened`."""

    def __init__(self, slopes: Slopes, steps: int = 1, resamples: int = RESAMPLES) -> None:
        def corrected(
            a: NDArray, observed: dict[str, NDArray], kept: NDArray | slice, steps: int
        ) -> _Rows:
            density = slopes.density(a, kept).sharpened(steps)
            names, values = list(observed), [v[:, kept] for v in observed.values()]
            sharp = list(density.unblurred(np.array(values), steps)) if names else values
            return _Rows(density, dict(zip(names, sharp, strict=True)))

        repeats, self._resamples = len(slopes.a), resamples
        everywhere, a = slice(None), slopes.a.mean(axis=0, keepdims=True)
        means = {name: v.mean(axis=0, keepdims=True) for name, v in slopes.observed.items()}
        self._repeats = corrected(slopes.a, slopes.observed, everywhere, steps)
        self._mean = self._repeats.mixed(np.full((1, repeats), 1 / repeats))
        self.repeats, self.mean = self._repeats.density, self._mean.density
        self.quadrature = self.mean.quadrature()
        noisy = {name: means[name] + noise for name, noise in slopes.observed_noise.items()}
        self._noisy = [corrected(a + slopes.noise, noisy, everywhere, steps + k) for k in (0, 1)]

        # What the width of the intervals may do: sharpen once more, or drop every other one.
        self._widths = [corrected(a, means, everywhere, steps + 1)]
        self._widths += [corrected(a, means, kept, steps) for kept in self.mean.thinnings()]
        self._alternatives = {
            name: _Rows(self.mean.through(self.mean.a + other - a), self._mean.observed)
            for name, other in slopes.alternatives.items()
        }

    def spectrum(self) -> Spectrum:
        """Of the mean over repeats, with its observables."""
        return self._mean.spectrum(self.quadrature, observing=True)

    def linear(self, function: Callable[[Density], NDArray]) -> Measured:
        """Quantities that are linear in the slopes. Two samples stand for all resamples."""
        by_repeat = function(self.repeats)
        pair = by_repeat.mean(axis=0) + np.outer([-1, 1], standard_error(by_repeat)) / np.sqrt(2)
        return self._combine(lambda rows: [function(rows.density)], [pair])[0]

    def measure(self, estimators: Sequence[Estimator], observing: bool = False) -> list[Measured]:
        """Redo each estimator on the mean, on every resample, and on the variants."""

        def apply(rows: _Rows) -> list[NDArray]:
            spectrum = rows.spectrum(self.quadrature, observing)
            return [estimator(spectrum) for estimator in estimators]

        if not estimators:
            return []
        if len(self.repeats.a) == 1:
            return self._combine(
                apply, [np.nan * np.repeat(v, 2, axis=0) for v in apply(self._mean)]
            )
        weights = resampling_weights(len(self.repeats.a), self._resamples)
        parts = math.ceil(len(weights) * len(self.quadrature.energy) / WORKING_POINTS)
        batches = [
            apply(self._repeats.mixed(w)) for w in np.array_split(weights, min(parts, len(weights)))
        ]
        return self._combine(apply, [np.concatenate(one) for one in zip(*batches, strict=True)])

    def _combine(
        self, apply: Callable[[_Rows], list[NDArray]], samples: list[NDArray]
    ) -> list[Measured]:
        means, widths = apply(self._mean), list(map(apply, self._widths))
        noisy, noisy_sharper = map(apply, self._noisy)
        others = {name: apply(rows) for name, rows in self._alternatives.items()}
        found = []
        for i, (value,) in enumerate(means):
            sharper, *coarse = (variant[i][0] - value for variant in widths)
            # A second step also sharpens the noise, which is no sign of a bias.
            by_chance = 2 * _rms(noisy_sharper[i] - noisy[i] - sharper)
            unresolved = np.abs([0 * value, *coarse]).max(axis=0) / COARSE_GAIN
            shifts = {"width": np.maximum(0, np.abs(sharper) - by_chance) + unresolved}
            shifts |= {name: other[i][0] - value for name, other in others.items()}
            error = samples[i].std(axis=0, ddof=1)
            resolution = np.fmax(error, _rms(noisy[i] - value))
            found.append(Measured(value, samples[i], error, resolution, shifts))
        return found
