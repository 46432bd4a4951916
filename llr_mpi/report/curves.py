"""What the figures show of one run, computed once."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from llr_mpi.analysis.estimates import Coupling, Results
from llr_mpi.analysis.reweighting import at_energies
from llr_mpi.results import CanonicalRun, Run
from llr_mpi.storage import files

Curve = tuple[NDArray, NDArray, NDArray]  # x, y and the error of y; NaN where withheld

CURVE_RESAMPLES = 200  # enough for the width of a band
HISTORY_POINTS = 1000


@dataclass
class Points:
    """Of any run. A canonical one has no more than this."""

    run: Run | CanonicalRun
    label: str

    @cached_property
    def results(self) -> Results:
        return self.run.results()

    @cached_property
    def couplings(self) -> list[Coupling]:
        return self.results.couplings

    def at(self, betas: list[float]) -> list[Coupling]:
        return self.run.results(betas).couplings

    def canonical(self, name: str) -> Curve:
        found = [(c.beta, c.estimates.get(name)) for c in self.couplings]
        rows = [(beta, e.value, e.error) if e else (beta, None, None) for beta, e in found]
        beta, value, error = np.array(rows, float).reshape(-1, 3).T
        return beta, value, error


class Curves(Points):
    """Of a run with a density of states."""

    run: Run

    @cached_property
    def _quick(self) -> Run:
        return Run(self.run.slopes, self.run.source, resamples=CURVE_RESAMPLES)

    @cached_property
    def couplings(self) -> list[Coupling]:
        return [] if self.run.obstacle else self.at(self._quick.supported_couplings(60))

    def at(self, betas: list[float]) -> list[Coupling]:
        return [] if self.run.obstacle else self._quick.couplings(betas)

    @cached_property
    def special_beta(self) -> float | None:
        """The coupling at which P_β is drawn: of equal heights, of the peak, or any supported."""
        point = self.results.equal_height or self.results.specific_heat_peak
        held = [c.beta for c in self.couplings if c.energy]
        return point.beta.value if point else held[len(held) // 2] if held else None

    def column(self, name: str) -> Curve:
        table = vars(self.results.intervals)
        e, value, error = (np.array(table[key], float) for key in ("energy", name, f"{name}_error"))
        return e, value, error

    def swallow_tail(self) -> tuple[NDArray, NDArray] | None:
        """β = −a(e), and the free energy less its mean slope, between and around the phases."""
        if not (self.results.equal_height and self.results.latent_heat):
            return None
        beta_c, (e, p, _) = (
            self.results.equal_height.beta.value,
            self.run.distribution(self.special_beta or 0),
        )
        likely = e[p > 0.3 * p.max()]
        e = np.linspace(likely[0], likely[-1], 300)
        beta, _, free_energy = at_energies(self.run.bootstrap.mean, e)[0].T
        shifted = self.run.slopes.system.terms * (free_energy + e.mean() * (beta - beta_c))
        return beta, shifted - np.median(shifted)

    def history(self, name: str, repeat: int, intervals: slice | int) -> tuple[NDArray, NDArray]:
        """Iterations since thermalisation, and a record of a run at those."""
        source = self.run.source
        assert source.job
        with files.open_hdf5(source.folder.result_path(repeat), source.job) as file:
            count, thermal = len(file[name]), files.detail(file, "thermal_iterations")
            stride = 1 + count // HISTORY_POINTS
            return np.arange(0, count, stride) - thermal, file[name][::stride, intervals]
