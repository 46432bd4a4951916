"""`extrapolate`: to infinite volume in powers of 1/V (Borgs–Kotecký), or to zero width in Δ²."""

import math
import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from llr_mpi.analysis.estimates import TRANSITION, Estimate, Results
from llr_mpi.analysis.fits import Fit, all_fits, preferred
from llr_mpi.errors import InputError
from llr_mpi.results import Run, load

PEAK, HEIGHT = "specific_heat_peak.beta", "specific_heat_peak.height"
OVER_VOLUMES = (
    PEAK,
    "binder_minimum.beta",
    "equal_height.beta",
    "equal_weight.beta",
    "latent_heat",
)
LABELS = {**TRANSITION, "heat_per_term": "C/N at its peak"}


@dataclass(frozen=True)
class Series:
    """One quantity. `spread` is the furthest that another acceptable fit lies from the chosen."""

    x: list[float]
    y: list[Estimate]
    fits: list[Fit]
    chosen: Fit | None
    spread: float | None

    @property
    def limit(self) -> Estimate | None:
        return Estimate(self.chosen.value, self.chosen.error) if self.chosen else None


@dataclass(frozen=True)
class Extrapolation:
    """`variable` is "1/V" or "Δ²", with Δ in units of e. For a table of unknown lattice V is N."""

    variable: str
    beta_c: Estimate | None
    latent_heat: Estimate | None
    limits: dict[str, Estimate | None]
    series: dict[str, Series]
    notes: list[str]

    def as_dict(self) -> dict[str, Any]:
        """What `extrapolate --json` prints."""
        return asdict(self)


def extrapolate(folders: Sequence[str | os.PathLike[str]]) -> Extrapolation:
    """Over runs on several volumes, or on one lattice with intervals of several widths."""
    runs = [load(folder) for folder in folders]
    if _differ_in_width_only(runs):
        runs = [Run(run.slopes, run.source, correct_width=False) for run in runs]
        return _over_widths(runs, [run.results() for run in runs])
    return over_volumes(runs, [run.results() for run in runs])


def _differ_in_width_only(runs: list[Run]) -> bool:
    if len(runs) < 2:
        raise InputError("an extrapolation takes several runs, and three to judge its fit")
    shapes = {(run.slopes.system.terms, str(run.source.lattice)) for run in runs}
    if len(shapes) > 1:
        return False
    widths = [run.slopes.intervals.half_width for run in runs]
    if not all(
        run.source.job and np.ptp(w) < 1e-6 * w[0] for run, w in zip(runs, widths, strict=True)
    ):
        raise InputError("runs on one lattice must each have intervals of one known width")
    if len({f"{w[0]:.6g}" for w in widths}) < len(runs):
        raise InputError("runs on one lattice must all differ in the width of their intervals")
    return True


def over_volumes(runs: list[Run], results: list[Results]) -> Extrapolation:
    """β_c is the limit of the specific-heat peak. C_max/N tends to (latent heat)²/4."""
    sources, terms = [run.source for run in runs], [run.slopes.system.terms for run in runs]
    if len(set(terms)) < len(runs):
        raise InputError("two runs have the same volume: give one run for each")
    lattices = [source.lattice for source in sources if source.lattice]
    if len({len(x) for x in lattices}) > 1 or len({s.job.model for s in sources if s.job}) > 1:
        raise InputError("the runs are of different models or dimensions")
    volumes = list(map(math.prod, lattices)) if len(lattices) == len(runs) else terms

    found = [one.transition() for one in results]
    columns = {name: [one[name] for one in found] for name in OVER_VOLUMES}
    columns["heat_per_term"] = [
        _scaled(f[HEIGHT], 1 / n) for f, n in zip(found, terms, strict=True)
    ]
    series, notes = _fit(runs, [1 / volume for volume in volumes], columns, fewest=3)
    limits = {name: one.limit for name, one in series.items()}
    latent, height = None, limits["heat_per_term"]
    if height and height.error and height.value > 3 * height.error:
        latent = Estimate(2 * math.sqrt(height.value), height.error / math.sqrt(height.value))
    elif height:
        notes.append("Withheld: the latent heat, as C/N tends to zero within its error.")
    return Extrapolation("1/V", limits[PEAK], latent, limits, series, notes)


def _over_widths(runs: list[Run], results: list[Results]) -> Extrapolation:
    """The bias of the uncorrected estimates is known to start at Δ², so two runs will do."""
    x = [float(run.slopes.intervals.half_width[0] / run.slopes.system.terms) ** 2 for run in runs]
    columns = {name: [one.transition()[name] for one in results] for name in TRANSITION}
    series, notes = _fit(runs, x, columns, fewest=2)
    limits = {name: one.limit for name, one in series.items()}
    if len(runs) == 2:
        notes.append("A line through two runs has no χ²: a third width would test it.")
    return Extrapolation("Δ²", None, limits["latent_heat"], limits, series, notes)


def _scaled(estimate: Estimate | None, factor: float) -> Estimate | None:
    return Estimate(factor * estimate.value, factor * (estimate.error or 0)) if estimate else None


def _fit(
    runs: list[Run], x: list[float], columns: dict[str, list[Estimate | None]], fewest: int
) -> tuple[dict[str, Series], list[str]]:
    series, notes = {}, []
    for name, column in columns.items():
        usable = [(at, y) for at, y in zip(x, column, strict=True) if y and y.error]
        fits = all_fits(*np.array([(at, y.value, y.error) for at, y in usable]).reshape(-1, 3).T)
        chosen = fits[0] if len(usable) == fewest == 2 else preferred(fits)
        others = [abs(fit.value - chosen.value) for fit in fits if chosen and fit.acceptable]
        xs, ys = [at for at, _ in usable], [y for _, y in usable]
        series[name] = Series(xs, ys, fits, chosen, max(others, default=None))
        if len(usable) < fewest:
            notes.append(
                f"Withheld: {LABELS[name]}, as fewer than {fewest} runs give it with an error."
            )
        elif not chosen:
            notes.append(
                f"Withheld: {LABELS[name]}, as no fit has an acceptable χ². Add more runs."
            )
    for i, run in enumerate(runs):
        if lacking := [LABELS[n] for n, c in columns.items() if not getattr(c[i], "error", None)]:
            notes.append(
                f"{run.source.folder.path} gives no {', '.join(lacking)}; `analyze` says why."
            )
    return series, notes
