"""From the histograms of a run to its `Slopes`, level by level, with every check made."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from llr_mpi.analysis import flatness, health, histograms, samples
from llr_mpi.analysis.averages import BLOCKS, Averages
from llr_mpi.analysis.reduction import block_noise
from llr_mpi.analysis.slopes import Check, Counted, Slopes
from llr_mpi.analysis.staircase import Staircase
from llr_mpi.intervals import Bins, Intervals
from llr_mpi.models.base import Theory

SHOWN = 40  # points of a(E), for a run that has no slopes of its own


def slopes_of_histograms(
    averages: Averages,
    theory: Theory,
    bins: Bins,
    counts: list[histograms.Histogram],
    measurements: list[samples.Samples],
) -> Slopes:
    spans, flat = bins.spans(averages.intervals), "counted" in averages.blocks
    checks = flatness.checks(averages) if flat else health.checks(averages, theory)
    checks = [_on_bins(check, spans, bins) for check in checks]
    faulty = np.any([check.where for check in checks], axis=0)
    seen, rise, weight = histograms.joined(counts, spans, faulty)
    levels = Intervals(bins.centres[seen], np.full(len(seen), bins.width / 2))
    steps = np.diff(levels.centre, prepend=bins.origin - bins.width)
    rough = theory.rough_coupling(bins.centres / theory.terms)

    # The guess that bridges a gap only serves to find the couplings that depend on it.
    jump = theory.levels.jump if theory.levels else bins.width
    gaps = np.flatnonzero((weight == 0) | (steps > 1.001 * jump))
    gaps = gaps[gaps > 0]
    rise[..., gaps] = -(rough[seen] * steps)[gaps]
    beside = np.isin(np.arange(bins.count), [seen[gaps - 1], seen[gaps]]) & ~faulty
    checks.append(
        Check("joins", "a gap in the histograms", beside, "Use more intervals, or raise sweeps")
    )

    if not theory.levels and len(seen) > 2:
        log_rho = rise.mean(axis=(0, 1)).cumsum()
        rise[..., 1:] += np.diff(histograms.bin_correction(log_rho, rough[seen] * bins.width))
        coarse = np.gradient(rough) * bins.width > 0.25
        checks.append(
            Check("bins", "a P_β that is under two bins wide", coarse, "Narrow the range")
        )

    blocks, shown, shown_a = rise / steps, averages.intervals, averages.slopes
    if flat and len(seen) > 2:
        shown = Intervals.even(levels.centre[0], levels.centre[-1], min(SHOWN, len(seen) // 3), 0)
        by_block = Staircase(levels, theory, blocks.reshape(-1, len(seen)))
        shown_a = by_block.secant(shown.centre, shown.half_width).reshape(len(rise), BLOCKS, -1)
        checks.append(_on_bins(health.drift(shown_a, flatness.MORE), bins.spans(shown), bins))

    low, high = bins.centres[bins.asked_for][[0, -1]]
    ends = [(low, levels.centre[0]), (levels.centre[-1], high)] if len(seen) else []
    missed = [(begin, end) for begin, end in ends if end - begin > 0.999 * jump]
    observed, sampled = samples.at_levels(measurements, levels.centre)
    return Slopes(
        *(levels, theory, blocks.mean(axis=1), block_noise(blocks)),
        observed={name: values.mean(axis=1) for name, values in observed.items()},
        observed_noise={name: block_noise(values) for name, values in observed.items()},
        least_weight=1 / sum(averages.lengths),
        checks=[replace(check, where=check.where[seen]) for check in checks],
        counted=Counted(shown, shown_a, sampled, bins.asked_for[seen], missed),
        blocks=blocks,
    )


def _on_bins(check: Check, spans: list[slice], bins: Bins) -> Check:
    """A check of intervals, as one of the bins within them."""
    where: NDArray[np.bool_] = np.zeros(bins.count, bool)
    for faulty in np.flatnonzero(check.where):
        where[spans[faulty]] = True
    return replace(check, where=where)
