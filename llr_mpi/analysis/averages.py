"""Time averages of the records, and the slope that they give in each interval."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from llr_mpi.intervals import Intervals

BLOCKS = 8


def block_means(pieces: Iterable[dict[str, NDArray]], iterations: range) -> dict[str, NDArray]:
    """Each record's mean over equal stretches of `iterations`, [block, interval, …].

    The pieces start at iteration 0. An iteration that straddles two blocks is shared between them.
    """
    borders = np.linspace(iterations.start, iterations.stop, BLOCKS + 1)[:, None]
    means: dict[str, NDArray] = {}
    start = 0
    for piece in pieces:
        ticks = start + np.arange(len(piece["a"]) + 1)
        share = np.diff(np.clip(ticks, borders[:-1], borders[1:])) * BLOCKS / len(iterations)
        for name, values in piece.items():
            means[name] = means.get(name, 0) + np.tensordot(share, values, 1)
        start = ticks[-1]
    return means


@dataclass(frozen=True)
class Averages:
    """`blocks[name]` is [repeat, block, interval, …], from the iterations after thermalisation."""

    intervals: Intervals
    blocks: dict[str, NDArray]

    @classmethod
    def of(cls, intervals: Intervals, repeats: list[dict[str, NDArray]]) -> "Averages":
        """From each repeat's `block_means`."""
        return cls(intervals, {name: np.stack([r[name] for r in repeats]) for name in repeats[0]})

    @property
    def repeats(self) -> int:
        return len(self.blocks["a"])

    def mean(self, name: str) -> NDArray:
        """[repeat, interval, …]."""
        return self.blocks[name].mean(axis=1)

    @cached_property
    def variance(self) -> NDArray:
        """Var E in each interval, over all repeats."""
        variance = self.mean("xx").mean(axis=0) - self.mean("x").mean(axis=0) ** 2
        return np.maximum(variance, 1e-12 * self.intervals.half_width**2)

    @cached_property
    def slopes(self) -> NDArray:
        """[repeat, block, interval]: the root of ⟨E − E₀⟩ that each block points to.

        That is a + ⟨E − E₀⟩/Var E. Robbins–Monro's last a is the mean of just these numbers,
        taken with its own Var E; with the measured one, no memory of the start is left.
        """
        return self.blocks["a"] + self.blocks["x"] / self.variance
