"""`extrapolate`: to infinite volume in powers of 1/V (Borgs–Kotecký), or to zero width in Δ²."""

import math
import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from llr_mpi.analysis.estimates import TRANSITION, Estimate, Results
from llr_mpi.analysis.fits import Series, fit_series
from llr_mpi.analysis.pipeline import FEW_REPEATS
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

Point = tuple[float, float] | None  # a value, and the error that weighs it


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
    return extrapolate_runs([load(folder).with_density() for folder in folders])


def extrapolate_runs(runs: list[Run], results: list[Results] | None = None) -> Extrapolation:
    if len(runs) < 2:
        raise InputError("an extrapolation takes several runs, and three to judge its fit")
    models = {run.source.job.system()[:2] for run in runs if run.source.job}
    if len(models) > 1 or len({len(run.source.lattice) for run in runs if run.source.lattice}) > 1:
        raise InputError("the runs are of different models or dimensions")
    if len({(run.slopes.system.terms, str(run.source.lattice)) for run in runs}) == 1:
        return _over_widths(runs)
    return _over_volumes(runs, results)


def _over_volumes(runs: list[Run], results: list[Results] | None) -> Extrapolation:
    """β_c is the limit of the specific-heat peak. C_max/N tends to (latent heat)²/4."""
    sources, terms = [run.source for run in runs], [run.slopes.system.terms for run in runs]
    if len(set(terms)) < len(runs):
        raise InputError("two runs have the same volume: give one run for each")
    lattices = [source.lattice for source in sources if source.lattice]
    volumes = list(map(math.prod, lattices)) if len(lattices) == len(runs) else terms

    found = [_points(one) for one in results or (run.results() for run in runs)]
    columns = {name: [one[name] for one in found] for name in OVER_VOLUMES}
    heights = zip((one[HEIGHT] for one in found), terms, strict=True)
    columns["heat_per_term"] = [(h[0] / n, h[1] / n) if h else None for h, n in heights]
    series, limits, notes = _fit(runs, [1 / volume for volume in volumes], columns, fewest=3)
    latent, height = None, limits["heat_per_term"]
    if height and height.value > 3 * (series["heat_per_term"].error or 0):
        root = math.sqrt(height.value)
        latent = Estimate(2 * root, height.error and height.error / root)
    elif height:
        notes.append("Withheld: the latent heat from C/N, which tends to zero within its error.")
    if _disagree(latent, limits["latent_heat"]):
        limits["latent_heat"] = None
        notes.append(
            "Withheld: the limit of the distance between the peaks, as it is not the latent heat "
            "from C/N. Where the peaks are skewed, it converges more slowly than 1/V."
        )
    if lattices and not _one_shape(np.array(lattices)):
        notes.append("The lattices differ in shape. If their time extents do, so may their β_c.")
    return Extrapolation("1/V", limits[PEAK], latent, limits, series, notes)


def _disagree(one: Estimate | None, other: Estimate | None) -> bool:
    if not (one and one.error and other and other.error):
        return False
    return abs(one.value - other.value) > 3 * math.hypot(one.error, other.error)


def _one_shape(lattices: np.ndarray) -> bool:
    """Each extent is fixed, or grows in proportion to the others that grow."""
    growing = (lattices / lattices[0])[:, np.ptp(lattices, axis=0) > 0]
    return bool(np.allclose(growing, growing[:, :1]))


def _over_widths(runs: list[Run]) -> Extrapolation:
    """The bias of the uncorrected estimates is known to start at Δ², so two runs will do."""
    if any(run.slopes.counted for run in runs):
        raise InputError("runs that count levels or bins have no bias from a width to take out")
    widths = [run.slopes.intervals.half_width / run.slopes.system.terms for run in runs]
    if not all(run.source.job for run in runs) or any(np.ptp(w) > 1e-6 * w[0] for w in widths):
        raise InputError("runs on one lattice must each have intervals of one known width")
    if len({f"{w[0]:.6g}" for w in widths}) < len(runs):
        raise InputError("runs on one lattice must all differ in the width of their intervals")
    found = [_points(Run(run.slopes, run.source, correct_width=False).results()) for run in runs]
    columns = {name: [one[name] for one in found] for name in TRANSITION}
    series, limits, notes = _fit(runs, [float(w[0]) ** 2 for w in widths], columns, fewest=2)
    if len(runs) == 2:
        notes.append("A line through two runs has no χ²: a third width would test it.")
    return Extrapolation("Δ²", None, limits["latent_heat"], limits, series, notes)


def _points(results: Results) -> dict[str, Point]:
    """An error from few repeats may be tiny by chance, and would then rule the fit."""
    few = results.repeats < FEW_REPEATS
    errors = {b.quantity: b.resolution if few else b.error for b in results.systematics}
    found = results.transition().items()
    return {n: (e.value, error) if e and (error := errors[n]) else None for n, e in found}


def _fit(
    runs: list[Run], x: list[float], columns: dict[str, list[Point]], fewest: int
) -> tuple[dict[str, Series], dict[str, Estimate | None], list[str]]:
    series, notes, single = {}, [], any(len(run.slopes.a) == 1 for run in runs)
    for name, column in columns.items():
        usable = np.array([(at, *y) for at, y in zip(x, column, strict=True) if y]).reshape(-1, 3)
        series[name] = one = fit_series(usable, trust_a_line=fewest == 2)
        if len(usable) < fewest:
            notes.append(f"Withheld: {LABELS[name]}, as fewer than {fewest} runs give it.")
        elif not one.chosen:
            notes.append(f"Withheld: {LABELS[name]}, as no fit has an acceptable χ². Add runs.")
        elif left_out := len(usable) - one.chosen.points:
            notes.append(f"The fit of {LABELS[name]} leaves out the {left_out} furthest run(s).")
    for i, run in enumerate(runs):
        if lacking := ", ".join(LABELS[name] for name, column in columns.items() if not column[i]):
            notes.append(f"{run.source.folder.path} gives no {lacking}; `analyze` says why.")
    if single:
        notes.append("A run has one repeat, so the weights are rough and the limits have no error.")
    elif any(len(run.slopes.a) < FEW_REPEATS for run in runs):
        notes.append(f"A run has fewer than {FEW_REPEATS} repeats, so the errors are uncertain.")
    limits = {
        name: Estimate(one.chosen.value, None if single else one.error) if one.chosen else None
        for name, one in series.items()
    }
    return series, limits, notes
