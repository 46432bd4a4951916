"""The whole analysis: slopes → a(E) → ln ρ → estimates, each judged before it is given."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from llr_mpi.analysis import reweighting
from llr_mpi.analysis.bootstrap import RESAMPLES, Bootstrap
from llr_mpi.analysis.density import FEWEST_INTERVALS
from llr_mpi.analysis.estimates import Coupling, Microcanonical, Results, Verdict
from llr_mpi.analysis.judge import MISSED, Judge, Withheld
from llr_mpi.analysis.slopes import Slopes
from llr_mpi.analysis.table import interval_table, level_table, too_wide
from llr_mpi.analysis.tails import Tails
from llr_mpi.analysis.transition import add_transition
from llr_mpi.errors import InputError

FEW_REPEATS = 8
WIDEST = 10**5  # bounds the points of the sums over E
LARGEST_NUMBER = 1e6


class Analysis:
    """With `correct_width` off, the bias of order Δ² stays in, for an extrapolation to Δ = 0."""

    def __init__(
        self, slopes: Slopes, correct_width: bool = True, resamples: int = RESAMPLES
    ) -> None:
        self.slopes, self._correct_width, self._resamples = slopes, correct_width, resamples
        self.samples: dict[str, NDArray] = {}  # the resamples behind the latest `results`
        self.obstacle = _obstacle(slopes)

    @cached_property
    def bootstrap(self) -> Bootstrap:
        if self.obstacle:
            raise InputError(f"there is no density of states: {self.obstacle}")
        return Bootstrap(self.slopes, int(self._correct_width), self._resamples)

    @cached_property
    def tails(self) -> Tails:
        return Tails(self.bootstrap.mean, self.bootstrap.spectrum())

    def _judge(self) -> Judge:
        return Judge(self.bootstrap, self.tails, self.slopes, self._correct_width)

    def results(self, betas: Sequence[float] = (), energies: Sequence[float] = ()) -> Results:
        """The intervals, the transition, and the estimates at these couplings and energies."""
        slopes, checks = self.slopes, list(self.slopes.checks)
        betas, energies = _numbers("beta", betas), _numbers("energy", energies)
        if not self.obstacle and self._correct_width and not slopes.counted:
            checks.append(too_wide(self.bootstrap))
        good = np.ones(len(slopes.e), bool)
        for check in checks:
            good &= ~check.where
        bootstrap = None if self.obstacle else self.bootstrap
        results = Results(len(slopes.a), interval_table(slopes, bootstrap, good))
        results.normalised = bool(bootstrap and bootstrap.mean.normalised and good.all())
        if slopes.system.levels:
            results.levels = level_table(slopes, bootstrap, good)

        if self.obstacle:
            names = reweighting.quantities(slopes)
            results.couplings = [Coupling(beta, dict.fromkeys(names)) for beta in betas]
            results.microcanonical = [Microcanonical(e) for e in energies]
            results.notes.append(f"Withheld: everything but a_raw, as {self.obstacle}.")
        else:
            judge = self._judge()
            add_transition(results, judge, slopes.system.cross_section)
            results.couplings = reweighting.couplings(judge, slopes, betas)
            results.microcanonical = reweighting.microcanonical(judge, slopes, energies)
            results.notes, results.systematics = judge.notes, judge.budgets
            self.samples = {name: v for name, v in judge.samples.items() if " at e = " not in name}

        unit = "level" if slopes.system.levels else "bin" if slopes.counted else "interval"
        for check in checks:
            results.health.append(Verdict(check.key, not check.where.any(), check.figure))
            if check.where.any():
                results.notes.append(
                    f"Withheld: a and ln ρ in {check.place(slopes.e, unit)}, "
                    f"as there is {check.fault}. {check.remedy}."
                )
        for stretch in slopes.counted.missed if slopes.counted else ():
            begin, end = np.divide(stretch, slopes.system.terms)
            results.notes.append(f"Withheld: e from {begin:.4f} to {end:.4f}, which {MISSED}.")
        results.notes += _on_repeats(results.repeats)
        return results

    def couplings(self, betas: Sequence[float]) -> list[Coupling]:
        """The estimates at these couplings, and nothing else."""
        return reweighting.couplings(self._judge(), self.slopes, _numbers("beta", betas))

    def supported_couplings(self, count: int = 40) -> list[float]:
        """Couplings for a curve, where the range holds P_β. They crowd where ⟨e⟩ changes fast."""
        judge, (betas, e, _) = self._judge(), self.tails.scan
        held = np.array([_holds(judge, beta) for beta in betas])
        if held.sum() < 2:
            return betas[held].tolist()
        betas, e = betas[held], e[held]
        path = (betas - betas[0]) / np.ptp(betas) + 2 * (e - e[0]) / np.ptp(e)
        return np.interp(np.linspace(0, path[-1], count), path, betas).tolist()

    def distribution(self, beta: float, points: int = 400) -> tuple[NDArray, NDArray, NDArray]:
        """e, the density P_β(e), and its error."""
        try:
            self._judge().check_support(*_numbers("beta", [beta]))
        except Withheld as reason:
            raise InputError(f"there is no P_β at β = {beta}, as {reason}") from None
        energy = self.bootstrap.quadrature.energy
        low, high = self.tails.extent(beta, 1e-6)
        shown = np.flatnonzero((low <= energy) & (energy <= high))
        shown = shown[:: 1 + len(shown) // points]
        (found,) = self.bootstrap.measure([lambda s: (s.distribution(beta) / s.width)[:, shown]])
        terms = self.slopes.system.terms
        return energy[shown] / terms, terms * found.value, terms * found.error


def _obstacle(slopes: Slopes) -> str:
    """Why there is no density of states, if there is none."""
    if slopes.counted:
        return "" if len(slopes.intervals) > 2 else "too few levels were counted. Raise sweeps"
    if len(slopes.intervals) < FEWEST_INTERVALS:
        return f"a(E) takes at least {FEWEST_INTERVALS} intervals"
    if not np.isfinite(slopes.a).all():
        return "some chains have no finite a"
    if slopes.density(slopes.a).mean().peak_widths().sum() > WIDEST:
        return f"the range is over {WIDEST:,} times as wide as P_β. Use a part of it"
    return ""


def _holds(judge: Judge, beta: float) -> bool:
    try:
        judge.check_support(beta)
    except Withheld:
        return False
    return True


def _numbers(name: str, values: Sequence[float]) -> list[float]:
    for value in values:
        if not abs(value) <= LARGEST_NUMBER:
            raise InputError(f"{name} must be a number within ±{LARGEST_NUMBER:g}, not {value}")
    return [float(value) for value in values]


def _on_repeats(repeats: int) -> list[str]:
    if repeats == 1:
        return ["Errors come from the scatter of repeats, and there is only one."]
    unsure = f"{(2 * repeats - 2) ** -0.5:.0%}"
    few = f"Errors from {repeats} repeats are uncertain by {unsure}, and pulls follow Student's t."
    return [few] if repeats < FEW_REPEATS else []
