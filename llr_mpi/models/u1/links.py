"""Links, plaquettes and staples of one configuration, in all lanes at once.

field[x, mu, part, lane] holds Re and Im of the unit complex number U_mu(x).
"""

from typing import Any

from llr_mpi.models.cells import Lattice, step
from llr_mpi.models.tiling import MAX_LANES
from llr_mpi.vector.compile import inline
from llr_mpi.vector.functions import Complex, conj, get, plus, put, times, times_plus
from llr_mpi.vector.lanes import across, dimensions, fence

CORNER_FLOATS = 4 * 4 * 2 * MAX_LANES  # room for a complex vector for each (mu, nu)


@inline
def link(lattice: Lattice, x: int, mu: int) -> Complex:
    field, _, cuts = lattice
    return get(field, dimensions(cuts) * x + mu, cuts)


@inline
def set_link(lattice: Lattice, x: int, mu: int, value: Complex) -> None:
    field, _, cuts = lattice
    put(field, dimensions(cuts) * x + mu, value)


@inline
def _across(z: Complex, mu: int, sense: int, offset: int) -> Complex:
    wraps = offset < 0 if sense > 0 else offset > 0
    return across(z[0], mu, sense, wraps), across(z[1], mu, sense, wraps)


@inline
def corner(lattice: Lattice, x: int, mu: int, nu: int) -> Complex:
    """U_nu(x + mu) U_mu(x + nu)*: the half of a plaquette that does not touch x."""
    ahead, beside = step(lattice, x, 0, mu), step(lattice, x, 0, nu)
    far = _across(link(lattice, x + ahead, nu), mu, 1, ahead)
    top = _across(link(lattice, x + beside, mu), nu, 1, beside)
    return times(far, conj(top))


@inline
def lower_staple(lattice: Lattice, x: int, mu: int, nu: int) -> Complex:
    """U_nu(x − nu + mu)* U_mu(x − nu)* U_nu(x − nu)."""
    ahead, behind = step(lattice, x, 0, mu), step(lattice, x, 1, nu)
    y = x + behind
    far = _across(link(lattice, y + ahead, nu), mu, 1, ahead)
    staple = times(link(lattice, y, nu), conj(times(far, link(lattice, y, mu))))
    return _across(staple, nu, -1, behind)


@inline
def plaquette(lattice: Lattice, x: int, mu: int, nu: int) -> Complex:
    """U_mu(x) U_nu(x + mu) U_mu(x + nu)* U_nu(x)*."""
    return times(
        corner(lattice, x, mu, nu), times(link(lattice, x, mu), conj(link(lattice, x, nu)))
    )


@inline
def _staple_pair(lattice: Lattice, x: int, mu: int, turn: int, corners: Any) -> Complex:
    cuts = lattice[2]
    nu = (mu + turn) % dimensions(cuts)
    if mu < nu:
        shared = corner(lattice, x, mu, nu)
        put(corners, 4 * mu + nu, shared)
    else:
        shared = conj(get(corners, 4 * nu + mu, cuts))
    return times_plus(shared, conj(link(lattice, x, nu)), lower_staple(lattice, x, mu, nu))


@inline
def staple(lattice: Lattice, x: int, mu: int, corners: Any) -> Complex:
    """The sum S for which Re(U_mu(x) S) is the sum of the plaquettes that hold the link.

    Call it for mu = 0, 1, … in turn: the links of a site share their `corners`.
    """
    s = _staple_pair(lattice, x, mu, 1, corners)
    if dimensions(lattice[2]) > 2:
        _finish(s, corners)
        s = plus(s, _staple_pair(lattice, x, mu, 2, corners))
    if dimensions(lattice[2]) > 3:
        _finish(s, corners)
        s = plus(s, _staple_pair(lattice, x, mu, 3, corners))
    return s


@inline
def _finish(partial_sum: Complex, corners: Any) -> None:
    """Otherwise LLVM loads all 18 links before it multiplies any, and runs out of registers."""
    put(corners, 0, partial_sum)
    fence(corners)
