"""The figures, one column of a journal wide. Bands are one standard error."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.polynomial.polynomial import polyval

from llr_mpi.errors import InputError
from llr_mpi.extrapolation import LABELS, Extrapolation, extrapolate_runs
from llr_mpi.report.curves import Curve, Curves, Points
from llr_mpi.report.pulls import Pull, pulls_of
from llr_mpi.results import Run, load

STYLE: dict[Any, Any] = {
    "font.size": 8,
    "font.family": "STIXGeneral",
    "mathtext.fontset": "stix",
    "axes.formatter.useoffset": False,
    "axes.linewidth": 0.6,
    "lines.linewidth": 0.9,
    "xtick.direction": "in",
    "ytick.direction": "in",
    "legend.frameon": False,
    "pdf.fonttype": 42,  # journals refuse Type 3 fonts
}
BETA, ENERGY = r"$\beta$", "$e = E/N$"
AGAINST_BETA = {
    "energy": r"$\langle e \rangle$",
    "specific_heat": "specific heat $C$",
    "binder": "Binder cumulant $B$",
    "monopole_density": "monopole density",
    "polyakov_loop": r"Polyakov loop $\langle |P| \rangle$",
    "polyakov_susceptibility": r"Polyakov susceptibility $\chi_P$",
    "magnetisation": r"magnetisation $\langle |m| \rangle$",
    "magnetic_susceptibility": r"susceptibility $\chi$",
    "tau": r"$\tau$ of $E$, in sweeps",
    "flux_sector_0": "weight of the sector with no flux",
}


def figures(*folders: str | os.PathLike[str]) -> dict[str, Figure]:
    """The report's figures, by name. Several runs share each plot."""
    runs = curves_of(folders)
    return draw(runs, scaling_of(runs), pulls_of(runs))


def curves_of(folders: Sequence[str | os.PathLike[str]]) -> list[Points]:
    runs = [load(folder) for folder in folders]
    titles = Counter(run.source.title for run in runs)
    names = [
        f" ({r.source.folder.path.absolute().name})" * (titles[r.source.title] > 1) for r in runs
    ]
    return [
        (Curves if isinstance(run, Run) else Points)(run, run.source.title + name)
        for run, name in zip(runs, names, strict=True)
    ]


def scaling_of(runs: list[Points]) -> Extrapolation | None:
    """The fits, if the runs are a series of volumes or of widths."""
    try:
        return extrapolate_runs([r.run.with_density() for r in runs], [r.results for r in runs])
    except InputError:
        return None


def draw(runs: list[Points], scaling: Extrapolation | None, pulls: list[Pull]) -> dict[str, Figure]:
    """A figure with nothing to show is left out."""
    drawn = {}
    with matplotlib.rc_context(STYLE):
        for name, axes in (
            *_against_beta(runs),
            *_pulls(runs, pulls),
            *_densities(runs),
            *_chains(runs),
            *_scaling(scaling),
        ):
            if axes.has_data() and isinstance(axes.figure, Figure):
                if len(axes.get_legend_handles_labels()[0]):
                    for text in axes.legend(fontsize=7).get_texts():
                        text.set_parse_math(False)  # a folder's name may hold a $
                drawn[name] = axes.figure
    return drawn


def _axes(x: str, y: str) -> Axes:
    axes = Figure(figsize=(3.4, 2.6), layout="constrained").add_subplot(xlabel=x, ylabel=y)
    axes.locator_params(nbins=6)
    return axes


def _band(axes: Axes, curve: Curve, label: str, index: int) -> None:
    x, y, error = curve
    if np.isfinite(y).any():
        axes.plot(x, y, label=label, color=f"C{index}")
        axes.fill_between(x, y - error, y + error, color=f"C{index}", alpha=0.3, linewidth=0)


def _points(axes: Axes, curve: Curve, label: str, index: int) -> None:
    if np.isfinite(curve[1]).any():
        axes.errorbar(*curve, fmt="o", markersize=2, capsize=1.5, label=label, color=f"C{index}")


def _against_beta(runs: list[Points]) -> Iterator[tuple[str, Axes]]:
    own = {
        name: name.replace("_", " ")
        for r in runs
        if r.run.source.job
        for name in r.run.source.job.observables
    }
    for name, title in (AGAINST_BETA | {f"own_{n}": t for n, t in own.items()}).items():
        axes = _axes(BETA, title)
        for i, run in enumerate(runs):
            show = _band if isinstance(run, Curves) else _points
            show(axes, run.canonical(name.removeprefix("own_")), run.label, i)
        yield name, axes


