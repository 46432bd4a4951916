"""Elementary and complex functions of vectors. A complex vector is a pair (Re, Im)."""

import math
from typing import Any

from llr_mpi.vector.compile import inline
from llr_mpi.vector.lanes import (
    fma,
    load,
    negative,
    one_lane,
    reinterpret,
    store,
    to_floats,
    total,
    where,
)

Floats = Any  # a vector of float32; it exists in compiled code only
Complex = tuple[Floats, Floats]

ONE_BITS, ROOT_HALF_BITS, MANTISSA = 0x3F800000, 0x3F3504F3, 0x007FFFFF


@inline
def log(x: Floats) -> Floats:
    """ln x = k ln 2 + 2 artanh s, with x = 2^k m, m in [1/√2, √2) and s = (m − 1)/(m + 1)."""
    shifted = reinterpret(x) + (ONE_BITS - ROOT_HALF_BITS)
    m = reinterpret((shifted & MANTISSA) + ROOT_HALF_BITS)
    s = (m - 1.0) / (m + 1.0)
    q = s * s
    series = fma(q, fma(q, fma(q, 2 / 7, 2 / 5), 2 / 3), 2.0)
    return fma(to_floats(shifted >> 23) - 127.0, math.log(2.0), s * series)


@inline
def scalar_log(x: float) -> float:
    """ln x in single precision. A call of the C library would spill every vector register."""
    return total(log(one_lane(x)))


@inline
def conj(z: Complex) -> Complex:
    return z[0], negative(z[1])


@inline
def plus(a: Complex, b: Complex) -> Complex:
    return a[0] + b[0], a[1] + b[1]


@inline
def times(a: Complex, b: Complex) -> Complex:
    return fma(a[0], b[0], negative(a[1] * b[1])), fma(a[0], b[1], a[1] * b[0])


@inline
def times_plus(a: Complex, b: Complex, c: Complex) -> Complex:
    """a·b + c."""
    return fma(a[0], b[0], fma(negative(a[1]), b[1], c[0])), fma(a[0], b[1], fma(a[1], b[0], c[1]))


@inline
def put(array: Any, i: int, z: Complex) -> None:
    """Store z in rows 2i and 2i + 1."""
    store(array, 2 * i, z[0])
    store(array, 2 * i + 1, z[1])


@inline
def get(array: Any, i: int, cuts: Any) -> Complex:
    return load(array, 2 * i, cuts), load(array, 2 * i + 1, cuts)


@inline
def norm(z: Complex) -> Floats:
    """|z|²."""
    return fma(z[0], z[0], z[1] * z[1])


@inline
def angle(z: Complex) -> Floats:
    """arg z in (−π, π] for |z| = 1, to 1e-4.

    In the right half plane, t = tan(θ/2) = Im z/(1 + Re z) lies in [−1, 1], where a Padé
    approximant gives arctan t. The left half plane is its mirror image.
    """
    left = z[0] < 0.0
    t = z[1] / (1.0 + where(left, negative(z[0]), z[0]))
    q = t * t
    above = fma(q, fma(q, 231.0, 1190.0), 1155.0)
    below = fma(q, fma(q, fma(q, 25.0, 525.0), 1575.0), 1155.0)
    theta = 2.0 * t * above / below
    return where(left, where(t < 0.0, -math.pi - theta, math.pi - theta), theta)
