"""Errors of anything that is computed from the slopes: statistical, and from the intervals."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from llr_mpi.analysis.canonical import Spectrum
from llr_mpi.analysis.density import Density, Quadrature
from llr_mpi.intervals import Intervals
from llr_mpi.models.base import Theory

RESAMPLES = 1000
WORKING_POINTS = 2**18  # rows × energies at a time, which keeps them in the cache

# Doubling the spacing multiplies a spline's error by up to 16, once the spline resolves a(E).
COARSE_GAIN = 8

Estimator = Callable[[Spectrum], NDArray]  # [row, quantity]


@dataclass(frozen=True)
class Measured:
    """Some quantities. `error` is NaN with one repeat.

    `resolution` is the larger of `error` and the error from blocks of time. It sets the scale
    for systematic effects, as `error` can be tiny by chance when repeats are few.
    """

    value: NDArray
    error: NDArray
    resolution: NDArray
    width_bias: NDArray

    def __getitem__(self, which: slice) -> "Measured":
        return Measured(*(values[which] for values in vars(self).values()))


def resampling_weights(repeats: int) -> NDArray:
    """[resample, repeat]. Whole repeats are drawn, as exchange correlates their intervals.

    Deviations are stretched by √(n/(n − 1)), by which a plain bootstrap falls short.
    """
    counts = np.random.default_rng(0).multinomial(repeats, [1 / repeats] * repeats, RESAMPLES)
    return (1 + (counts - 1) * np.sqrt(repeats / (repeats - 1))) / repeats


class Bootstrap:
    """From slopes[repeat, block, interval]. `repeats` has a row for each, and `mean` has one."""

    def __init__(self, intervals: Intervals, theory: Theory, slopes: NDArray) -> None:
        _, blocks, count = slopes.shape
        self.repeats = Density(intervals, theory, slopes.mean(axis=1)).sharpened()
        self.mean = self.repeats.mean()
        self.quadrature = Quadrature(self.mean)
        by_block = self.mean.through(slopes.mean(axis=0))
        noise = (by_block.sharpened().a - self.mean.a) / np.sqrt(blocks - 1)
        self._by_block = self.mean.through(self.mean.a + noise)

        # What the width of the intervals may do: sharpen once more, or drop every other one.
        measured = by_block.mean()
        self._variants = [measured.sharpened(steps=2)]
        for parity in (0, 1):
            kept = np.union1d(np.arange(parity, count, 2), [0, count - 1])
            self._variants.append(Density(intervals[kept], theory, measured.a[:, kept]).sharpened())

    def slopes(self) -> Measured:
        """a at the centres."""
        variants = [variant.slope(self.mean.intervals.centre) for variant in self._variants]
        return _combine(self.mean.a[0], standard_error(self.repeats.a), self._by_block.a, variants)

    def measure(self, estimators: Sequence[Estimator]) -> list[Measured]:
        """Redo each estimator on the mean, on every resample, and on the variants."""

        def apply(density: Density, quadrature: Quadrature = self.quadrature) -> list[NDArray]:
            spectrum = quadrature.spectrum(density)
            return [estimator(spectrum) for estimator in estimators]

        values, by_block, a = apply(self.mean), apply(self._by_block), self.repeats.a
        variants = [apply(variant, Quadrature(variant)) for variant in self._variants]
        errors = [np.full_like(value[0], np.nan) for value in values]
        if estimators and len(a) > 1:
            parts = math.ceil(RESAMPLES * len(self.quadrature.energy) / WORKING_POINTS)
            weights = np.array_split(resampling_weights(len(a)), min(parts, RESAMPLES))
            batches = [apply(self.mean.through(part @ a)) for part in weights]
            errors = [np.concatenate(one).std(axis=0, ddof=1) for one in zip(*batches, strict=True)]
        return [
            _combine(values[i][0], errors[i], by_block[i], [variant[i] for variant in variants])
            for i in range(len(estimators))
        ]


def standard_error(values: NDArray) -> NDArray:
    """Of the mean over repeats: what the bootstrap tends to for a linear quantity."""
    if len(values) < 2:
        return np.full_like(values[0], np.nan)
    return values.std(axis=0, ddof=1) / np.sqrt(len(values))


def _combine(
    value: NDArray, error: NDArray, by_block: NDArray, variants: list[NDArray]
) -> Measured:
    sharper, *coarse = (np.abs(variant[0] - value) for variant in variants)
    block_error = np.sqrt(np.mean((by_block - value) ** 2, axis=0))
    width_bias = sharper + np.max(coarse, axis=0) / COARSE_GAIN
    return Measured(value, error, np.fmax(error, block_error), width_bias)
