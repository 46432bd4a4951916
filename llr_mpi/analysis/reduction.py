"""From the time averages of a run to its `Slopes`, with every check made."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from llr_mpi.analysis import consistency, flatness, health, histograms, samples
from llr_mpi.analysis.averages import BLOCKS, Averages
from llr_mpi.analysis.density import FEWEST_INTERVALS, Density, spline
from llr_mpi.analysis.slopes import Check, Counted, Slopes
from llr_mpi.analysis.staircase import Staircase
from llr_mpi.intervals import Bins, Intervals
from llr_mpi.models.base import Theory

JOIN = "Use more intervals, or more overlap"
SHOWN = 40  # points of a(E), for a run that has no slopes of its own


def slopes_of(averages: Averages, theory: Theory) -> Slopes:
    blocks, checks = averages.slopes, health.checks(averages, theory)
    basics = averages.intervals, theory, blocks.mean(axis=1), _noise(blocks)
    if len(averages.intervals) < FEWEST_INTERVALS or not np.isfinite(blocks).all():
        return Slopes(*basics, checks=checks)

    offset = averages.blocks["energy"] - averages.intervals.centre
    observed = {
        name: _at_centres(averages, averages.blocks[f"observed_{name}"], offset)
        for name in averages.observables
    }
    measured = Density(averages.intervals, theory, blocks.mean(axis=(0, 1))[None])
    g = _at_centres(averages, averages.blocks["g"], averages.blocks["x"])
    second, second_check = consistency.second_estimate(measured, blocks, g)
    thawed = ~health.frozen_repeats(averages, theory)
    thawed |= ~thawed.any(axis=0)
    return Slopes(
        *basics,
        observed={name: values.mean(axis=1) for name, values in observed.items()},
        observed_noise={name: _noise(values) for name, values in observed.items()},
        alternatives={
            "drift": blocks[:, BLOCKS // 2 :].mean(axis=(0, 1)),
            "second_estimate": second,
            "frozen_flux": blocks.mean(axis=1).mean(axis=0, where=thawed),
        },
        least_weight=1 / (averages.repeats * averages.iterations),
        checks=[*checks, second_check],
    )


def slopes_of_histograms(
    averages: Averages,
    theory: Theory,
    bins: Bins,
    counts: list[histograms.Histogram],
    measurements: list[samples.Samples],
) -> Slopes:
    spans, flat = bins.spans(averages.intervals), "counted" in averages.blocks
    seen, rise, weight = histograms.joined(counts, bins, spans)
    levels = Intervals(bins.centres[seen], np.full(len(seen), bins.width / 2))
    steps = np.diff(levels.centre, prepend=bins.origin - bins.width)
    rough, gaps = (
        theory.rough_coupling(levels.centre / theory.terms),
        (weight == 0) & (seen > seen[:1]),
    )
    rise[..., gaps] = -(rough * steps)[gaps]
    checks = flatness.checks(averages) if flat else health.checks(averages, theory)
    checks = [_spread_over(check, spans, seen) for check in checks]
    checks.append(Check("joins", "a gap between the histograms of two intervals", gaps, JOIN))

    shown, shown_a = averages.intervals, averages.slopes
    if len(seen) > 2:
        if not theory.levels:
            correction = histograms.bin_correction(
                rise.mean(axis=(0, 1)).cumsum(), rough * bins.width
            )
            rise[..., 1:] += np.diff(correction)
            coarse = np.gradient(rough) * bins.width > 0.25
            checks.append(
                Check("bins", "a P_β that is under two bins wide", coarse, "Narrow the range")
            )
        if flat:
            shown = Intervals.even(
                levels.centre[0], levels.centre[-1], min(SHOWN, len(seen) // 3), 0
            )
            by_block = Staircase(levels, theory, (rise / steps).reshape(-1, len(seen)))
            shown_a = by_block.secant(shown.centre, shown.half_width).reshape(len(rise), BLOCKS, -1)
            check = health.drift(shown_a, flatness.MORE)
            checks.append(_spread_over(check, bins.spans(shown), seen))

    blocks, (observed, sampled) = rise / steps, samples.at_levels(measurements, levels.centre)
    return Slopes(
        *(levels, theory, blocks.mean(axis=1), _noise(blocks)),
        observed={name: values.mean(axis=1) for name, values in observed.items()},
        observed_noise={name: _noise(values) for name, values in observed.items()},
        least_weight=1 / sum(averages.lengths),
        checks=checks,
        counted=Counted(shown, shown_a.mean(axis=1), sampled),
    )


def _spread_over(check: Check, spans: list[slice], seen: NDArray) -> Check:
    """A check of intervals, as one of the levels within them."""
    where = np.zeros(len(seen), bool)
    for faulty in np.flatnonzero(check.where):
        where |= (spans[faulty].start <= seen) & (seen < spans[faulty].stop)
    return replace(check, where=where)


def _noise(blocks: NDArray) -> NDArray:
    return (blocks.mean(axis=0) - blocks.mean(axis=(0, 1))) / np.sqrt(BLOCKS - 1)


def _at_centres(averages: Averages, values: NDArray, offset: NDArray) -> NDArray:
    """Take out what is due to the energy having been `offset` from the centre, on average."""
    curve = spline(averages.intervals, values.mean(axis=(0, 1))[None])
    return values - curve(averages.intervals.centre, 1) * offset
