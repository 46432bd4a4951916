"""Exact results on finite periodic lattices. Functions of β return ⟨e⟩ and C."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy import special


def _moments(log_z: Callable[[float], float], beta: float, terms: int) -> tuple[float, float]:
    """(ln Z)′/N and (ln Z)″/N by differences, in steps far below the scale 1/σ_E."""
    step = 0.01 / math.sqrt(terms)
    values = [log_z(beta + k * step) for k in range(-2, 3)]
    first = np.dot([1, -8, 0, 8, -1], values) / (12 * step)
    second = np.dot([-1, 16, -30, 16, -1], values) / (12 * step**2)
    return float(first / terms), float(second / terms)


def u1_plane(volume: int, beta: float) -> tuple[float, float]:
    """2D U(1): Z = Σ_n I_n(β)^V."""

    def log_z(b: float) -> float:
        bessel = special.ive(np.arange(-40, 41), b)
        return volume * (abs(b) + math.log(bessel[40])) + math.log(
            np.sum((bessel / bessel[40]) ** volume)
        )

    return _moments(log_z, beta, volume)


def u1_strong_coupling(beta: float) -> tuple[float, float]:
    """4D U(1) to order u¹⁰, with u = I₁/I₀: ln Z/N = ln I₀ + (4/3) u⁶ + 12 u¹⁰.

    The terms count cubes and double cubes. At β = 0.3, ⟨e⟩ is good to 1e-6 from 4⁴ up.
    """

    def log_z(b: float) -> float:
        u = special.i1(b) / special.i0(b)
        return math.log(special.i0(b)) + 4 / 3 * u**6 + 12 * u**10

    return _moments(log_z, beta, 1)


def ising_plane(rows: int, columns: int, beta: float) -> tuple[float, float]:
    """2D Ising at β > 0, from Kaufman's four products."""

    def log_z(b: float) -> float:
        angle = np.pi * np.arange(2 * columns) / columns
        gamma = np.arccosh(np.maximum(1, math.cosh(2 * b) / math.tanh(2 * b) - np.cos(angle)))
        gamma[0] = 2 * b + math.log(math.tanh(b))  # it changes sign at β_c
        half = rows * gamma.reshape(-1, 2) / 2  # even and odd modes
        cosh_products, tanh_products = np.logaddexp(half, -half).sum(0), np.tanh(half).prod(0)
        prefactor = rows * columns / 2 * math.log(2 * math.sinh(2 * b)) - math.log(2)
        return prefactor + special.logsumexp(cosh_products, b=1 + tanh_products)

    return _moments(log_z, beta, 2 * rows * columns)


def potts_strip(states: int, width: int, length: int, beta: float) -> tuple[float, float]:
    """2D Potts, from the transfer matrix between rings of `width` spins."""
    rings = np.indices([states] * width).reshape(width, -1).T
    within = (rings == np.roll(rings, 1, axis=1)).sum(axis=1)
    pairs = (rings[:, None] == rings).sum(axis=-1) + (within[:, None] + within) / 2

    def log_z(b: float) -> float:
        values = np.linalg.eigvalsh(np.exp(b * pairs))
        return length * math.log(values[-1]) + math.log(np.sum((values / values[-1]) ** length))

    return _moments(log_z, beta, 2 * width * length)


def equal_pairs(states: int, extents: tuple[int, ...]) -> tuple[NDArray, NDArray]:
    """Every value of Σ δ(s, s′), and ln of how many configurations have it, by listing them all."""
    sites = math.prod(extents)
    spins = np.indices([states] * sites, np.int8).reshape(*extents, -1)
    pairs = sum(
        (spins == np.roll(spins, 1, mu)).reshape(sites, -1).sum(0) for mu in range(len(extents))
    )
    levels, counts = np.unique(pairs, return_counts=True)
    return levels, np.log(counts)
