"""Two phases side by side: the double peak of P_β, and what is read from it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import isotonic_regression

from llr_mpi.analysis.canonical import Spectrum
from llr_mpi.analysis.density import Density


@dataclass(frozen=True)
class DoublePeak:
    """The energies E of both peaks and of the dip, at the β that makes the peaks equally high."""

    beta: float
    left: float
    dip: float
    right: float

    @classmethod
    def deepest(cls, spectrum: Spectrum, closest: float = 0) -> DoublePeak | None:
        """Maxwell's construction on one row: where ln ρ lies furthest below its concave hull.

        Peaks must be further apart than `closest`.
        """
        energy, steps, rises = (
            spectrum.energy,
            np.diff(spectrum.energy),
            np.diff(spectrum.log_rho[0]),
        )
        hull = isotonic_regression(rises / steps, weights=steps, increasing=False)
        gap = np.cumsum(hull.x * steps - rises)
        gap *= np.repeat(np.diff(energy[hull.blocks]) > closest, np.diff(hull.blocks))
        deepest = int(np.argmax(gap))
        if gap[deepest] < 1e-6:
            return None
        stretch = np.searchsorted(hull.blocks, deepest, side="right")
        left, right = hull.blocks[stretch - 1 : stretch + 1]
        return cls(-hull.x[deepest], energy[left], energy[deepest + 1], energy[right])

    def depth(self, density: Density) -> NDArray:
        """ln(P_max/P_min) at these three energies. It is linear in a, so noise does not bias it."""
        left, dip, right = density.log_rho(np.array([self.left, self.dip, self.right])).T
        return left + (right - left) * (self.dip - self.left) / (self.right - self.left) - dip

    def measure(self, spectrum: Spectrum) -> NDArray:
        """[row, (β of equal height, β of equal weight, latent heat, ln(P_max/P_min))]."""
        energy, beta = spectrum.energy, np.full(len(spectrum.log_rho), self.beta)
        split = int(np.searchsorted(energy, self.dip))
        for _ in range(30):
            log_p = spectrum.log_density(beta)
            left, low = _summit(energy, log_p, np.argmax(log_p[:, :split], axis=1))
            right, high = _summit(energy, log_p, split + np.argmax(log_p[:, split:], axis=1))
            if np.abs(high - low).max() < 1e-7:
                break
            beta = beta - (high - low) / np.maximum(right - left, np.diff(energy).min())
        between = (energy >= left[:, None]) & (energy <= right[:, None])
        dip, floor = _summit(energy, -log_p, np.argmin(np.where(between, log_p, np.inf), axis=1))
        latent = (right - left) / spectrum.terms
        return np.column_stack([beta, _equal_weight(spectrum, beta, dip), latent, high + floor])


def _summit(x: NDArray, y: NDArray, index: NDArray) -> tuple[NDArray, NDArray]:
    """The top of the parabola through each row's point `index` and its two neighbours."""
    near = np.clip(index, 1, len(x) - 2)[:, None] + [-1, 0, 1]
    (x0, x1, x2), (y0, y1, y2) = x[near].T, np.take_along_axis(y, near, axis=1).T
    below, above = (y1 - y0) / (x1 - x0), (y2 - y1) / (x2 - x1)
    bend = (above - below) / (x2 - x0)
    slope = below + bend * (x1 - x0)
    shift = np.clip(slope / np.maximum(-2 * bend, 1e-300 + 1e-9 * np.abs(slope)), x0 - x1, x2 - x1)
    return x1 + shift, y1 + shift * (slope + bend * shift)


def _equal_weight(spectrum: Spectrum, beta: NDArray, dip: NDArray) -> NDArray:
    """The β at which P_β has as much weight below the dip as above. Newton on the log ratio."""
    energy, width = spectrum.energy, spectrum.width
    above = np.clip((energy - dip[:, None]) / width + 0.5, 0, 1)
    for _ in range(30):
        p = spectrum.distribution(beta)
        upper, lower = p * above, p * (1 - above)
        weights = upper.sum(axis=1), lower.sum(axis=1)
        imbalance = np.log(weights[0] / weights[1])
        beta = beta - imbalance / (upper @ energy / weights[0] - lower @ energy / weights[1])
        if np.abs(imbalance).max() < 1e-3:
            break
    return beta
