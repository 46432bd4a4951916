"""From the time averages of a run to its `Slopes`, with every check made."""

import numpy as np
from numpy.typing import NDArray

from llr_mpi.analysis import consistency, health
from llr_mpi.analysis.averages import BLOCKS, Averages
from llr_mpi.analysis.density import FEWEST_INTERVALS, Density, spline
from llr_mpi.analysis.slopes import Slopes
from llr_mpi.models.base import Theory

SECOND_SHARE = 0.75  # of the combined estimate; it gives the peak at 8⁴ the least variance


def slopes_of(averages: Averages, theory: Theory, combined: bool = False) -> Slopes:
    blocks, checks = averages.slopes, health.checks(averages, theory)
    intervals = averages.intervals
    if len(intervals) < FEWEST_INTERVALS or not np.isfinite(blocks).all():
        return Slopes(intervals, theory, blocks.mean(axis=1), block_noise(blocks), checks=checks)

    offset = averages.blocks["energy"] - averages.intervals.centre
    observed = {
        name: _at_centres(averages, averages.blocks[f"observed_{name}"], offset)
        for name in averages.observables
    }
    measured = Density(averages.intervals, theory, blocks.mean(axis=(0, 1))[None])
    g = _at_centres(averages, averages.blocks["g"], averages.blocks["x"])
    second, second_check = consistency.second_estimate(measured, blocks, g)
    if combined:
        blocks = blocks + SECOND_SHARE * (consistency.second_slopes(measured, g) - blocks)
    thawed = ~health.frozen_repeats(averages, theory)
    thawed |= ~thawed.any(axis=0)
    return Slopes(
        *(intervals, theory, blocks.mean(axis=1), block_noise(blocks)),
        observed={name: values.mean(axis=1) for name, values in observed.items()},
        observed_noise={name: block_noise(values) for name, values in observed.items()},
        alternatives={
            "drift": blocks[:, BLOCKS // 2 :].mean(axis=(0, 1)),
            "second_estimate": second,
            "frozen_flux": blocks.mean(axis=1).mean(axis=0, where=thawed),
        },
        least_weight=1 / (averages.repeats * averages.iterations),
        checks=[*checks, second_check],
        blocks=blocks,
    )


def block_noise(blocks: NDArray) -> NDArray:
    return (blocks.mean(axis=0) - blocks.mean(axis=(0, 1))) / np.sqrt(BLOCKS - 1)


def _at_centres(averages: Averages, values: NDArray, offset: NDArray) -> NDArray:
    """Take out what is due to the energy having been `offset` from the centre, on average."""
    curve = spline(averages.intervals, values.mean(axis=(0, 1))[None])
    return values - curve(averages.intervals.centre, 1) * offset
