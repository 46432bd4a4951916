"""Canonical averages, P_β(E) ∝ ρ(E) exp(βE), for many densities of states at once."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

THERMODYNAMIC = ("energy", "specific_heat", "binder", "free_energy", "entropy")


@dataclass(frozen=True)
class Spectrum:
    """ln ρ[row, k] at energy[k], which stands for a stretch of width[k].

    observed[name] is [row, k]: an observable's mean at that energy. A β is one number, or one
    for each row.
    """

    energy: NDArray
    width: NDArray
    log_rho: NDArray
    terms: int
    observed: dict[str, NDArray] = field(default_factory=dict)

    def log_density(self, beta: float | NDArray) -> NDArray:
        """ln P_β up to a constant. Energies count from the middle, as βE itself is huge."""
        return self.log_rho + np.reshape(beta, (-1, 1)) * (self.energy - self._middle)

    @property
    def _middle(self) -> float:
        return self.energy[len(self.energy) // 2]

    def distribution(self, beta: float | NDArray) -> NDArray:
        """The probability of each stretch."""
        return softmax(self.log_density(beta) + np.log(self.width), axis=-1)

    def _moments(self, p: NDArray, values: NDArray) -> tuple[NDArray, NDArray]:
        mean = p @ values
        return mean, np.einsum("rk,rk->r", p, (values - mean[:, None]) ** 2)

    def energy_and_heat(self, beta: float | NDArray) -> NDArray:
        """[row, (⟨e⟩, C)], with C = N (⟨e²⟩ − ⟨e⟩²)."""
        return np.stack(self._moments(self.distribution(beta), self.energy), axis=-1) / self.terms

    def averages(self, beta: float) -> dict[str, NDArray]:
        """The `THERMODYNAMIC` quantities and every observable, for each row.

        B = 1 − ⟨e⁴⟩/(3⟨e²⟩²). The free energy −ln Z/N and the entropy (ln Z − β⟨E⟩)/N share
        the unknown constant in ln ρ.
        """
        log_weight = self.log_density(beta) + np.log(self.width)
        p, e = softmax(log_weight, axis=-1), self.energy / self.terms
        log_sum = log_weight.max(axis=-1) - np.log(p.max(axis=-1))
        mean, variance = self._moments(p, e)
        square, spread = self._moments(p, e**2)
        free_energy = -(log_sum + beta * self._middle) / self.terms
        found = mean, self.terms * variance, (2 - spread / square**2) / 3, free_energy
        return {
            **dict(zip(THERMODYNAMIC, (*found, -free_energy - beta * mean), strict=True)),
            **{name: np.einsum("rk,rk->r", p, values) for name, values in self.observed.items()},
        }

    def coupling_near(self, energy: float, guess: float) -> NDArray:
        """For each row, a β at which ⟨E⟩ is within σ_E/2 of `energy`. Newton, with bisection."""
        beta = np.full(len(self.log_rho), guess)
        low, high = beta - np.inf, beta + np.inf
        for _ in range(100):
            mean, variance = self._moments(self.distribution(beta), self.energy)
            far = np.abs(energy - mean) > np.sqrt(variance) / 2
            if not far.any():
                break
            low, high = np.where(mean < energy, beta, low), np.where(mean < energy, high, beta)
            newton = beta + np.clip((energy - mean) / (variance + 1e-30), -1, 1)
            inside = (low < newton) & (newton < high)
            beta = np.where(far, np.where(inside, newton, (low + high) / 2), beta)
        return beta

    def heat_peak(self, energy: float, guess: float) -> NDArray:
        """[row, (β, C)] at the maximum of C."""
        x = self.energy - energy
        return self._maximum(x, lambda _, variance: variance / self.terms, energy, guess)

    def binder_minimum(self, energy: float, guess: float) -> NDArray:
        """[row, (β, B)] at the minimum of B = 2/3 − Var(e²)/(3⟨e²⟩²)."""
        x = (self.energy / energy) ** 2 - 1
        beta, ratio = self._maximum(x, lambda mean, var: var / (1 + mean) ** 2, energy, guess).T
        return np.column_stack([beta, (2 - ratio) / 3])

    def _maximum(
        self, x: NDArray, score: Callable[[NDArray, NDArray], NDArray], energy: float, guess: float
    ) -> NDArray:
        """[row, (β, score)] where score(⟨x⟩, Var x) peaks, uphill from ⟨E⟩ = `energy`; else NaN.

        Noise can move a first-order peak by many widths in β, but hardly at all in ⟨E⟩.
        Newton's steps are at most half the scale 1/σ_E on which P_β changes. The derivatives
        come from tilting P_β by exp(±hE).
        """
        found = np.full((len(self.log_rho), 2), np.nan)
        rows, beta = np.arange(len(found)), self.coupling_near(energy, guess)
        p = self.distribution(beta)
        scale = 1 / np.sqrt(np.median(self._moments(p, self.energy)[1]) + 1e-30)
        h = 2e-3 * scale
        tilts = np.exp(np.clip(np.outer([-h, 0, h], self.energy - energy), -300, 300))
        probes = np.concatenate([tilts, tilts * x, tilts * x**2]).T
        for _ in range(100):
            norm, first, second = (p @ probes).T.reshape(3, 3, -1)
            left, here, right = score(first / norm, second / norm - (first / norm) ** 2)
            bend = np.maximum(2 * here - left - right, 1e-12 * here)
            step = np.clip(h * (right - left) / (2 * bend), -scale / 2, scale / 2)
            beta, done = beta + step, np.abs(step) < 1e-4 * scale
            found[rows[done]] = np.column_stack([beta, here])[done]
            rows, beta = rows[~done], beta[~done]
            if not len(rows):
                break
            p = replace(self, log_rho=self.log_rho[rows]).distribution(beta)
        return found

    def scan(self, betas: NDArray) -> tuple[NDArray, NDArray, NDArray]:
        """(β, ⟨e⟩, C) of a single row, with more couplings where ⟨e⟩ rises fastest.

        A first-order peak can be far narrower than the gaps between the couplings given.
        """
        betas = np.unique(betas)
        values = np.concatenate([self.energy_and_heat(beta) for beta in betas])
        for _ in range(24 if len(betas) > 1 else 0):
            rise = np.diff(values[:, 0]) / np.maximum(np.diff(betas), 1e-14)
            # A gap is resolved once ⟨E⟩ moves across it by a small part of σ_E.
            spread = np.sqrt(np.minimum(values[1:, 1], values[:-1, 1]) / self.terms)
            gaps = np.argsort(rise * (np.diff(values[:, 0]) > 0.05 * spread))[-3:]
            middle = (betas[gaps] + betas[gaps + 1]) / 2
            betas = np.insert(betas, gaps + 1, middle)
            values = np.insert(values, gaps + 1, self.energy_and_heat(middle), axis=0)
        return betas, values[:, 0], values[:, 1]
