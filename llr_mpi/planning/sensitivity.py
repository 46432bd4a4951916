"""Where the specific-heat peak lies, and where its error comes from."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from llr_mpi.analysis.averages import BLOCKS
from llr_mpi.analysis.pipeline import Analysis
from llr_mpi.analysis.transition import highest_maximum


@dataclass(frozen=True)
class Peak:
    """The highest maximum of C in a run, whatever the checks say of it. `energy` is ⟨E⟩ there."""

    run: Analysis
    beta: float
    energy: float

    @classmethod
    def of(cls, run: Analysis) -> Peak | None:
        betas, e, heat = run.tails.scan
        top = highest_maximum(betas, heat)
        return None if top is None else cls(run, betas[top], e[top] * run.slopes.system.terms)

    def response(self, energy: NDArray) -> NDArray:
        """k(E), with which an error in the slopes moves the peak by δβ = −∫ k δa dE.

        The peak is where the third cumulant of E vanishes, and the fourth is its derivative. So
        k = −∫ (x³ − 3σ²x) P_β dE/κ₄ up to E, with x = E − ⟨E⟩. It integrates to 1.
        """
        spectrum = self.run.tails.spectrum
        ((beta, _),) = spectrum.heat_peak(self.energy, self.beta)
        p = spectrum.distribution(beta if np.isfinite(beta) else self.beta)[0]
        x = spectrum.energy - p @ spectrum.energy
        variance = p @ x**2
        k = -np.cumsum(p * (x**3 - 3 * variance * x - p @ x**3)) / (p @ x**4 - 3 * variance**2)
        return np.interp(energy, spectrum.energy + spectrum.width / 2, k)

    def variance(self) -> float:
        """Of the peak's coupling, from the halves of the repeats.

        They tell it more exactly than whole repeats, from which the error bar will come.
        """
        slopes = self.run.slopes
        assert slopes.blocks is not None
        halves = slopes.blocks.reshape(-1, BLOCKS // 2, len(slopes.intervals)).mean(axis=1)
        mean, count = halves.mean(axis=0), len(halves)
        density = slopes.density(mean + (halves - mean) / count).sharpened()
        peaks = self.run.bootstrap.quadrature.spectrum(density).heat_peak(self.energy, self.beta)
        return float(count * peaks[:, 0].var(ddof=1))
