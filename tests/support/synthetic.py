"""Averages as a run would give them, for a density of states that is known."""

import numpy as np
from scipy import interpolate, optimize, special

from llr_mpi.analysis.averages import BLOCKS, Averages
from llr_mpi.intervals import Intervals
from llr_mpi.models.u1.theory import U1Theory

# e → −a, shaped like the loop of U(1) at 8⁴.
LOOP = {0.5: 0.936, 0.53: 0.9645, 0.55: 0.980, 0.57: 0.9925, 0.59: 1.0018, 0.605: 1.0068}
LOOP |= {0.618: 1.009, 0.63: 1.0075, 0.642: 1.0052, 0.652: 1.0062, 0.66: 1.011, 0.67: 1.0215}
LOOP |= {0.68: 1.034, 0.7: 1.065, 0.72: 1.11}


class Synthetic:
    def __init__(self, extent=8):
        self.theory = U1Theory((extent,) * 4)
        self.terms = self.theory.terms
        energies = self.terms * np.array(list(LOOP))
        self.slope = interpolate.CubicSpline(energies, -np.array(list(LOOP.values())))
        self.log_rho = self.slope.antiderivative()
        self._energy = np.linspace(energies[0], energies[-1], 40001)

    def energy_and_heat(self, beta):
        p = special.softmax(self.log_rho(self._energy) + beta * self._energy)
        mean = p @ self._energy
        return mean / self.terms, p @ (self._energy - mean) ** 2 / self.terms

    def peak(self):
        def depth(beta):
            return -self.energy_and_heat(beta)[1]

        found = optimize.minimize_scalar(depth, bracket=(1.006, 1.0072, 1.009), tol=1e-11)
        return found.x, -found.fun

    def averages(self, low=0.55, high=0.69, count=40, repeats=20, noise=1e-3, seed=0):
        """Each block has the exact root of ⟨E − E₀⟩, plus Gaussian noise."""
        intervals = Intervals.even(low * self.terms, high * self.terms, count, 0.5)
        half_width = intervals.half_width[0]
        x = (np.arange(400) + 0.5) / 200 * half_width - half_width

        def root(centre):
            log_rho = self.log_rho(centre + x)
            return optimize.brentq(lambda a: special.softmax(log_rho - a * x) @ x, -2, 0)

        shape = (repeats, BLOCKS, count)
        blocks = {
            "a": np.array([root(centre) for centre in intervals.centre]) + np.zeros(shape),
            "x": np.zeros(shape),
            "xx": np.full(shape, half_width**2 / 3),
            "acceptance": np.full(shape, 0.4),
            "flux": np.zeros((*shape, 6)),
        }
        return noisy(Averages(intervals, blocks), noise, seed)


def noisy(averages, noise, seed):
    a = np.random.default_rng(seed).normal(averages.blocks["a"], noise)
    return Averages(averages.intervals, {**averages.blocks, "a": a})
