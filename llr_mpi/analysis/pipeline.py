"""The whole analysis: averages → health → a(E) → ln ρ → estimates."""

from collections.abc import Sequence

import numpy as np

from llr_mpi.analysis import health
from llr_mpi.analysis.averages import Averages
from llr_mpi.analysis.bootstrap import Bootstrap
from llr_mpi.analysis.estimates import Coupling, Results
from llr_mpi.analysis.table import interval_table, too_wide
from llr_mpi.analysis.thermodynamics import Thermodynamics
from llr_mpi.models.base import Theory

FEWEST_INTERVALS = 6  # half of them must still make a cubic, to judge the bias from the width
FEW_REPEATS = 8


def analyze_averages(averages: Averages, theory: Theory, betas: Sequence[float] = ()) -> Results:
    intervals, repeats = averages.intervals, averages.repeats
    faults = health.checks(averages, theory)
    bootstrap, peak, couplings, notes = None, None, [Coupling(beta) for beta in betas], []

    if len(intervals) < FEWEST_INTERVALS:
        notes.append(f"Only a_raw is given: a(E) takes at least {FEWEST_INTERVALS} intervals.")
    elif not np.isfinite(averages.slopes).all():
        notes.append("Only a_raw is given: some chains have no finite a.")
    else:
        bootstrap = Bootstrap(intervals, theory, averages.slopes)
        thermodynamics = Thermodynamics(bootstrap, faults)
        peak, couplings = thermodynamics.specific_heat_peak(), thermodynamics.couplings(betas)
        notes += thermodynamics.notes
        faults = [*faults, too_wide(bootstrap)]

    good = np.ones(len(intervals), bool)
    for fault in faults:
        if fault.where.any():
            good &= ~fault.where
            place = fault.place(intervals.centre / theory.terms)
            notes.append(
                f"a and ln ρ are withheld in {place}: there is {fault.name}. {fault.remedy}."
            )
    if repeats == 1:
        notes.append("Errors come from the scatter of repeats, and only one is finished.")
    elif repeats < FEW_REPEATS:
        notes.append(
            f"Errors from {repeats} repeats are themselves uncertain by "
            f"{(2 * repeats - 2) ** -0.5:.0%}; pulls follow Student's t. Raise repeats."
        )
    table = interval_table(averages, theory.terms, bootstrap, good)
    return Results(repeats, table, peak, couplings, notes)
