"""Whether a measured number may be given: the last word before an estimate reaches a user."""

import numpy as np
from numpy.typing import NDArray

from llr_mpi.analysis.bootstrap import Bootstrap, Measured
from llr_mpi.analysis.estimates import TRANSITION, Budget, Estimate
from llr_mpi.analysis.slopes import Slopes
from llr_mpi.analysis.tails import NEGLIGIBLE_WEIGHT, Tails

LARGEST_WEIGHT = 1e-3  # of P_β, outside the range or beyond a faulty interval
LARGEST_BIAS = 0.5  # from the tails or the width, in units of the statistical error
MISSED = "no chain reached often enough. Use more intervals"


class Withheld(Exception):
    """The reason why an estimate is not given, and the remedy."""


def number(value: float) -> float | None:
    return float(value) if np.isfinite(value) else None


class Judge:
    """Collects, for what it is asked about, the `notes`, `budgets` and bootstrap `samples`."""

    def __init__(self, bootstrap: Bootstrap, tails: Tails, slopes: Slopes, width: bool) -> None:
        self.bootstrap, self.tails, self.minds_width = bootstrap, tails, width
        self.checks, self.missed = slopes.checks, slopes.counted.missed if slopes.counted else []
        self.repeats = len(bootstrap.repeats.a)
        self.largest_bias = LARGEST_BIAS if self.repeats > 1 else 2.0  # no error is claimed then
        self.notes: list[str] = []
        self.budgets: list[Budget] = []
        self.samples: dict[str, NDArray] = {}

    def withhold(self, what: str, reason: object) -> None:
        self.notes.append(f"Withheld: {what}, as {reason}.")

    def cut(self, beta: float) -> Withheld:
        low, high = self.tails.extent(beta, NEGLIGIBLE_WEIGHT)
        if any(low < end and begin < high for begin, end in self.missed):
            return Withheld(f"P_β needs levels that {MISSED}")
        return Withheld(
            f"the range cuts off P_β. Run with {self.tails.range_for(beta)}, which holds it"
        )

    def check_support(self, beta: float) -> None:
        """Raise `Withheld` unless P_β lies within the range, on healthy intervals."""
        if self.tails.weight_outside(beta) > LARGEST_WEIGHT:
            raise self.cut(beta)
        self.check_energies(*self.tails.extent(beta, LARGEST_WEIGHT))

    def check_energies(self, low: float, high: float) -> None:
        intervals = self.bootstrap.mean.intervals
        needed = (intervals.upper >= low) & (intervals.lower <= high)
        for check in self.checks:
            if (check.where & needed).any():
                raise Withheld(f"it rests on intervals with {check.fault}. {check.remedy}")

    def estimates(
        self, names: list[str], measured: Measured, with_tails: NDArray, beta: float = 0.0
    ) -> list[Estimate | None]:
        """The first quantities of `measured`, given their values with the tails attached at β."""
        found: list[Estimate | None] = []
        refused: dict[str, list[str]] = {}
        for i, name in enumerate(names):
            shifts = {key: shift[i] for key, shift in measured.shifts.items()}
            shifts["tails"] = with_tails[i] - measured.value[i]
            try:
                self._check(measured, i, shifts, beta)
            except Withheld as reason:
                refused.setdefault(str(reason), []).append(TRANSITION.get(name, name))
                found.append(None)
                continue
            error = number(measured.error[i])
            rounding = 1e-6 * measured.resolution[i]
            shown = {k: 0.0 if abs(v) < rounding else number(v) for k, v in shifts.items()}
            unsure = error and error / np.sqrt(2 * self.repeats - 2)
            self.budgets.append(Budget(name, error, unsure, float(measured.resolution[i]), shown))
            self.samples[name] = measured.samples[:, i]
            found.append(Estimate(float(measured.value[i]), error))
        for text, what in refused.items():
            self.withhold(", ".join(what), text)
        return found

    def _check(self, measured: Measured, i: int, shifts: dict[str, float], beta: float) -> None:
        lost_in_a_resample = self.repeats > 1 and np.isnan(measured.error[i])
        if lost_in_a_resample or np.isnan(measured.value[i] + measured.resolution[i]):
            raise Withheld("it is lost in the noise. Raise sweeps or repeats")
        # The floor is for rounding, in a quantity with no scatter at all.
        allowed = self.largest_bias * measured.resolution[i] + 1e-13
        if not abs(shifts["tails"]) <= allowed:
            raise self.cut(beta)
        if self.minds_width and not shifts["width"] <= allowed:
            raise Withheld("the intervals are too wide for the error reached. Use more intervals")
