"""Exchange of configurations between neighbouring intervals, within a rank and between ranks."""

import math

import numpy as np
from numpy.typing import NDArray

from llr_mpi.cost import Meter
from llr_mpi.models.base import Batch, Tables
from llr_mpi.models.weighting import log_ratio
from llr_mpi.parallel.world import World
from llr_mpi.vector.compile import entry_point, inline
from llr_mpi.vector.random import SWAP, round_key, uniform

Weighing = tuple[NDArray, NDArray]


def gain(weights: NDArray, tables: Weighing, chain: int, energy: float, offered: float) -> float:
    """The rise in ln w for one chain, if it takes the configuration that it is offered."""
    return log_ratio(weights[chain], tables, chain, energy, offered)


def accepts(key: np.uint64, lower_chain: int, round_: int, both_gains: float) -> bool:
    """With min(1, exp(both gains)). Within walls that is min(1, exp((a₁ − a₂)(E₁ − E₂)))."""
    return math.log(uniform(round_key(key, SWAP, lower_chain, round_))) < both_gains


_gain, _accepts = inline(gain), inline(accepts)


def swap_pairs(
    state: NDArray,
    weights: NDArray,
    tables: Weighing,
    swaps: NDArray,
    key: np.uint64,
    first: int,
    round_: int,
) -> None:
    """Offer swaps to the pairs (i, i + 1) with i even in even rounds, and odd in odd ones."""
    for i in range((first + round_) % 2, len(state) - 1, 2):
        left, right = state[i], state[i + 1]
        below = _gain(weights, tables, i, left.energy, right.energy)
        above = _gain(weights, tables, i + 1, right.energy, left.energy)
        if _accepts(key, first + i, round_, below + above):
            left.energy, right.energy = right.energy, left.energy
            left.slot, right.slot = right.slot, left.slot
            left.walker, right.walker = right.walker, left.walker
            swaps[i] += 1


class Exchange:
    """Swaps for one rank's chains. `swaps[i]` counts those of chain i with the one above."""

    def __init__(
        self, world: World, batch: Batch, weights: NDArray, tables: Tables, key: int, meter: Meter
    ) -> None:
        self.world, self.batch, self.weights, self.key = world, batch, weights, np.uint64(key)
        self.swaps = np.zeros(len(batch), np.int32)
        self.tables, self.meter = tables.weighing, meter
        self._swap_pairs, self._gain, self._accepts = map(entry_point, (swap_pairs, gain, accepts))

    def __call__(self, round_: int) -> None:
        batch, rank = self.batch, self.world.rank
        self._swap_pairs(
            batch.state, self.weights, self.tables, self.swaps, self.key, batch.first, round_
        )
        # Neighbours take their sides in opposite orders, so no rank waits for a chain of others.
        for upward in (rank % 2 == 0, rank % 2 == 1):
            neighbour = rank + 1 if upward else rank - 1
            lower_chain = batch.first + len(batch) - 1 if upward else batch.first - 1
            if 0 <= neighbour < self.world.size and (lower_chain + round_) % 2 == 0:
                self._across(neighbour, lower_chain, round_)

    def _across(self, neighbour: int, lower_chain: int, round_: int) -> None:
        """Both ranks decide from the same numbers; a lattice travels only if they accept."""
        batch, upward = self.batch, neighbour > self.world.rank
        mine = len(batch) - 1 if upward else 0
        theirs = batch.state[mine : mine + 1].copy()
        with self.meter.timing("waiting"):
            self._trade(theirs, neighbour)
        own = self._gain(
            self.weights, self.tables, mine, batch.state["energy"][mine], theirs["energy"][0]
        )
        self._trade(other := np.array([own]), neighbour)
        if self._accepts(self.key, lower_chain, round_, own + other[0]):
            self._trade(batch.field(mine), neighbour)
            for name in ("energy", "walker"):
                batch.state[name][mine] = theirs[name][0]
            self.swaps[mine] += upward

    def _trade(self, array: NDArray, neighbour: int) -> None:
        self.world.trade(array, neighbour)
        self.meter.cost["messages"] += 1
        self.meter.cost["message_bytes"] += array.nbytes
