"""The heat bath: a link drawn afresh, with weight exp(β Re US)."""

import math

from llr_mpi.vector.compile import inline
from llr_mpi.vector.functions import Complex, Floats, conj, log, norm, times
from llr_mpi.vector.lanes import any_lane, fma, negative, sqrt, to_floats, where
from llr_mpi.vector.random import Generator, next_uniform, next_words


@inline
def _sine(phi: Floats) -> Floats:
    """sin φ for |φ| ≤ π/2, to 6e-8, from its series."""
    q = phi * phi
    high = fma(q, fma(q, -1 / 39916800, 1 / 362880), -1 / 5040)
    return fma(phi * q, fma(q, fma(q, high, 1 / 120), -1 / 6), phi)


@inline
def _attempt(
    twice_kappa: Floats, least: Floats, rng: Generator
) -> tuple[Floats, Floats, Generator]:
    """φ, and a number that is negative where it is accepted."""
    bits, rng = next_words(rng)
    u, rng = next_uniform(rng)
    phi = to_floats(bits | 1) * (math.pi / 2**32)
    sine = _sine(phi)
    widest = least + twice_kappa
    c = least * widest / fma(negative(twice_kappa * sine), sine, widest)
    return phi, log(u / c) + (c - 1.0), rng


@inline
def draw_link(s: Complex, beta: float, rng: Generator) -> tuple[Complex, Floats, Generator]:
    """U and Re US, by Best and Fisher's rejection method for exp(κ cos θ), with κ = |βS|.

    With φ uniform and tan(θ/2) = √(c₀/(c₀ + 2κ)) tan φ, θ has a density like 1/c, where
    c = c₀ + κ(1 − cos θ). So it is accepted with probability c exp(1 − c). Any c₀ > 0 is exact,
    and this one is close to the best.
    """
    size = sqrt(norm(s))
    twice_kappa = size * (2 * abs(beta))
    least = 0.5 + 0.5 / (twice_kappa + 1.0)

    phi, margin, rng = _attempt(twice_kappa, least, rng)
    while True:
        for _ in range(3):  # these overlap in time, and leave few lanes for another turn
            other, other_margin, rng = _attempt(twice_kappa, least, rng)
            phi = where(margin < 0.0, phi, other)
            margin = where(margin < 0.0, margin, other_margin)
        if not any_lane(0.0 < margin + 1e-30):  # noqa: SIM300 (vectors have only <)
            break

    cosine = _sine(math.pi / 2 - where(phi < 0.0, negative(phi), phi))
    half = cosine, _sine(phi) * sqrt(least / (least + twice_kappa))
    turn, scale = times(half, half), math.copysign(1.0, beta) / norm(half)
    regular = 1e-6 < size  # noqa: SIM300
    aligned = conj((where(regular, s[0] / size, 1.0), where(regular, s[1] / size, 0.0)))
    turn = turn[0] * scale, turn[1] * scale
    return times(turn, aligned), turn[0] * size, rng
