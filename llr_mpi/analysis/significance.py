"""Telling a real deviation from noise, when it may sit in one interval or in hundreds."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

FALSE_ALARMS = 1e-3  # the chance that a test on a healthy run fails

# From sums over groups of intervals, [repeat, block, group], to a mean and its variance.
Contrast = Callable[[NDArray], tuple[NDArray, NDArray]]


def threshold(freedom: float, tests: int = 1) -> float:
    """The pull that noise exceeds, in one direction, in one of `tests` tries at `FALSE_ALARMS`."""
    return -stdtrit(freedom, FALSE_ALARMS / tests)


def groups_away_from_zero(
    values: NDArray, contrasts: Sequence[Contrast], freedom: int
) -> NDArray[np.bool_]:
    """The groups of 1, 4, 16, … neighbours in which a contrast differs from zero."""
    count = values.shape[-1]
    sizes = np.unique(np.minimum(4 ** np.arange(8), count))
    starts = [np.arange(0, count - size + 1, max(1, size // 2)) for size in sizes]
    limit = threshold(freedom, 2 * len(contrasts) * sum(map(len, starts)))
    where = np.zeros(count, bool)
    for size, first in zip(sizes, starts, strict=True):
        # Intervals found already are left out, or they would condemn the whole larger group.
        running = np.pad(np.nan_to_num(values) * ~where, [(0, 0), (0, 0), (1, 0)]).cumsum(axis=-1)
        for contrast in contrasts:
            mean, variance = contrast(running[..., first + size] - running[..., first])
            for start in first[np.abs(mean) > limit * np.sqrt(variance) + 1e-12]:
                where[start : start + size] = True
    return where
