"""Time averages of the records, and the slope that they give in each interval."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from llr_mpi.intervals import Intervals
from llr_mpi.models.base import Theory
from llr_mpi.schedule import Schedule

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


def with_products(records: dict[str, NDArray]) -> dict[str, NDArray]:
    """Add what `Averages.iteration_variance` and the tunnelling time need."""
    a, x = records["a"], records["x"]
    if "counted" in records:
        return records | {"counted_crossings": records["counted"] * records["crossings"]}
    return records | {"a_a": a * a, "a_x": a * x, "x_x": x * x}


def with_observables(records: dict[str, NDArray], theory: Theory) -> dict[str, NDArray]:
    """Add the model's and the user's observables, and the squares for susceptibilities."""
    observed = theory.observables(records)
    observed |= {n.removeprefix("user_"): v for n, v in records.items() if n.startswith("user_")}
    for name, _ in theory.susceptibilities.values():
        if name in observed:
            observed[f"{name}_squared"] = observed[name].astype(float) ** 2
    return records | {f"observed_{name}": v for name, v in observed.items()}


@dataclass(frozen=True)
class Averages:
    """`blocks[name]` is [repeat, block, interval, …], from the iterations after thermalisation."""

    intervals: Intervals
    blocks: dict[str, NDArray]
    lengths: list[int]  # the iterations of each repeat
    iteration_sweeps: int
    thermalisation: int

    @classmethod
    def of(
        cls,
        intervals: Intervals,
        repeats: list[dict[str, NDArray]],
        lengths: list[int],
        schedule: Schedule,
    ) -> Averages:
        """From each repeat's `block_means`, which this empties, and its number of iterations."""
        blocks = {name: np.stack([r.pop(name) for r in repeats]) for name in list(repeats[0])}
        rounds = schedule.measuring_rounds, schedule.rounds_before(schedule.thermal)
        return cls(intervals, blocks, lengths, *(schedule.round_sweeps * n for n in rounds))

    @property
    def iterations(self) -> int:
        return min(self.lengths)

    @property
    def observables(self) -> list[str]:
        return [n.removeprefix("observed_") for n in self.blocks if n.startswith("observed_")]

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

    @property
    def iteration_variance(self) -> NDArray:
        """The variance of a + ⟨E − E₀⟩/Var E from one iteration to the next, in each interval."""
        a_a, a_x, x_x = (self.mean(name) for name in ("a_a", "a_x", "x_x"))
        square = a_a + 2 * a_x / self.variance + x_x / self.variance**2
        return (square - self.slopes.mean(axis=1) ** 2).mean(axis=0)
