"""Exchange of configurations between neighbouring intervals, within a rank and between ranks."""

import math

import numpy as np
from numpy.typing import NDArray

from llr_mpi.cost import Meter
from llr_mpi.models.base import STATE, WEIGHTS, Batch
from llr_mpi.parallel.world import World
from llr_mpi.vector.compile import entry_point
from llr_mpi.vector.random import SWAP, round_key, uniform

_MESSAGE = np.dtype([("state", STATE), ("weights", WEIGHTS)])


def swap_pairs(
    state: NDArray, weights: NDArray, swaps: NDArray, key: np.uint64, first: int, round_: int
) -> None:
    """Offer swaps to the pairs (i, i + 1) with i even in even rounds, and odd in odd ones.

    If each energy lies in the other's interval, accept with min(1, exp((a₁ − a₂)(E₁ − E₂))).
    """
    for i in range((first + round_) % 2, len(state) - 1, 2):
        left, right, w1, w2 = state[i], state[i + 1], weights[i], weights[i + 1]
        overlap = w2.lower <= left.energy <= w2.upper and w1.lower <= right.energy <= w1.upper
        threshold = math.log(uniform(round_key(key, SWAP, first + i, round_)))
        if overlap and threshold < (w1.a - w2.a) * (left.energy - right.energy):
            left.energy, right.energy = right.energy, left.energy
            left.slot, right.slot = right.slot, left.slot
            left.walker, right.walker = right.walker, left.walker
            swaps[i] += 1


class Exchange:
    """Swaps for one rank's chains. `swaps[i]` counts those of chain i with the one above."""

    def __init__(
        self, world: World, batch: Batch, weights: NDArray, key: int, meter: Meter
    ) -> None:
        self.world, self.batch, self.weights, self.key = world, batch, weights, np.uint64(key)
        self.swaps = np.zeros(len(batch), np.int32)
        self.meter = meter
        self._swap_pairs = entry_point(swap_pairs)

    def __call__(self, round_: int) -> None:
        batch, rank = self.batch, self.world.rank
        self._swap_pairs(batch.state, self.weights, self.swaps, self.key, batch.first, round_)
        # Neighbours take their sides in opposite orders, so no rank waits for a chain of others.
        for upward in (rank % 2 == 0, rank % 2 == 1):
            neighbour = rank + 1 if upward else rank - 1
            lower_chain = batch.first + len(batch) - 1 if upward else batch.first - 1
            if 0 <= neighbour < self.world.size and (lower_chain + round_) % 2 == 0:
                self._across(neighbour, lower_chain, round_)

    def _across(self, neighbour: int, lower_chain: int, round_: int) -> None:
        """Both ranks decide from the same numbers; a lattice travels only if they accept."""
        batch, upward = self.batch, neighbour > self.world.rank
        mine, theirs = (-1, 1) if upward else (0, 0)
        pair, accepted = np.empty(2, _MESSAGE), np.zeros(1, np.int32)
        pair["state"], pair["weights"] = batch.state[mine], self.weights[mine]
        with self.meter.timing("waiting"):
            self._trade(pair[theirs : theirs + 1], neighbour)
        state, weights = pair["state"].copy(), pair["weights"].copy()
        self._swap_pairs(state, weights, accepted, self.key, lower_chain, round_)
        if accepted[0]:
            self._trade(batch.field(mine), neighbour)
            for name in ("energy", "walker"):
                batch.state[name][mine] = state[name][1 - theirs]
            self.swaps[mine] += upward

    def _trade(self, array: NDArray, neighbour: int) -> None:
        self.world.trade(array, neighbour)
        self.meter.cost["messages"] += 1
        self.meter.cost["message_bytes"] += array.nbytes
