"""A spin, its neighbours, and the rules that update it, in all lanes at once.

field[x, lane] holds the state, 0 to q − 1, as a float. A state with n equal neighbours has the
weight factor^n.
"""

from typing import Any

import numpy as np

from llr_mpi.models.cells import Lattice, step
from llr_mpi.models.potts.theory import MAX_STATES
from llr_mpi.models.tiling import MAX_LANES
from llr_mpi.vector.compile import inline
from llr_mpi.vector.functions import Floats
from llr_mpi.vector.lanes import (
    across,
    dimensions,
    fma,
    load,
    scratch,
    store,
    to_floats,
    to_words,
    where,
    zeros,
)
from llr_mpi.vector.random import (
    Generator,
    next_uniform,
)

NEIGHBOUR_FLOATS = 9 * MAX_LANES  # a row for each neighbour, or for each count of them
STATE_FLOATS = MAX_STATES * MAX_LANES


@inline
def _gather_pair(lattice: Lattice, x: int, mu: int, around: Any) -> None:
    field, _, cuts = lattice
    if mu < dimensions(cuts):
        ahead, behind = step(lattice, x, 0, mu), step(lattice, x, 1, mu)
        store(around, 2 * mu, across(load(field, x + ahead, cuts), mu, 1, ahead < 0))
        store(around, 2 * mu + 1, across(load(field, x + behind, cuts), mu, -1, behind > 0))


@inline
def neighbours_of(lattice: Lattice, x: int, around: Any) -> tuple[Any, Any]:
    """The 2d neighbours. The directions are written out, as a constant mu fixes the shuffles."""
    _gather_pair(lattice, x, 0, around)
    _gather_pair(lattice, x, 1, around)
    _gather_pair(lattice, x, 2, around)
    _gather_pair(lattice, x, 3, around)
    return around, lattice[2]


@inline
def matches(neighbours: Any, spin: Floats) -> Floats:
    """n(s), the neighbours in the same state."""
    around, cuts = neighbours
    count = zeros(cuts)
    for j in range(2 * dimensions(cuts)):
        count = where(load(around, j, cuts) == spin, count + 1.0, count)
    return count


@inline
def _boltzmann(neighbours: Any, spin: Floats, factor: float) -> Floats:
    """factor^n(s)."""
    around, cuts = neighbours
    weight = zeros(cuts) + 1.0
    for j in range(2 * dimensions(cuts)):
        weight = where(load(around, j, cuts) == spin, weight * factor, weight)
    return weight


@inline
def _shifted(spin: Floats, by: Any, q: int) -> Floats:
    """(s + k) mod q."""
    return where(spin + by < q, spin + by, spin + by - q)


@inline
def heat_bath(
    neighbours: Any, spin: Floats, q: int, factor: float, rng: Generator
) -> tuple[Floats, Generator]:
    u, rng = next_uniform(rng)
    if factor >= 1:
        return _copy_a_neighbour(neighbours, q, factor, u), rng
    return _weigh_every_state(neighbours, spin, q, factor, u), rng


@inline
def _copy_a_neighbour(neighbours: Any, q: int, factor: float, u: Floats) -> Floats:
    """The heat bath at β ≥ 0, in a time that does not grow with q.

    f^n = 1 + (f − 1)(1 + f + … + f^(n−1)). So each state has the weight 1, and each neighbour
    lends its own state (f − 1) f^k more, with k the earlier neighbours in that state.
    """
    (around, cuts), sums = neighbours, scratch(np.float32, NEIGHBOUR_FLOATS)
    running = zeros(cuts) + q
    for j in range(2 * dimensions(cuts)):
        store(sums, j, running)
        lent = zeros(cuts) + (factor - 1)
        for k in range(j):
            lent = where(load(around, k, cuts) == load(around, j, cuts), lent * factor, lent)
        running = running + lent
    drawn = u * running
    new = to_floats(to_words(drawn))
    for j in range(2 * dimensions(cuts)):
        new = where(drawn < load(sums, j, cuts), new, load(around, j, cuts))
    return new


@inline
def _weigh_every_state(neighbours: Any, spin: Floats, q: int, factor: float, u: Floats) -> Floats:
    """The present state comes last, so that a rare change is decided by a small u."""
    cuts, sums = neighbours[1], scratch(np.float32, STATE_FLOATS)
    running = _boltzmann(neighbours, _shifted(spin, 1, q), factor)
    for k in range(2, q + 1):
        store(sums, k - 2, running)
        running = running + _boltzmann(neighbours, _shifted(spin, k, q) if k < q else spin, factor)
    drawn, shift = u * running, zeros(cuts)
    for k in range(q - 1, 0, -1):
        shift = where(drawn < load(sums, k - 1, cuts), k, shift)
    return _shifted(spin, shift, q)


@inline
def metropolis(
    neighbours: Any, spin: Floats, q: int, factor: float, eagerness: float, rng: Generator
) -> tuple[Floats, Generator]:
    """Propose one of the other states, and accept with eagerness × min(1, exp(βΔE))."""
    pick, rng = next_uniform(rng)
    trial = _shifted(spin, to_floats(to_words(pick * ((q - 1) * (1 - 2.0**-23)))) + 1.0, q)
    u, rng = next_uniform(rng)
    before, after = _boltzmann(neighbours, spin, factor), _boltzmann(neighbours, trial, factor)
    return where((u < eagerness) & (u * before < after * eagerness), trial, spin), rng


@inline
def fill_flip_chances(
    chances: Any, cuts: Any, heat_bath: bool, factor: float, eagerness: float
) -> None:
    """With two states, either rule is a chance to flip for each number of equal neighbours."""
    for n in range(2 * dimensions(cuts) + 1):
        ratio = factor ** (2 * dimensions(cuts) - 2 * n)
        chance = ratio / (1 + ratio) if heat_bath else eagerness * min(1.0, ratio)
        store(chances, n, zeros(cuts) + chance)


@inline
def flip(
    neighbours: Any, spin: Floats, chances: Any, rng: Generator
) -> tuple[Floats, Floats, Generator]:
    """The new spin of two states, and the equal pairs that it gains."""
    around, cuts = neighbours
    ones = load(around, 0, cuts)
    for j in range(1, 2 * dimensions(cuts)):
        ones = ones + load(around, j, cuts)
    n, chance = where(spin == 1.0, ones, 2 * dimensions(cuts) - ones), load(chances, 0, cuts)
    for k in range(1, 2 * dimensions(cuts) + 1):
        chance = where(n == k, load(chances, k, cuts), chance)
    u, rng = next_uniform(rng)
    flips = u < chance
    return (
        where(flips, 1.0 - spin, spin),
        where(flips, fma(n, -2.0, 2 * dimensions(cuts)), 0.0),
        rng,
    )
