"""Sweeps and measurements of spins. A pair of equal neighbours adds `bond` to E."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from llr_mpi.models.cells import Lattice
from llr_mpi.models.potts import spins
from llr_mpi.models.potts.spins import NEIGHBOUR_FLOATS
from llr_mpi.models.potts.theory import LARGEST_EXPONENT
from llr_mpi.models.tiling import MAX_LANES
from llr_mpi.models.weighting import Weight, end_sweep, keeps, sweep_weight, visit
from llr_mpi.vector.compile import inline
from llr_mpi.vector.lanes import (
    constant,
    dimensions,
    lanes,
    load,
    scratch,
    store,
    total,
    where,
    zeros,
)
from llr_mpi.vector.random import BLOCK, SWEEP, Generator, branch, generator, round_key, uniform

TILE = 64  # cells that are proposed together, in a loop that waits for no decision
TILE_FLOATS = 2 * TILE * MAX_LANES


@inline
def _propose(lattice: Lattice, cells: NDArray, rule: Any, rng: Generator, room: Any) -> Generator:
    """Rows 2i and 2i + 1 of `room` get a cell's new spins, and the equal pairs that they gain."""
    (field, _, cuts), (heat_bath, q, factor, eagerness, chances) = lattice, rule
    around = scratch(np.float32, NEIGHBOUR_FLOATS)
    for i in range(len(cells)):
        neighbours, spin = (
            spins.neighbours_of(lattice, cells[i], around),
            load(field, cells[i], cuts),
        )
        if q == 2:
            new, gain, rng = spins.flip(neighbours, spin, chances, rng)
        else:
            if constant(heat_bath):
                new, rng = spins.heat_bath(neighbours, spin, q, factor, rng)
            else:
                new, rng = spins.metropolis(neighbours, spin, q, factor, eagerness, rng)
            gain = spins.matches(neighbours, new) - spins.matches(neighbours, spin)
        store(room, 2 * i, new)
        store(room, 2 * i + 1, gain)
    return rng


@inline
def _decide(
    lattice: Lattice,
    cells: NDArray,
    done: int,
    bond: float,
    weight: Weight,
    energy: float,
    tally: Any,
    room: Any,
) -> float:
    """Keep or drop each cell's proposal in turn, after `done` others in this sweep."""
    field, _, cuts = lattice
    gains, sum_x, sum_xx, kept = scratch(np.float32, TILE), 0.0, 0.0, 0
    for i in range(len(cells)):
        gains[i] = total(load(room, 2 * i + 1, cuts))
    for i in range(len(cells)):
        moved = energy + bond * gains[i]
        if keeps(weight, energy, moved, done + i):
            store(field, cells[i], load(room, 2 * i, cuts))
            energy, kept = moved, kept + 1
        visit(weight, energy)
        x = energy - weight.centre
        sum_x, sum_xx = sum_x + x, sum_xx + x * x
    tally.x += sum_x
    tally.xx += sum_xx
    tally.acceptance += kept
    return energy


def advance(
    fields: NDArray,
    state: NDArray,
    weights: NDArray,
    tallies: NDArray,
    bins: NDArray,
    controls: NDArray,
    steps: NDArray,
    cuts: Any,
    states: Any,
    heat_bath: Any,
    random_order: Any,
    kind: Any,
    order: NDArray,
    tiles: NDArray,
    bond: float,
    eagerness: float,
    key: np.uint64,
    first: int,
    round_: int,
    sweeps: int,
) -> None:
    """Sweep each chain, through the cells of `order` or as many drawn at random.

    `tiles` cuts `order` into runs of cells that are not neighbours.
    """
    q, cells = constant(states), len(order)
    terms = cells * lanes(cuts) * dimensions(cuts)
    room, chances = scratch(np.float32, TILE_FLOATS), scratch(np.float32, NEIGHBOUR_FLOATS)
    for chain in range(len(state)):
        lattice, tally = (fields[state[chain].slot], steps, cuts), tallies[chain]
        w, energy, table = weights[chain], state[chain].energy, (kind, bins[chain], controls[chain])
        rng = generator(round_key(key, SWEEP, first + chain, round_), cuts)
        blocks = round_key(key, BLOCK, first + chain, round_)
        for sweep in range(sweeps):
            weight = sweep_weight(w, table, terms, energy, branch(blocks, sweep))
            factor = math.exp(min(max(bond * weight.beta, -LARGEST_EXPONENT), LARGEST_EXPONENT))
            rule = heat_bath, q, factor, eagerness, chances
            if q == 2:
                spins.fill_flip_chances(chances, cuts, constant(heat_bath), factor, eagerness)
            for tile in range(len(tiles) - 1):
                done, some = tiles[tile], order[tiles[tile] : tiles[tile + 1]]
                if constant(random_order):
                    some = order[int(cells * uniform(branch(weight.key, cells + tile))) :][:1]
                rng = _propose(lattice, some, rule, rng, room)
                energy = _decide(lattice, some, done, bond, weight, energy, tally, room)
            end_sweep(w, table, tally, energy, cells)
        state[chain].energy = energy


def survey(
    fields: NDArray, state: NDArray, steps: NDArray, cuts: Any, bond: float, census: NDArray
) -> None:
    """Recompute E, and count the spins in each state into census[chain, state]."""
    around = scratch(np.float32, NEIGHBOUR_FLOATS)
    for chain in range(len(state)):
        field, broken = fields[state[chain].slot], 0.0
        for x in range(len(field)):
            same = spins.matches(
                spins.neighbours_of((field, steps, cuts), x, around), load(field, x, cuts)
            )
            broken += total(2 * dimensions(cuts) - same) / 2
        state[chain].energy = len(field) * lanes(cuts) * dimensions(cuts) - bond * broken
        for spin in range(census.shape[1]):
            count = zeros(cuts)
            for x in range(len(field)):
                count = where(load(field, x, cuts) == spin, count + 1.0, count)
            census[chain, spin] = total(count)
