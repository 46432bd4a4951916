"""U(1) in float64 angles, written from the formulas. theta is [x0, x1, …, mu]."""

import itertools

import numpy as np

MASK = 2**64 - 1


def plaquettes(theta, mu, nu):
    along, across = theta[..., mu], theta[..., nu]
    return along + np.roll(across, -1, mu) - np.roll(along, -1, nu) - across


def planes(theta):
    return list(itertools.combinations(range(theta.shape[-1]), 2))


def energy(theta):
    return sum(np.cos(plaquettes(theta, *plane)).sum() for plane in planes(theta))


def flux(theta):
    angles = [np.angle(np.exp(1j * plaquettes(theta, *plane))) for plane in planes(theta)]
    return [a.sum(axis=p).mean() / (2 * np.pi) for a, p in zip(angles, planes(theta), strict=True)]


def gauge_transformed(theta, alpha):
    gradient = [alpha - np.roll(alpha, -1, mu) for mu in range(alpha.ndim)]
    return theta + np.stack(gradient, axis=-1)


def link_times_staples(theta, mu):
    """U S for every link in direction mu: the sum of its plaquettes, oriented along it."""
    total = 0
    for nu in set(range(theta.shape[-1])) - {mu}:
        p = np.exp(1j * plaquettes(theta, mu, nu))
        total = total + p + np.roll(p, 1, nu).conj()
    return total.ravel()


def branch(key, index):
    z = (key + (index + 1) * 0x9E3779B97F4A7C15) & MASK
    z = ((z ^ z >> 30) * 0xBF58476D1CE4E5B9) & MASK
    z = ((z ^ z >> 27) * 0x94D049BB133111EB) & MASK
    return z ^ z >> 31


def words(key, lanes, width):
    """xoshiro128++, seeded by SplitMix64."""
    seeds = np.array([branch(key, i) % 2**32 for i in range(4 * width)], np.uint32)
    s = seeds.reshape(4, width)[:, :lanes]
    while True:
        yield ((s[0] + s[3]) << 7 | (s[0] + s[3]) >> 25) + s[0]
        t = s[1] << 9
        s[2] ^= s[0]
        s[3] ^= s[1]
        s[1] ^= s[2]
        s[0] ^= s[3]
        s[2] ^= t
        s[3] = s[3] << 11 | s[3] >> 21


def sweep(theta, blocks, hit=None):
    """Over-relax in place, block by block. With hit = (a, lower, upper, step, words), also try
    a Metropolis move on each block. Return E after each block."""
    links, energies = theta.reshape(-1, theta.shape[-1]), []
    for sites, mu in itertools.product(blocks, range(theta.shape[-1])):
        links[sites, mu] -= 2 * np.angle(link_times_staples(theta, mu)[sites])
        if hit:
            a, lower, upper, step, stream = hit
            bits, w = next(stream), link_times_staples(theta, mu)[sites]
            turn = 2 * np.arctan(((bits & 1023) - 511.5) * step / 512)
            gain = (w * np.exp(1j * turn) - w).real
            accepted = turn * ((bits >> 9 | 1) / 2**23 < np.exp(-a * gain))
            links[sites, mu] += accepted
            if not lower <= energy(theta) <= upper:
                links[sites, mu] -= accepted
        energies.append(energy(theta))
    return np.array(energies)


def monopole_density(theta):
    def rise(along, mu, nu):
        reduced = np.angle(np.exp(1j * plaquettes(theta, mu, nu)))
        return np.roll(reduced, -1, along) - reduced

    cubes = itertools.combinations(range(theta.shape[-1]), 3)
    return np.abs([rise(i, j, k) - rise(j, i, k) + rise(k, i, j) for i, j, k in cubes]).mean() / (
        2 * np.pi
    )


def polyakov_loop(theta):
    return abs(np.exp(1j * theta[..., 0].sum(axis=0)).mean())