def _pulls(runs: list[Points], pulls: list[Pull]) -> Iterator[tuple[str, Axes]]:
    for name in ("energy", "specific_heat"):
        axes = _axes(BETA, f"pull of {AGAINST_BETA[name]}")
        for i, run in enumerate(runs):
            if own := [p for p in pulls if p.run is run and p.quantity == name]:
                beta, pull = np.array([(p.beta, p.pull) for p in own]).T
                axes.plot(beta, pull, "o", markersize=2.5, color=f"C{i}", label=run.label)
        if axes.has_data():
            axes.axhspan(-1, 1, color="0.9", linewidth=0)
            axes.set_ylim(np.array([-1, 1.3]) * max(4, *np.abs(axes.get_ylim())))
        yield f"pulls_{name}", axes


def _densities(runs: list[Points]) -> Iterator[tuple[str, Axes]]:
    distribution, slope = (
        _axes(ENERGY, r"$P_\beta(e)$"),
        _axes(ENERGY, r"$-a = -\mathrm{d}\ln\rho/\mathrm{d}E$"),
    )
    log_rho = _axes(
        ENERGY, r"$\ln\rho\,/\,N$" + ", up to a constant" * (not runs[0].results.normalised)
    )
    tail = _axes(r"$\beta = -a(e)$", "free energy $-\\ln\\rho - \\beta E$, less a line")
    for i, run in enumerate(runs):
        if not isinstance(run, Curves):
            continue
        if (beta := run.special_beta) is not None:
            _band(distribution, run.run.distribution(beta), f"{run.label}, β = {beta:.6g}", i)
        e, a, error = run.column("a")
        _band(slope, (e, -a, error), run.label, i)
        (e, value, error), terms = run.column("log_rho"), run.run.slopes.system.terms
        _band(log_rho, (e, value / terms, error / terms), run.label, i)
        if curve := run.swallow_tail():
            tail.plot(*curve, label=run.label, color=f"C{i}")
    distribution.set_ylim(
        0, distribution.get_ylim()[1] * (1.05 + 0.09 * len(runs))
    )  # for the legend
    yield from {
        "distribution": distribution,
        "slope": slope,
        "log_rho": log_rho,
        "swallow_tail": tail,
    }.items()


def _chains(runs: list[Points]) -> Iterator[tuple[str, Axes]]:
    for number, run in enumerate(runs, 1):
        if not (isinstance(run, Curves) and (job := run.run.source.job)):
            continue
        e, suffix = job.grid().centre / job.theory().terms, f"_{number}" * (len(runs) > 1)
        repeats, middle = run.run.source.folder.stored_repeats(), len(e) // 2
        time = "iterations since thermalisation"
        if job.flat:
            axes = _axes(time, "$e$ of the middle chain")
            iteration, energy = run.history("energy", repeats[0], middle)
            axes.plot(iteration, energy / job.theory().terms, linewidth=0.5)
            axes.set_title(run.label, parse_math=False, fontsize=8)
            yield f"tunnelling{suffix}", axes
            continue

        axes = _axes(time, f"$-a$ at $e$ = {e[middle]:.4f}, for each repeat")
        for repeat in repeats[:20]:
            iteration, a = run.history("a", repeat, middle)
            axes.plot(iteration, -a, linewidth=0.5)
        axes.axvline(0, color="0.5", linewidth=0.5)
        axes.set_title(run.label, parse_math=False, fontsize=8)
        yield f"convergence{suffix}", axes

        axes = _axes(time, "$e$ of five configurations")
        iteration, walker = run.history("walker", repeats[0], slice(None))
        for start in np.unique(np.linspace(0, len(e) - 1, 5).astype(int)):
            axes.plot(iteration, e[np.argmax(walker == start, axis=1)], linewidth=0.6)
        axes.set_title(run.label, parse_math=False, fontsize=8)
        yield f"paths{suffix}", axes


def _scaling(scaling: Extrapolation | None) -> Iterator[tuple[str, Axes]]:
    if not scaling:
        return
    for name, series in scaling.series.items():
        axes = _axes("$1/V$" if scaling.variable == "1/V" else r"$\Delta^2/N^2$", LABELS[name])
        if series.x:
            axes.errorbar(series.x, series.y, series.y_error, fmt="o", markersize=2.5, capsize=1.5)
            axes.ticklabel_format(axis="x", style="sci", scilimits=(0, 0), useMathText=True)
        if fit := series.chosen:
            x = np.linspace(0, sorted(series.x)[fit.points - 1])
            quality = f"order {fit.order}, χ²/dof = {fit.chi_squared:.1f}/{fit.freedom}"
            axes.plot(x, polyval(x, fit.coefficients), label=quality, color="C1")
            axes.errorbar(
                0, fit.value, series.error, fmt="s", markersize=2.5, capsize=1.5, color="C1"
            )
        yield f"scaling_{name.removesuffix('.beta').replace('.', '_')}", axes
