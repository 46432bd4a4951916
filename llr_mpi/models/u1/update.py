"""The sweeps: over-relaxation, and Metropolis or the heat bath under any weight.

The four directions are written out, because a constant mu fixes the shuffles.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from llr_mpi.models.cells import Lattice
from llr_mpi.models.tiling import MAX_LANES
from llr_mpi.models.u1.heat_bath import draw_link
from llr_mpi.models.u1.links import CORNER_FLOATS, link, set_link, staple
from llr_mpi.models.weighting import Weight, end_sweep, keeps, sweep_weight, visit
from llr_mpi.vector.compile import inline
from llr_mpi.vector.functions import Complex, Floats, conj, get, log, norm, put, times
from llr_mpi.vector.lanes import (
    constant,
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
from llr_mpi.vector.random import BLOCK, SWEEP, Generator, branch, generator, next_words, round_key

TILE = 8  # cells whose proposals are drawn together, in a loop that waits for nothing
PROPOSAL_FLOATS = TILE * 4 * 4 * MAX_LANES

# E, Σx, Σx², hits accepted, Σ (Im US)², and the generator
Running = tuple[float, float, float, Floats, Floats, Generator]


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
def _overrelax(lattice: Lattice, x: int, mu: int, corners: Any) -> None:
    if mu < dimensions(lattice[2]):
        set_link(lattice, x, mu, _reflected(link(lattice, x, mu), staple(lattice, x, mu, corners)))


@inline
def _overrelaxation_sweep(lattice: Lattice) -> None:
    corners = scratch(np.float32, CORNER_FLOATS)
    for x in range(len(lattice[0])):
        _overrelax(lattice, x, 0, corners)
        _overrelax(lattice, x, 1, corners)
        _overrelax(lattice, x, 2, corners)
        _overrelax(lattice, x, 3, corners)


@inline
def _draw_proposals(proposals: Any, count: int, step: float, rng: Generator) -> Generator:
    """A turn by φ, with t = tan(φ/2) symmetric in ±step, and the ln u that decides on it.

    Rows 4i, 4i + 1 and 4i + 2 get t, sin φ and ln u. t and u use different bits of one word.
    """
    for i in range(count):
        bits, rng = next_words(rng)
        t = (to_floats(bits & 1023) - 511.5) * (step / 512)
        put(proposals, 2 * i, (t, (t + t) / fma(t, t, 1.0)))
        store(proposals, 4 * i + 2, log(to_floats((bits >> 9) | 1) * 2.0**-23))
    return rng


@inline
def _hit(lattice: Lattice, x: int, mu: int, room: Any, weight: Weight, running: Running) -> Running:
    """Draw a link from its heat bath; or reflect it, and try to turn it by φ: cos φ = 1 − t sin φ.

    The lanes share no plaquette, and each takes its own decision.
    """
    cuts, (corners, proposals, heat_bath) = lattice[2], room
    if mu >= dimensions(cuts):
        return running
    energy, sum_x, sum_xx, accepted, g, rng = running
    u, s = link(lattice, x, mu), staple(lattice, x, mu, corners)
    w, block = times(u, s), x * dimensions(cuts) + mu
    if constant(heat_bath):
        u, plaquettes, rng = draw_link(s, weight.beta, rng)
        moved = energy + total(plaquettes - w[0])
        if keeps(weight, energy, moved, block):
            energy, accepted = moved, accepted + 1.0
            set_link(lattice, x, mu, u)
    else:
        i = (x & (TILE - 1)) * dimensions(cuts) + mu
        t, sine = get(proposals, 2 * i, cuts)
        gain = sine * fma(negative(t), w[0], w[1])
        accept = load(proposals, 4 * i + 2, cuts) < gain * weight.beta
        moved = energy + total(where(accept, gain, 0.0))
        u = _reflected(u, s)
        set_link(lattice, x, mu, u)
        if keeps(weight, energy, moved, block):
            energy, sine = moved, where(accept, sine, 0.0)
            set_link(lattice, x, mu, times(u, (fma(negative(t), sine, 1.0), sine)))
            accepted = accepted + where(accept, zeros(cuts) + 1.0, 0.0)
    offset = energy - weight.centre
    return energy, sum_x + offset, sum_xx + offset * offset, accepted, fma(w[1], w[1], g), rng


@inline
def _energy_sweep(
    lattice: Lattice,
    heat_bath: Any,
    weight: Weight,
    step: float,
    energy: float,
    rng: Generator,
    tally: Any,
) -> tuple[float, Generator]:
    cells, cuts = len(lattice[0]), lattice[2]
    room = scratch(np.float32, CORNER_FLOATS), scratch(np.float32, PROPOSAL_FLOATS), heat_bath
    visits = cells * dimensions(cuts)
    for start in range(0, cells, TILE):
        stop = min(start + TILE, cells)
        if not constant(heat_bath):
            rng = _draw_proposals(room[1], (stop - start) * dimensions(cuts), step, rng)
        running = energy, 0.0, 0.0, zeros(cuts), zeros(cuts), rng
        for x in range(start, stop):
            running = _hit(lattice, x, 0, room, weight, running)
            running = _hit(lattice, x, 1, room, weight, running)
            running = _hit(lattice, x, 2, room, weight, running)
            running = _hit(lattice, x, 3, room, weight, running)
        energy, sum_x, sum_xx, accepted, g, rng = running
        visit(weight, energy)  # E takes many hits to cross a bin
        tally.x += sum_x
        tally.xx += sum_xx
        tally.acceptance += total(accepted) / lanes(cuts)
        tally.g += total(g) * visits  # one visit sees 1/visits of the links
    return energy, rng


def advance(
    fields: NDArray,
    state: NDArray,
    weights: NDArray,
    tallies: NDArray,
    bins: NDArray,
    controls: NDArray,
    steps: NDArray,
    cuts: Any,
    heat_bath: Any,
    kind: Any,
    terms: int,
    overrelaxation: int,
    key: np.uint64,
    first: int,
    round_: int,
    sweeps: int,
) -> None:
    """Sweep each chain: once so that E changes, `overrelaxation` times so that it does not, …"""
    for chain in range(len(state)):
        lattice = fields[state[chain].slot], steps, cuts
        w, energy, tally = weights[chain], state[chain].energy, tallies[chain]
        table = kind, bins[chain], controls[chain]
        rng = generator(round_key(key, SWEEP, first + chain, round_), cuts)
        blocks = round_key(key, BLOCK, first + chain, round_)
        for sweep in range(sweeps):
            if sweep % (overrelaxation + 1):
                _overrelaxation_sweep(lattice)
                continue
            weight = sweep_weight(w, table, terms, energy, branch(blocks, sweep))
            # Plaquette angles shrink as √(1 − |e|) near a ground state, and the proposal too.
            step = 0.9 * min(1.0, np.sqrt((1 - abs(weight.typical) / terms) / 0.3))
            energy, rng = _energy_sweep(lattice, heat_bath, weight, step, energy, rng, tally)
            end_sweep(w, table, tally, energy, len(lattice[0]) * dimensions(cuts))
        state[chain].energy = energy
