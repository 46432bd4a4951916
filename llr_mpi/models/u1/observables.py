"""The monopole density and the Polyakov loop of one configuration."""

import math
from typing import Any

from numpy.typing import NDArray

from llr_mpi.models.cells import Lattice, step
from llr_mpi.models.u1.links import link
from llr_mpi.vector.compile import inline
from llr_mpi.vector.functions import Floats, times
from llr_mpi.vector.lanes import across, dimensions, lanes, load, total, where, zeros


@inline
def plane_index(mu: int, nu: int, cuts: Any) -> int:
    """01, 02, …, 12, … → 0, 1, …"""
    return mu * (2 * dimensions(cuts) - mu - 3) // 2 + nu - 1


@inline
def _rise(lattice: Lattice, angles: NDArray, x: int, along: int, mu: int, nu: int) -> Floats:
    """θ_{mu nu}(x + along) − θ_{mu nu}(x), from angles[plane, cell, lane]."""
    cuts, ahead = lattice[2], step(lattice, x, 0, along)
    row = plane_index(mu, nu, cuts) * angles.shape[1] + x
    return across(load(angles, row + ahead, cuts), along, 1, ahead < 0) - load(angles, row, cuts)


@inline
def monopole_density(lattice: Lattice, angles: NDArray) -> float:
    """The mean |charge| of an elementary cube (DeGrand and Toussaint).

    The charge is the sum of the six plaquette angles, each in (−π, π], over 2π: 0, ±1 or ±2.
    """
    cuts, charges, cubes = lattice[2], 0.0, 0
    one = zeros(cuts) + 1.0
    for rho in range(dimensions(cuts)):
        for nu in range(rho):
            for mu in range(nu):
                for x in range(angles.shape[1]):
                    q = _rise(lattice, angles, x, mu, nu, rho) - _rise(
                        lattice, angles, x, nu, mu, rho
                    )
                    q = q + _rise(lattice, angles, x, rho, mu, nu)
                    single = where(math.pi**2 < q * q, one, 0.0)
                    charges += total(single + where(9 * math.pi**2 < q * q, one, 0.0))
                cubes += angles.shape[1] * lanes(cuts)
    return charges / max(cubes, 1)


@inline
def polyakov_loop(lattice: Lattice, duration: int, slices: int) -> float:
    """The modulus of the spatial mean of Π_t U_0(t, x). A sub-lattice has `slices` time slices."""
    cuts, lines = lattice[2], len(lattice[0]) // slices
    real = imaginary = 0.0
    for start in range(lines):
        x, line = start, (zeros(cuts) + 1.0, zeros(cuts))
        for _ in range(duration):
            ahead, line = step(lattice, x, 0, 0), times(line, link(lattice, x, 0))
            line = across(line[0], 0, -1, ahead < 0), across(line[1], 0, -1, ahead < 0)
            x += ahead
        real += total(line[0])
        imaginary += total(line[1])
    return math.hypot(real, imaginary) / (lines * lanes(cuts))
