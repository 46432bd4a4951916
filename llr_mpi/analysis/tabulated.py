"""The `Slopes` of another code's table, for which no model and no raw data are known."""

import math

import numpy as np
from numpy.typing import NDArray

from llr_mpi.analysis.averages import BLOCKS
from llr_mpi.analysis.slopes import Slopes
from llr_mpi.intervals import Intervals
from llr_mpi.table import Table

POINT_LIKE = 1e-3  # an interval's half width, as a part of the spacing: the true one is unknown
LEAST_ROUGHNESS = 0.01  # of ln ρ over a peak of P_β; it stands in for the error of one repeat


class Unknown:
    """Implements `System` from the table alone: β(e) goes on as it does at the table's ends."""

    edge_exponent = 0.0
    sectors = ()

    def __init__(self, table: Table) -> None:
        e, beta = np.array(table.energy), -np.mean(table.a, axis=0)
        self.terms, self.susceptibilities = table.terms, dict[str, tuple[str, int]]()
        self.cross_section = (
            table.lattice and math.prod(table.lattice) // max(table.lattice)
        ) or None
        reach, outer = 4 * np.ptp(e), max(3, len(e) // 16)
        self.spectrum = float(e[0] - reach), float(e[-1] + reach)
        low, high = (
            max(0, np.polyfit(e[p] - e[p][0], beta[p], 1)[0])
            for p in (slice(outer), slice(-outer, None))
        )
        self._e = np.concatenate([self.spectrum[:1], e, self.spectrum[1:]])
        self._beta = np.concatenate([beta[:1] - low * reach, beta, beta[-1:] + high * reach])

    def rough_coupling(self, e: NDArray) -> NDArray:
        return np.interp(e, self._e, self._beta)


def slopes_of_table(table: Table) -> Slopes:
    centre, a = table.terms * np.array(table.energy), np.array(table.a)
    spacing = np.gradient(centre)
    if len(a) > 1:
        level = np.sqrt(a.var(axis=0, ddof=1) / len(a))
    else:
        peak_width = np.median(np.abs(np.gradient(a[0], centre)) + 1e-300) ** -0.5
        floor = LEAST_ROUGHNESS / np.sqrt(spacing * np.maximum(spacing, peak_width))
        # Fourth differences of noise have the variance 70σ².
        level = np.maximum(floor, np.sqrt(np.mean(np.diff(a[0], 4) ** 2) / 70))
    noise = np.random.default_rng(0).normal(size=(4 * BLOCKS, len(centre))) * level
    return Slopes(
        Intervals(centre, POINT_LIKE * spacing), Unknown(table), a, noise - noise.mean(axis=0)
    )
