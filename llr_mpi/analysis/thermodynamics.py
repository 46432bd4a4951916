"""Canonical estimates, each given only if the data support it."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from llr_mpi.analysis.averages import BLOCKS
from llr_mpi.analysis.bootstrap import Bootstrap, Measured
from llr_mpi.analysis.canonical import Spectrum
from llr_mpi.analysis.estimates import Coupling, Estimate, Peak
from llr_mpi.analysis.health import FALSE_ALARMS, Fault
from llr_mpi.analysis.tails import Tails

LARGEST_WEIGHT = 1e-3  # of P_β, outside the range or beyond a faulty interval
LARGEST_BIAS = 0.5  # from the tails or the width, in units of the statistical error


class Withheld(Exception):
    """The reason why an estimate is not given, and the remedy."""


class Thermodynamics:
    def __init__(self, bootstrap: Bootstrap, faults: list[Fault]) -> None:
        self.bootstrap, self.faults = bootstrap, faults
        self.tails = Tails(bootstrap.mean, bootstrap.quadrature)
        self.intervals, self.repeats = bootstrap.mean.intervals, len(bootstrap.repeats.a)
        self.notes: list[str] = []

    def couplings(self, betas: Sequence[float]) -> list[Coupling]:
        estimators = [partial(Spectrum.energy_and_heat, beta=beta) for beta in betas]
        found = []
        for beta, measured in zip(betas, self.bootstrap.measure(estimators), strict=True):
            try:
                self._check_support(beta)
                self._check_tails(beta, measured, self.tails.spectrum.energy_and_heat(beta)[0])
            except Withheld as reason:
                self.notes.append(f"⟨e⟩ and C at β = {beta} are withheld: {reason}.")
                found.append(Coupling(beta))
                continue
            names = (f"⟨e⟩ at β = {beta}", f"C at β = {beta}")
            found.append(Coupling(beta, *(self._estimate(measured, *n) for n in enumerate(names))))
        return found

    def specific_heat_peak(self) -> Peak | None:
        try:
            measured = self._peak()
        except Withheld as reason:
            self.notes.append(f"The specific-heat peak is withheld: {reason}.")
            return None
        beta = self._estimate(measured, 0, "The specific-heat peak")
        return Peak(beta, self._estimate(measured, 1, "The height of the peak")) if beta else None

    def _peak(self) -> Measured:
        """Search with the tails attached: a cut alone gives C a maximum."""
        couplings = np.quantile(-self.bootstrap.mean.a, np.linspace(0, 1, 65))
        betas, heat = self.tails.spectrum.scan(couplings)
        held = np.array([self.tails.weight_outside(beta) < LARGEST_WEIGHT for beta in betas])
        maxima = np.flatnonzero((heat[1:-1] > heat[:-2]) & (heat[1:-1] >= heat[2:])) + 1
        absent = Withheld(
            f"C has no significant maximum for β from {betas[0]:.4g} to {betas[-1]:.4g}. If the "
            "model has one, move energy_range towards it, or raise sweeps or repeats"
        )
        if not len(maxima):
            raise absent
        top = maxima[np.argmax(heat[maxima])]
        near = betas[top]
        self._check_support(near, f"C is largest near β = {near:.5g}, but ")

        # A maximum counts if it stands clear of the lowest C on either side.
        sides = [np.flatnonzero(held & (sense * (betas - near) > 0)) for sense in (-1, 1)]
        feet = [betas[side[np.argmin(heat[side])]] if len(side) else near for side in sides]

        energy = self.tails.spectrum.cumulants(near, 2)[0][0]

        def peak_and_rises(spectrum: Spectrum) -> NDArray:
            peak = spectrum.peak(energy, near)
            rises = (peak[:, 1] - spectrum.energy_and_heat(foot)[:, 1] for foot in feet)
            return np.column_stack([peak, *rises])

        (measured,) = self.bootstrap.measure([peak_and_rises])
        peak, rises = measured[:2], measured[2:]
        significance = -stdtrit(max(self.repeats, BLOCKS) - 1, FALSE_ALARMS)
        lost_in_a_resample = self.repeats > 1 and np.isnan(peak.error[0])
        if lost_in_a_resample or not np.all(rises.value > significance * rises.resolution):
            raise absent
        self._check_tails(near, peak, self.tails.spectrum.peak(energy, near)[0])
        return peak

    def _cut(self, beta: float) -> str:
        return f"the range cuts off P_β. Run with {self.tails.range_for(beta)}, which holds it"

    def _check_support(self, beta: float, context: str = "") -> None:
        if self.tails.weight_outside(beta) > LARGEST_WEIGHT:
            raise Withheld(context + self._cut(beta))
        low, high = self.tails.extent(beta, LARGEST_WEIGHT)
        needed = (self.intervals.upper > low) & (self.intervals.lower < high)
        for fault in self.faults:
            if (fault.where & needed).any():
                raise Withheld(f"P_β reaches intervals with {fault.name}. {fault.remedy}")

    def _check_tails(self, beta: float, measured: Measured, with_tails: NDArray) -> None:
        if not np.all(np.abs(with_tails - measured.value) <= LARGEST_BIAS * measured.resolution):
            raise Withheld(self._cut(beta))

    def _estimate(self, measured: Measured, index: int, name: str) -> Estimate | None:
        bias, resolution = measured.width_bias[index], measured.resolution[index]
        if not bias <= LARGEST_BIAS * resolution:
            self.notes.append(
                f"{name} is withheld: the intervals are too wide for the error reached. Their "
                f"bias may be {bias:.1e}, against an error of {resolution:.1e}. Use more intervals."
            )
            return None
        error = float(measured.error[index])
        return Estimate(float(measured.value[index]), error if np.isfinite(error) else None)
