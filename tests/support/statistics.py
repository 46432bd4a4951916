"""What "agrees" means, and exact values to agree with."""

import numpy as np
from scipy import special, stats


def limit(repeats, comparisons=1):
    """3.5σ by Student's t, allowing for the number of comparisons."""
    return stats.t.isf(stats.norm.sf(3.5) / comparisons, repeats - 1)


def pull(estimate, reference, reference_error=0.0):
    return (estimate.value - reference) / np.hypot(estimate.error, reference_error)


def exact_2d(volume, beta):
    """⟨e⟩ and C of 2D U(1), from Z = Σ_n I_n(β)^V."""
    if beta < 0:  # for even V, Z is even in β
        energy, heat = exact_2d(volume, -beta)
        return -energy, heat
    n = np.arange(-20, 21)
    below2, below, bessel, above, above2 = (special.ive(n + k, beta) for k in range(-2, 3))
    first, second = (below + above) / (2 * bessel), (below2 + 2 * bessel + above2) / (4 * bessel)
    weight = special.softmax(volume * np.log(bessel))
    energy = weight @ first
    return energy, volume * (weight @ first**2 - energy**2) + weight @ (second - first**2)
