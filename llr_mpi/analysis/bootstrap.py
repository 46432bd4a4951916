"""Errors of anything that is computed from the slopes: statistical, and from the intervals."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from llr_mpi.analysis.canonical import Spectrum
from llr_mpi.analysis.density import Quadrature, sharpen, slope_curve
from llr_mpi.intervals import Intervals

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


def resampling_weights(repeats: int) -> NDArray:
    """[resample, repeat]. Whole repeats are drawn, as exchange correlates their intervals.

    Deviations are stretched by √(n/(n − 1)), by which a plain bootstrap falls short.
    """
    counts = np.random.default_rng(0).multinomial(repeats, [1 / repeats] * repeats, RESAMPLES)
    return (1 + (counts - 1) * np.sqrt(repeats / (repeats - 1))) / repeats


class Bootstrap:
    """From slopes[repeat, block, interval]. `a` holds each repeat's slopes at the centres."""

    def __init__(self, intervals: Intervals, terms: int, slopes: NDArray) -> None:
        repeats, blocks, count = slopes.shape
        both = sharpen(intervals, np.concatenate([slopes.mean(axis=1), slopes.mean(axis=0)]))
        self.intervals, self.terms = intervals, terms
        self.a, self.mean = both[:repeats], both[:repeats].mean(axis=0)
        self.quadrature = Quadrature(intervals, terms, self.mean)
        self._by_block = self.mean + (both[repeats:] - self.mean) / np.sqrt(blocks - 1)

        # What the width of the intervals may do: sharpen once more, or drop every other one.
        measured = slopes.mean(axis=(0, 1))[None]
        self._variants = [(intervals, sharpen(intervals, measured, steps=2))]
        for parity in (0, 1):
            kept = np.union1d(np.arange(parity, count, 2), [0, count - 1])
            self._variants.append((intervals[kept], sharpen(intervals[kept], measured[:, kept])))

    def slopes(self) -> Measured:
        """a at the centres."""
        variants = [slope_curve(*variant)(self.intervals.centre) for variant in self._variants]
        return _combine(self.mean, standard_error(self.a), self._by_block, variants)

    def measure(self, estimators: Sequence[Estimator]) -> list[Measured]:
        """Redo each estimator on the mean, on every resample, and on the variants."""

        def apply(a: NDArray, quadrature: Quadrature = self.quadrature) -> list[NDArray]:
            spectrum = quadrature.spectrum(a)
            return [estimator(spectrum) for estimator in estimators]

        values, by_block = apply(self.mean[None]), apply(self._by_block)
        variants = [apply(a, Quadrature(grid, self.terms, a[0])) for grid, a in self._variants]
        errors = [np.full_like(value[0], np.nan) for value in values]
        if estimators and len(self.a) > 1:
            weights = resampling_weights(len(self.a))
            rows = max(1, WORKING_POINTS // len(self.quadrature.energy))
            batches = [apply(weights[i : i + rows] @ self.a) for i in range(0, RESAMPLES, rows)]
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
