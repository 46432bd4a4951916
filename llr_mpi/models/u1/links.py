"""Links, plaquettes and staples of one configuration, in all lanes at once.

A `lattice` is (field, steps, cuts). field[x, mu, part, lane] holds Re and Im of the unit
complex number U_mu(x); `steps` and `cuts` come from the tiling.
"""

from typing import Any

import numpy as np

from llr_mpi.vector.compile import inline
from llr_mpi.vector.functions import Complex, conj, plus, times
from llr_mpi.vector.lanes import across, dimensions, load, store

Lattice = tuple[Any, Any, Any]


@inline
def link(lattice: Lattice, x: int, mu: int) -> Complex:
    field, _, cuts = lattice
    row = 2 * (dimensions(cuts) * x + mu)
    return load(field, row, cuts), load(field, row + 1, cuts)


@inline
def set_link(lattice: Lattice, x: int, mu: int, value: Complex) -> None:
    field, _, cuts = lattice
    row = 2 * (dimensions(cuts) * x + mu)
    store(field, row, value[0])
    store(field, row + 1, value[1])


@inline
def _step(lattice: Lattice, x: int, side: int, mu: int) -> int:
    _, steps, cuts = lattice
    return steps[np.uint64((2 * x + side) * dimensions(cuts) + mu)]


@inline
def _across(z: Complex, mu: int, sense: int, step: int) -> Complex:
    wraps = step < 0 if sense > 0 else step > 0
    return across(z[0], mu, sense, wraps), across(z[1], mu, sense, wraps)


@inline
def upper_staple(lattice: Lattice, x: int, mu: int, nu: int) -> Complex:
    """U_nu(x + mu) U_mu(x + nu)* U_nu(x)*: times U_mu(x), it is the plaquette."""
    ahead, beside = _step(lattice, x, 0, mu), _step(lattice, x, 0, nu)
    far = _across(link(lattice, x + ahead, nu), mu, 1, ahead)
    top = _across(link(lattice, x + beside, mu), nu, 1, beside)
    return times(times(far, conj(top)), conj(link(lattice, x, nu)))


@inline
def lower_staple(lattice: Lattice, x: int, mu: int, nu: int) -> Complex:
    """U_nu(x − nu + mu)* U_mu(x − nu)* U_nu(x − nu)."""
    ahead, behind = _step(lattice, x, 0, mu), _step(lattice, x, 1, nu)
    y = x + behind
    far = _across(link(lattice, y + ahead, nu), mu, 1, ahead)
    return _across(times(link(lattice, y, nu), conj(times(far, link(lattice, y, mu)))), nu, -1, behind)


@inline
def _staple_pair(lattice: Lattice, x: int, mu: int, turn: int) -> Complex:
    nu = (mu + turn) % dimensions(lattice[2])
    return plus(lower_staple(lattice, x, mu, nu), upper_staple(lattice, x, mu, nu))


@inline
def staple(lattice: Lattice, x: int, mu: int) -> Complex:
    """The sum S for which Re(U_mu(x) S) is the sum of the plaquettes that hold the link."""
    s = _staple_pair(lattice, x, mu, 1)
    if dimensions(lattice[2]) > 2:
        s = plus(s, _staple_pair(lattice, x, mu, 2))
    if dimensions(lattice[2]) > 3:
        s = plus(s, _staple_pair(lattice, x, mu, 3))
    return s
