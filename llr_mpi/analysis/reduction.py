"""From the time averages of a run to its `Slopes`, with every check made."""

import numpy as np
from numpy.typing import NDArray

from llr_mpi.analysis import consistency, health
from llr_mpi.analysis.averages import BLOCKS, Averages
from llr_mpi.analysis.density import FEWEST_INTERVALS, Density, spline
from llr_mpi.analysis.slopes import Slopes
from llr_mpi.models.base import Theory


def slopes_of(averages: Averages, theory: Theory) -> Slopes:
    blocks, checks = averages.slopes, health.checks(averages, theory)
    basics = averages.intervals, theory, blocks.mean(axis=1), block_noise(blocks)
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
        observed_noise={name: block_noise(values) for name, values in observed.items()},
        alternatives={
            "drift": blocks[:, BLOCKS // 2 :].mean(axis=(0, 1)),
            "second_estimate": second,
            "frozen_flux": blocks.mean(axis=1).mean(axis=0, where=thawed),
        },
        least_weight=1 / (averages.repeats * averages.iterations),
        checks=[*checks, second_check],
    )


def block_noise(blocks: NDArray) -> NDArray:
    return (blocks.mean(axis=0) - blocks.mean(axis=(0, 1))) / np.sqrt(BLOCKS - 1)


def _at_centres(averages: Averages, values: NDArray, offset: NDArray) -> NDArray:
    """Take out what is due to the energy having been `offset` from the centre, on average."""
    curve = spline(averages.intervals, values.mean(axis=(0, 1))[None])
    return values - curve(averages.intervals.centre, 1) * offset
