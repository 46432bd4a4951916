"""What lies outside the energy range: a generous guess, to judge whether the range cuts P_β."""

import math
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from llr_mpi.analysis.canonical import Spectrum
from llr_mpi.analysis.density import Density

NEGLIGIBLE_WEIGHT = 1e-7


class Tails:
    """The measured spectrum, continued to both ends of the model's own.

    The continuation follows the model's rough coupling, shifted to meet the data. With a
    first-order transition it is not shifted to be lighter: a phase may lie beyond a dip in P_β.
    """

    def __init__(self, density: Density, inside: Spectrum) -> None:
        system = self.system = density.system
        self.low, self.high = edges = density.knots[[0, -1]]
        at_edges = density.log_rho(edges)[0]
        couplings = -density.slope(density.intervals.centre)[0]
        mismatch = couplings - system.rough_coupling(density.intervals.centre / system.terms)
        outer = max(1, len(mismatch) // 32)
        below = self._tail(self.low, -1, at_edges[0], mismatch[:outer].mean())
        above = self._tail(self.high, 1, at_edges[1], mismatch[-outer:].mean())
        middle = inside.energy, inside.width, inside.log_rho[0]
        energy, width, log_rho = (
            np.concatenate([b[::-1], m, a]) for b, m, a in zip(below, middle, above, strict=True)
        )
        held = {n: np.interp(energy, inside.energy, v[0])[None] for n, v in inside.observed.items()}
        self.spectrum = Spectrum(energy, width, log_rho[None], system.terms, held)
        self._couplings = np.quantile(couplings, np.linspace(0, 1, 65))
        if system.levels:  # beyond its steepest slope, a spectrum that ends still has a P_β
            ends = self._couplings[[0, -1]][[not len(below[0]), not len(above[0])]]
            self._couplings = np.append(self._couplings, np.outer(ends, np.linspace(1, 2, 17)))

    @cached_property
    def scan(self) -> tuple[NDArray, NDArray, NDArray]:
        """(β, ⟨e⟩, C) over all couplings that the range has."""
        return self.spectrum.scan(self._couplings)

    def _tail(self, edge: float, sense: int, log_rho: float, shift: float) -> tuple[NDArray, ...]:
        terms = self.system.terms
        length = sense * (terms * self.system.spectrum[sense > 0] - edge)
        if length < 1e-9 * terms:
            return (np.empty(0),) * 3
        # Panels start small, as P_β may fall steeply, and grow to a fraction of its width.
        borders = length * np.linspace(0, 1, 200 + min(20000, int(8 * math.sqrt(terms)))) ** 2
        widths, energy = np.diff(borders), edge + sense * (borders[1:] + borders[:-1]) / 2
        if self.system.first_order and sense * shift > 0:
            shift = 0.0
        beta = self.system.rough_coupling(energy / terms) + shift
        fall = sense * beta * widths
        return energy, widths, log_rho - np.cumsum(fall) + fall / 2

    def weight_outside(self, beta: float) -> float:
        energy = self.spectrum.energy
        return self.spectrum.distribution(beta)[0, (energy < self.low) | (energy > self.high)].sum()

    def extent(self, beta: float, tail: float) -> tuple[float, float]:
        """The energies E below and above which P_β has the weight `tail`."""
        weight = np.cumsum(self.spectrum.distribution(beta)[0])
        low, high = self.spectrum.energy[np.searchsorted(weight, [tail, 1 - tail])]
        return low, high

    def range_for(self, beta: float) -> str:
        """An energy range that holds P_β, as a job file has it."""
        low, high = np.array(self.extent(beta, NEGLIGIBLE_WEIGHT)) / self.system.terms
        margin, (least, most) = max(0.1 * (high - low), 0.002), self.system.spectrum
        low = max(math.floor(1000 * (low - margin)), math.ceil(1000 * least)) / 1000
        high = min(math.ceil(1000 * (high + margin)), math.floor(1000 * most)) / 1000
        return f"energy_range: [{low:g}, {high:g}]"
