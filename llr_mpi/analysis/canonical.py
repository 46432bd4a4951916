"""Canonical averages, P_β(E) ∝ ρ(E) exp(βE), for many densities of states at once."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax


@dataclass(frozen=True)
class Spectrum:
    """log_count[row, k] is ln(ρ dE) at energy[k]. A β is one number, or one for each row."""

    energy: NDArray
    log_count: NDArray
    terms: int

    def distribution(self, beta: float | NDArray) -> NDArray:
        offset = self.energy - self.energy[len(self.energy) // 2]
        return softmax(self.log_count + np.reshape(beta, (-1, 1)) * offset, axis=-1)

    def cumulants(self, beta: float | NDArray, order: int) -> list[NDArray]:
        """⟨E⟩, κ₂, …, from centred moments. Each is the derivative by β of the one before."""
        p = self.distribution(beta)
        found = [p @ self.energy]
        x = self.energy - found[0][:, None]
        p *= x
        for _ in range(2, order + 1):
            p *= x
            found.append(p.sum(axis=-1))
        if order == 4:
            found[3] -= 3 * found[1] ** 2
        return found

    def energy_and_heat(self, beta: float | NDArray) -> NDArray:
        """[row, (⟨e⟩, C)], with C = N (⟨e²⟩ − ⟨e⟩²)."""
        return np.stack(self.cumulants(beta, 2), axis=-1) / self.terms

    def coupling_near(self, energy: float, guess: float) -> NDArray:
        """For each row, a β at which ⟨E⟩ is within σ_E/2 of `energy`. Newton, with bisection."""
        beta = np.full(len(self.log_count), guess)
        low, high = beta - np.inf, beta + np.inf
        for _ in range(100):
            mean, variance = self.cumulants(beta, 2)
            far = np.abs(energy - mean) > np.sqrt(variance) / 2
            if not far.any():
                break
            low, high = np.where(mean < energy, beta, low), np.where(mean < energy, high, beta)
            newton = beta + np.clip((energy - mean) / (variance + 1e-30), -1, 1)
            inside = (low < newton) & (newton < high)
            beta = np.where(far, np.where(inside, newton, (low + high) / 2), beta)
        return beta

    def peak(self, energy: float, guess: float) -> NDArray:
        """[row, (β, C)] at the maximum of C uphill from ⟨E⟩ = `energy`; NaN if there is none.

        Noise can move a first-order peak by many widths in β, but hardly at all in ⟨E⟩.
        Newton's method then solves κ₃ = N dC/dβ = 0, in steps of at most half the scale 1/σ_E
        on which P_β changes.
        """
        found = np.full((len(self.log_count), 2), np.nan)
        rows, beta = np.arange(len(found)), self.coupling_near(energy, guess)
        for _ in range(200):
            rest = Spectrum(self.energy, self.log_count[rows], self.terms)
            _, k2, k3, k4 = rest.cumulants(beta, 4)
            scale = 1 / np.sqrt(k2 + 1e-30)
            step = np.clip(k3 / np.maximum(-k4, 1e-30), -scale / 2, scale / 2)
            done = np.abs(step) < 1e-5 * scale
            beta += step
            found[rows[done]] = np.stack([beta, k2 / self.terms], axis=-1)[done]
            rows, beta = rows[~done], beta[~done]
            if not len(rows):
                break
        return found

    def scan(self, betas: NDArray) -> tuple[NDArray, NDArray]:
        """(β, C) of a single row, with more couplings where ⟨e⟩ rises fastest.

        A first-order peak can be far narrower than the gaps between the couplings given.
        """
        betas = np.unique(betas)
        values = np.concatenate([self.energy_and_heat(beta) for beta in betas])
        for _ in range(16):
            rise = np.diff(values[:, 0]) / np.maximum(np.diff(betas), 1e-12)
            gaps = np.argsort(rise)[-3:]
            middle = (betas[gaps] + betas[gaps + 1]) / 2
            betas = np.insert(betas, gaps + 1, middle)
            values = np.insert(values, gaps + 1, self.energy_and_heat(middle), axis=0)
        return betas, values[:, 1]
