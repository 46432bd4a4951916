"""The sweep: over-relaxation, and Metropolis under exp(−aE) between two walls.

Links are updated in groups that share no plaquette. All staples of a group come first, then
all its updates: short, independent loop bodies let the CPU overlap their long latencies.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from llr_mpi.models.tiling import MAX_LANES, TILE
from llr_mpi.models.u1.links import Lattice, link, set_link, staple
from llr_mpi.vector.compile import inline
from llr_mpi.vector.functions import Complex, conj, log, norm, times
from llr_mpi.vector.lanes import (
    dimensions,
    fma,
    lanes,
    load,
    negative,
    scratch,
    store,
    to_floats,
    total,
    where,
    zeros,
)
from llr_mpi.vector.random import SWEEP, Generator, generator, next_words, round_key

GROUP_FLOATS = 2 * TILE * MAX_LANES


@inline
def _put(buffer: Any, i: int, z: Complex) -> None:
    store(buffer, 2 * i, z[0])
    store(buffer, 2 * i + 1, z[1])


@inline
def _get(buffer: Any, i: int, cuts: Any) -> Complex:
    return load(buffer, 2 * i, cuts), load(buffer, 2 * i + 1, cuts)


@inline
def _staples_along(lattice: Lattice, mu: int, cells: NDArray, staples: Any) -> None:
    for i, x in enumerate(cells):
        _put(staples, i, staple(lattice, x, mu))


@inline
def _gather_staples(lattice: Lattice, mu: int, cells: NDArray, staples: Any) -> None:
    """One loop for each direction, because a constant mu fixes the shuffles."""
    if mu == 0:
        _staples_along(lattice, 0, cells, staples)
    elif mu == 1:
        _staples_along(lattice, 1, cells, staples)
    elif mu == 2 and dimensions(lattice[2]) > 2:
        _staples_along(lattice, 2, cells, staples)
    elif dimensions(lattice[2]) > 3:
        _staples_along(lattice, 3, cells, staples)


@inline
def _reflected(u: Complex, s: Complex) -> Complex:
    """U′ = (U S S)*/|S|², which has U′S = (US)* and so the same energy.

    The factor (3 − |U|²)/2 is a Newton step towards |U′| = 1, against rounding.
    """
    size = norm(s)
    scale = fma(norm(u), -0.5, 1.5) / size
    mirrored = conj(times(times(u, s), s))
    regular = 1e-12 < size  # noqa: SIM300 (vectors have only <)
    return where(regular, mirrored[0] * scale, u[0]), where(regular, mirrored[1] * scale, u[1])


@inline
def _overrelax(lattice: Lattice, mu: int, cells: NDArray, staples: Any) -> None:
    for i, x in enumerate(cells):
        set_link(lattice, x, mu, _reflected(link(lattice, x, mu), _get(staples, i, lattice[2])))


@inline
def _hit(
    lattice: Lattice,
    mu: int,
    cells: NDArray,
    staples: Any,
    weight: Any,
    step: float,
    energy: float,
    rng: Generator,
    tally: Any,
) -> tuple[float, Generator]:
    """Reflect each link, then propose to turn it by φ, with tan(φ/2) = t uniform in ±step.

    Each lane takes its own Metropolis decision under exp(−aE). That block move is reversible
    under exp(−aE), so keeping it only if E stays between the walls is exact.
    """
    cuts = lattice[2]
    beta, centre, lower, upper = -weight.a, weight.centre, weight.lower, weight.upper
    turns = scratch(np.float32, GROUP_FLOATS)
    for i in range(len(cells)):
        bits, rng = next_words(rng)
        t = (to_floats(bits & 1023) - 511.5) * (step / 512)
        _put(turns, i, (t, log(to_floats((bits >> 9) | 1) * 2.0**-23)))
    accepted, g = zeros(cuts), zeros(cuts)
    sum_x = sum_xx = 0.0
    for i, x in enumerate(cells):
        u, s = link(lattice, x, mu), _get(staples, i, cuts)
        t, threshold = _get(turns, i, cuts)
        w = times(u, s)
        sine = (t + t) / fma(t, t, 1.0)  # and cos φ = 1 − t sin φ
        gain = sine * fma(negative(t), w[0], w[1])
        accept = threshold < gain * beta
        moved = energy + total(where(accept, gain, 0.0))
        inside = (min(lower, energy) <= moved) & (moved <= max(upper, energy))
        energy = moved if inside else energy
        kept = where(accept, zeros(cuts) + np.float32(inside), 0.0)
        sine = sine * kept
        set_link(lattice, x, mu, times(_reflected(u, s), (fma(negative(t), sine, 1.0), sine)))
        accepted, g = accepted + kept, fma(w[1], w[1], g)
        sum_x += energy - centre
        sum_xx += (energy - centre) ** 2
    tally.count += len(cells)
    tally.x += sum_x
    tally.xx += sum_xx
    tally.accepted += total(accepted) / lanes(cuts)
    tally.g += total(g)
    return energy, rng


def advance(
    fields: NDArray,
    state: NDArray,
    weights: NDArray,
    tallies: NDArray,
    geometry: tuple[NDArray, NDArray, NDArray],
    cuts: Any,
    terms: int,
    overrelaxation: int,
    key: np.uint64,
    first: int,
    round_: int,
    sweeps: int,
) -> None:
    """Sweep each chain: one sweep of hits, then `overrelaxation` without, and so on."""
    steps, order, groups = geometry
    staples = scratch(np.float32, GROUP_FLOATS)
    for chain in range(len(state)):
        lattice = fields[state[chain].slot], steps, cuts
        weight, tally, energy = weights[chain], tallies[chain], state[chain].energy
        rng = generator(round_key(key, SWEEP, first + chain, round_), cuts)
        # Plaquette angles shrink as √(1 − |e|) near a ground state, and the proposal with them.
        step = 0.9 * min(1.0, np.sqrt((1 - abs(weight.centre) / terms) / 0.3))
        g_before, tally.g = tally.g, 0.0
        for sweep in range(sweeps):
            hit = sweep % (overrelaxation + 1) == 0
            for group in range(len(groups)):
                mu, cells = groups[group, 0], order[groups[group, 1] : groups[group, 2]]
                _gather_staples(lattice, mu, cells, staples)
                if hit:
                    energy, rng = _hit(lattice, mu, cells, staples, weight, step, energy, rng, tally)
                else:
                    _overrelax(lattice, mu, cells, staples)
        tally.g = g_before + tally.g * len(order)  # a visit sees 1/len(order) of all links
        state[chain].energy = energy
