"""Averages as a run would give them, for a density of states that is known."""

from dataclasses import replace

import numpy as np
from scipy import interpolate, optimize, special

from llr_mpi.analysis.averages import BLOCKS, Averages
from llr_mpi.analysis.coexistence import DoublePeak
from llr_mpi.analysis.estimates import TRANSITION
from llr_mpi.analysis.pipeline import Analysis
from llr_mpi.analysis.reduction import slopes_of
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
        # G solves dG/dE = −4E − aG. Going up in E is unstable, so its series in d/dE is summed.
        fine = np.linspace(energies[0], energies[-1], 400)
        g = -4 * fine / self.slope(fine)
        for _ in range(3):
            g = -(4 * fine + np.gradient(g, fine)) / self.slope(fine)
        self.g = interpolate.CubicSpline(fine, g)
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

        a = np.array([root(centre) for centre in intervals.centre])
        energy = intervals.centre[:, None] + x
        p = special.softmax(self.log_rho(energy) - a[:, None] * x, axis=1)
        columns = {
            **{"a": a, "a_x": 0, "x_x": 0, "x": 0, "xx": p @ x**2},
            **{"acceptance": 0.4, "energy": intervals.centre, "g": (p * self.g(energy)).sum(1)},
            "observed_wave": (p * wave(energy / self.terms)).sum(axis=1),
        }
        shape = (repeats, BLOCKS, count)
        blocks = {name: values + np.zeros(shape) for name, values in columns.items()}
        blocks["flux"] = np.zeros((*shape, 6))
        return noisy(Averages(intervals, blocks, [80] * repeats, 100, 1000), noise, seed)

    def analysis(self, averages, **options):
        return Analysis(slopes_of(averages, self.theory), **options)

    def mean_wave(self, beta):
        p = special.softmax(self.log_rho(self._energy) + beta * self._energy)
        return p @ wave(self._energy / self.terms)


def wave(e):
    """An observable whose curvature the width of the intervals would blur."""
    return np.sin(60 * e)


def noisy(averages, noise, seed):
    rng, blocks = np.random.default_rng(seed), dict(averages.blocks)
    for name, size in (("a", 1), ("g", blocks["g"]), ("observed_wave", 10)):
        blocks[name] = rng.normal(blocks[name], noise * size)
    blocks["a_a"] = blocks["a"] ** 2 + 9 * noise**2  # ten independent iterations in a block
    return replace(averages, blocks=blocks)


def coverage(repeats, sets, count=32, noise=1e-3, resamples=1000):
    """For each quantity: how often one error bar covers the truth, and how often it is given."""
    truth = Synthetic()

    def estimates(averages):
        results = truth.analysis(averages, resamples=resamples).results([1.005])
        return results.transition() | results.couplings[0].estimates

    # The transition's quantities are checked against closed forms elsewhere.
    quiet = truth.analysis(truth.averages(count=256, repeats=2, noise=1e-9), correct_width=False)
    fine = quiet.bootstrap.spectrum()
    energy, near = 0.63 * truth.terms, 1.0072
    phases = DoublePeak.deepest(fine).measure(fine)[0] / [1, 1, 1, 2 * truth.theory.cross_section]
    values = [*fine.heat_peak(energy, near)[0], *fine.binder_minimum(energy, near)[0], *phases]
    exact = dict(zip(TRANSITION, values, strict=True))
    exact |= dict(zip(("energy", "specific_heat"), truth.energy_and_heat(1.005), strict=True))
    exact["wave"] = truth.mean_wave(1.005)

    clean = truth.averages(count=count, repeats=repeats, noise=0)
    found = [estimates(noisy(clean, noise, seed)) for seed in range(sets)]
    pulls = {n: [(f[n].value - v) / f[n].error for f in found if f[n]] for n, v in exact.items()}
    return {name: (np.mean(np.abs(p) < 1), len(p) / sets) for name, p in pulls.items()}
