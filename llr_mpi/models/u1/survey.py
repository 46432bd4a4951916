"""The survey after each iteration: energy, observables, and the move that changes the flux."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from llr_mpi.models.cells import Lattice
from llr_mpi.models.u1.links import plaquette
from llr_mpi.models.u1.observables import monopole_density, polyakov_loop
from llr_mpi.models.weighting import log_ratio
from llr_mpi.vector.compile import inline
from llr_mpi.vector.functions import angle
from llr_mpi.vector.lanes import dimensions, store, total
from llr_mpi.vector.random import GLOBAL_MOVE, branch, round_key, uniform


@inline
def _plane_sums(lattice: Lattice, mu: int, nu: int, each: NDArray) -> tuple[float, float, float]:
    """Σ cos θ, Σ sin θ and Σ θ over the plaquettes of one orientation. `each` gets every θ."""
    cosines = sines = angles = 0.0
    for x in range(len(lattice[0])):
        p = plaquette(lattice, x, mu, nu)
        cosines += total(p[0])
        sines += total(p[1])
        theta = angle(p)
        store(each, x, theta)
        angles += total(theta)
    return cosines, sines, angles


@inline
def _turn(field: NDArray, x: int, mu: int, lane: int, theta: float) -> None:
    u = complex(field[x, mu, 0, lane], field[x, mu, 1, lane])
    u *= complex(math.cos(theta), math.sin(theta))
    field[x, mu, 0, lane], field[x, mu, 1, lane] = u.real, u.imag


@inline
def _wind(field: NDArray, sites: NDArray, extents: NDArray, mu: int, nu: int, delta: float) -> None:
    """Add δ = ±2π/(L_mu L_nu) to the angle of every mu-nu plaquette, and to no other."""
    stride_mu, stride_nu = extents[mu + 1 :].prod(), extents[nu + 1 :].prod()
    for x in range(sites.shape[0]):
        for lane in range(sites.shape[1]):
            x_mu = sites[x, lane] // stride_mu % extents[mu]
            x_nu = sites[x, lane] // stride_nu % extents[nu]
            _turn(field, x, nu, lane, delta * x_mu)
            if x_mu == extents[mu] - 1:
                _turn(field, x, mu, lane, -delta * extents[mu] * x_nu)


def survey(
    fields: NDArray,
    state: NDArray,
    weights: NDArray,
    tables: tuple[NDArray, NDArray],
    measured: tuple[NDArray, NDArray, NDArray],
    room: NDArray,
    steps: NDArray,
    cuts: Any,
    sites: NDArray,
    extents: NDArray,
    slices: int,
    key: np.uint64,
    first: int,
    round_: int,
) -> None:
    """Recompute E, measure, and try to change each orientation's flux by one quantum.

    Local updates hardly ever change the flux of a smooth field, so without this Metropolis
    move a two-dimensional chain at weak coupling would stay in one topological sector.
    """
    flux, monopoles, polyakov = measured
    for chain in range(len(state)):
        field, w = fields[state[chain].slot], weights[chain]
        lattice = field, steps, cuts
        polyakov[chain] = polyakov_loop(lattice, extents[0], slices)
        chain_key = round_key(key, GLOBAL_MOVE, first + chain, round_)
        energy, recomputed, plane = state[chain].energy, 0.0, 0
        for mu in range(dimensions(cuts)):
            for nu in range(mu + 1, dimensions(cuts)):
                cosines, sines, angles = _plane_sums(lattice, mu, nu, room[plane])
                area = extents[mu] * extents[nu]
                flux[chain, plane] = angles * area / (2 * math.pi * sites.size)

                sense = 1 if uniform(branch(chain_key, 2 * plane)) < 0.5 else -1
                delta = sense * 2 * math.pi / area
                gain = (math.cos(delta) - 1) * cosines - math.sin(delta) * sines
                threshold = math.log(uniform(branch(chain_key, 2 * plane + 1)))
                if threshold < log_ratio(w, tables, chain, energy, energy + gain):
                    _wind(field, sites, extents, mu, nu, delta)
                    energy += gain
                    cosines += gain
                recomputed += cosines
                plane += 1
        monopoles[chain] = monopole_density(lattice, room)
        state[chain].energy = recomputed
