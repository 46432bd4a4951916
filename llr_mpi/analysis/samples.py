"""Observables as functions of E, from measurements that are scattered over many levels."""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray
from scipy.interpolate import make_interp_spline

from llr_mpi.analysis.averages import BLOCKS
from llr_mpi.intervals import Bins

GROUP = 16  # measurements; neighbouring levels are pooled until they have as many


class Samples:
    """One repeat's sums[name][block, bin] of its observables, of `energy` and of `count`."""

    def __init__(self, bins: Bins, iterations: range) -> None:
        self.bins, self.iterations = bins, iterations
        self.sums: dict[str, NDArray] = {}

    def following(self, pieces: Iterable[dict[str, NDArray]]) -> Iterator[dict[str, NDArray]]:
        """Pass the records on, and add up their observables."""
        start, size = -self.iterations.start, BLOCKS * self.bins.count
        for piece in pieces:
            energy = piece["energy"]
            block = (start + np.c_[: len(energy)]) * BLOCKS // len(self.iterations)
            used = (block >= 0) & piece.get("counted", np.ones(energy.shape, bool))
            place = (block * self.bins.count + self.bins.index(energy))[used]
            observed = {name: v for name, v in piece.items() if name.startswith("observed_")}
            for name, values in {"count": used, "energy": energy, **observed}.items():
                sums = np.bincount(place, values[used], size).reshape(BLOCKS, -1)
                self.sums[name] = self.sums.get(name, 0) + sums
            start += len(energy)
            yield piece


def at_levels(repeats: list[Samples], energy: NDArray) -> tuple[dict[str, NDArray], NDArray]:
    """observed[name][repeat, block, level], and about how many measurements each level has.

    As for the slopes, a block's value is the pooled one plus its share of the fluctuation.
    """
    counts = np.sum([one.sums["count"].sum(axis=0) for one in repeats], axis=0)
    starts, running = [0], np.cumsum(counts)
    while (done := running[starts[-1] - 1] if starts[-1] else 0) + 2 * GROUP <= running[-1]:
        starts.append(int(np.searchsorted(running, done + GROUP)) + 1)
    if running[-1] - done < GROUP:
        starts.pop()
    names = [name for name in repeats[0].sums if name.startswith("observed_")]
    if len(starts) < 2:
        nothing = np.zeros((len(repeats), BLOCKS, len(energy)))
        return {name.removeprefix("observed_"): nothing for name in names}, nothing[0, 0]

    def grouped(name: str) -> NDArray:
        return np.stack([np.add.reduceat(one.sums[name], starts, axis=1) for one in repeats])

    count = grouped("count")
    total, observed = count.sum(axis=(0, 1)), {}
    where = grouped("energy").sum(axis=(0, 1)) / total
    for name in names:
        sums = grouped(name)
        mean = sums.sum(axis=(0, 1)) / total
        blocks = mean + (sums - count * mean) * len(repeats) * BLOCKS / total
        curve = make_interp_spline(where, blocks, 1, axis=-1)
        observed[name.removeprefix("observed_")] = curve(np.clip(energy, where[0], where[-1]))
    return observed, np.interp(energy, where, total / np.diff(starts, append=len(counts)))
