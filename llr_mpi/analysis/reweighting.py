"""Estimates at the couplings and energies that a user asks for."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from llr_mpi.analysis.canonical import THERMODYNAMIC, Spectrum
from llr_mpi.analysis.density import Density
from llr_mpi.analysis.estimates import Coupling, Microcanonical
from llr_mpi.analysis.judge import Judge, Withheld
from llr_mpi.analysis.slopes import Slopes
from llr_mpi.models.base import System

FEWEST_SAMPLES = 100


def observed_names(observed: Iterable[str], system: System) -> list[str]:
    plain = [name for name in observed if not name.endswith("_squared")]
    return [*plain, *sorted(n for n, (o, _) in system.susceptibilities.items() if o in plain)]


def quantities(slopes: Slopes) -> list[str]:
    """The names of the estimates at a coupling."""
    return [*THERMODYNAMIC, *observed_names(slopes.observed, slopes.system)]


def with_susceptibilities(means: dict[str, NDArray], system: System) -> dict[str, NDArray]:
    return means | {
        name: factor * (means[f"{observable}_squared"] - means[observable] ** 2)
        for name, (observable, factor) in system.susceptibilities.items()
        if observable in means
    }


def _at_coupling(spectrum: Spectrum, beta: float, slopes: Slopes) -> NDArray:
    found = with_susceptibilities(spectrum.averages(beta), slopes.system)
    found |= {name: np.clip(found[name], 0, 1) for name in slopes.system.sectors if name in found}
    return np.column_stack([found[name] for name in quantities(slopes)])


def _measured_often(judge: Judge, slopes: Slopes, beta: float) -> bool:
    """Whether P_β holds enough measurements of the observables, in effect."""
    if not slopes.counted:
        return True
    p = judge.bootstrap.quadrature.spectrum(judge.bootstrap.mean).distribution(beta)[0]
    return bool(FEWEST_SAMPLES * np.sum(p**2 / (slopes.counted.samples + 1e-9)) < 1)


def couplings(judge: Judge, slopes: Slopes, betas: Sequence[float]) -> list[Coupling]:
    names, found, held = quantities(slopes), {}, []
    for beta in dict.fromkeys(betas):
        try:
            judge.check_support(beta)
            held.append(beta)
        except Withheld as reason:
            judge.withhold(f"everything at β = {beta}", reason)
    estimators = [partial(_at_coupling, beta=beta, slopes=slopes) for beta in held]
    measurements = judge.bootstrap.measure(estimators, observing=True)
    for beta, estimator, measured in zip(held, estimators, measurements, strict=True):
        labels = [f"{name} at β = {beta}" for name in names]
        # A sector that was never seen has no scatter, but its weight is not known exactly.
        floor = slopes.least_weight * np.isin(names, slopes.system.sectors)
        error, resolution = np.maximum(floor, (measured.error, measured.resolution))
        measured = replace(measured, error=error, resolution=resolution)
        if not _measured_often(judge, slopes, beta):
            judge.withhold(
                f"the observables at β = {beta}", "they were measured too seldom. Raise sweeps"
            )
            labels = labels[: len(THERMODYNAMIC)]
        estimates = judge.estimates(labels, measured, estimator(judge.tails.spectrum)[0], beta)
        found[beta] = dict.fromkeys(names) | dict(zip(names, estimates, strict=False))
    return [Coupling(beta, found.get(beta, dict.fromkeys(names))) for beta in betas]


def at_energies(density: Density, e: NDArray) -> NDArray:
    """[row, e, (β, entropy, free energy)]. Against β, the last draws the swallow tail."""
    terms = density.system.terms
    beta, entropy = -density.slope(terms * e), density.log_rho(terms * e) / terms
    return np.stack([beta, entropy, -entropy - beta * e], axis=-1)


def microcanonical(judge: Judge, slopes: Slopes, energies: Sequence[float]) -> list[Microcanonical]:
    ends = judge.bootstrap.mean.knots[[1, -2] if slopes.system.levels else [0, -1]]
    found, (low, high) = [], ends / slopes.system.terms
    for e in energies:
        try:
            if not low - 1e-12 <= e <= high + 1e-12:
                raise Withheld(f"it lies outside the range [{low:g}, {high:g}]")
            judge.check_energies(e * slopes.system.terms, e * slopes.system.terms)
        except Withheld as reason:
            judge.withhold(f"everything at e = {e}", reason)
            found.append(Microcanonical(e))
            continue
        measured = judge.bootstrap.linear(partial(at_energies, e=np.array(e)))
        labels = [f"{name} at e = {e}" for name in ("beta", "entropy", "free_energy")]
        found.append(Microcanonical(e, *judge.estimates(labels, measured, measured.value)))
    return found
