"""The couplings and the strength of a transition."""

import numpy as np
from numpy.typing import NDArray

from llr_mpi.analysis.averages import BLOCKS
from llr_mpi.analysis.canonical import Spectrum
from llr_mpi.analysis.coexistence import DoublePeak
from llr_mpi.analysis.estimates import TRANSITION, Estimate, Point, Results
from llr_mpi.analysis.judge import LARGEST_WEIGHT, Judge, Withheld
from llr_mpi.analysis.significance import threshold

LEAST_RISE = 1e-3  # of C above its surroundings; rounding and quadrature make less


def add_transition(results: Results, judge: Judge, cross_section: int | None) -> None:
    """Fill in what `results` says of the transition."""
    try:
        near, energy, feet = _highest_heat(judge)
        results.specific_heat_peak, results.binder_minimum = _extrema(judge, near, energy, feet)
    except Withheld as reason:
        judge.withhold("the specific-heat peak and the Binder minimum", reason)
    try:
        height, weight, results.latent_heat, results.interface_tension = _phases(
            judge, cross_section
        )
        results.equal_height, results.equal_weight = (
            Point(b) if b else None for b in (height, weight)
        )
    except Withheld as reason:
        judge.withhold("equal heights and weights, latent heat and interface tension", reason)


def _freedom(judge: Judge) -> int:
    return max(judge.repeats, BLOCKS) - 1


def _no_peak(judge: Judge) -> Withheld:
    betas = judge.tails.scan[0]
    return Withheld(
        f"C has no significant maximum for β from {betas[0]:.4g} to {betas[-1]:.4g}. If the "
        "model has one, move energy_range towards it, or raise sweeps or repeats"
    )


def highest_maximum(betas: NDArray, heat: NDArray) -> int | None:
    """Its index. One at β < 0 may be the mirror image of another, and comes last."""
    maxima = np.flatnonzero((heat[1:-1] > heat[:-2]) & (heat[1:-1] >= heat[2:])) + 1
    return max(maxima.tolist(), key=lambda i: (betas[i] > 0, heat[i]), default=None)


def _highest_heat(judge: Judge) -> tuple[float, float, list[float]]:
    """β and ⟨E⟩ near the highest maximum of C, and the β of the lowest C on either side.

    The search has the tails attached, as a cut alone gives C a maximum.
    """
    betas, e, heat = judge.tails.scan
    if (top := highest_maximum(betas, heat)) is None:
        raise _no_peak(judge)
    try:
        judge.check_support(betas[top])
    except Withheld as reason:
        raise Withheld(f"C is largest near β = {betas[top]:.5g}, where {reason}") from None
    held = np.array([judge.tails.weight_outside(beta) < LARGEST_WEIGHT for beta in betas])
    sides = [np.flatnonzero(held & (sense * (betas - betas[top]) > 0)) for sense in (-1, 1)]
    feet = [betas[side[np.argmin(heat[side])] if len(side) else top] for side in sides]
    return betas[top], e[top] * judge.tails.spectrum.terms, feet


def _extrema(
    judge: Judge, near: float, energy: float, feet: list[float]
) -> tuple[Point | None, Point | None]:
    def heat_and_rises(spectrum: Spectrum) -> NDArray:
        peak = spectrum.heat_peak(energy, near)
        rises = (peak[:, 1] - spectrum.energy_and_heat(foot)[:, 1] for foot in feet)
        return np.column_stack([peak, *rises])

    def binder(spectrum: Spectrum) -> NDArray:
        return spectrum.binder_minimum(energy, near)

    # B has no minimum of its own where ⟨e⟩ is near zero, nor always where C has a peak.
    minimum = binder(judge.tails.spectrum)[0] if energy else np.full(2, np.nan)
    heat, *lowest = judge.bootstrap.measure([heat_and_rises, binder][: 1 + np.isfinite(minimum[0])])
    with_tails = heat_and_rises(judge.tails.spectrum)[0]
    rises = np.minimum(heat.value[2:], with_tails[2:])
    by_chance = threshold(_freedom(judge)) * heat.resolution[2:]
    if not np.all(rises > np.maximum(by_chance, LEAST_RISE * heat.value[1])):
        raise _no_peak(judge)
    names = ["specific_heat_peak.beta", "specific_heat_peak.height"]
    peak = _point(judge, names, judge.estimates(names, heat, with_tails, near))
    try:
        if not lowest:
            raise Withheld("B has none near the peak of C")
        judge.check_support(minimum[0])
    except Withheld as reason:
        judge.withhold("the Binder minimum", reason)
        return peak, None
    names = ["binder_minimum.beta", "binder_minimum.height"]
    return peak, _point(judge, names, judge.estimates(names, lowest[0], minimum, minimum[0]))


def _point(judge: Judge, names: list[str], estimates: list[Estimate | None]) -> Point | None:
    beta, height = estimates
    if height and not beta:
        judge.withhold(TRANSITION[names[1]], "its coupling is")
    return Point(beta, height) if beta else None


def _phases(judge: Judge, cross_section: int | None) -> list[Estimate | None]:
    """The interface tension is ln(P_max/P_min) over twice the smallest cross-section."""
    single = Withheld("P_β has no double peak that stands out of the noise, at any β in the range")
    levels = judge.bootstrap.mean.system.levels  # near a ground state, their ρ goes up and down
    peaks = DoublePeak.deepest(judge.bootstrap.spectrum(), 3 * levels.jump if levels else 0)
    if not peaks:
        raise single
    # Noise has many places in which to make a dip, and the deepest was chosen.
    depth = judge.bootstrap.linear(lambda density: peaks.depth(density)[:, None])
    if (
        not depth.value
        > threshold(_freedom(judge), len(judge.bootstrap.mean.intervals)) * depth.resolution
    ):
        raise single
    judge.check_support(peaks.beta)

    def measure(spectrum: Spectrum) -> NDArray:
        return peaks.measure(spectrum) / [1, 1, 1, 2 * (cross_section or 1)]

    names = ["equal_height.beta", "equal_weight.beta", "latent_heat", "interface_tension"]
    (measured,), with_tails = judge.bootstrap.measure([measure]), measure(judge.tails.spectrum)[0]
    if cross_section:
        return judge.estimates(names, measured, with_tails, peaks.beta)
    judge.withhold("the interface tension", "the lattice is not known. Import with --lattice")
    return [*judge.estimates(names[:3], measured, with_tails, peaks.beta), None]
