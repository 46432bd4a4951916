"""The master equation P′ = P W on lattices so small that every configuration can be listed.

The matrices are written from the formulas. The product gives only the cells and their order.
"""

import itertools
import math
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, eigs

NO_WALLS = (-math.inf, math.inf)


class Process:
    """A Markov process that should keep `equilibrium`. `step` takes each row P to P W."""

    def point(self, states):
        """A row for each of `states`, with all probability there."""
        return 1.0 * np.equal.outer(states, np.arange(len(self.equilibrium)))

    def matrix(self):
        return self.step(np.eye(len(self.equilibrium)))

    def gap(self):
        """1 − |λ₂|. Projecting out P_eq removes λ₁ = 1, and leaves the other eigenvalues."""
        n = len(self.equilibrium)
        start = np.random.default_rng(0).random(n)
        rest = LinearOperator((n, n), lambda p: self.step(p) - p.sum() * self.equilibrium)
        if np.abs(rest @ start).max() < 1e-12:  # one step forgets all, and Arnoldi cannot begin
            return 1.0
        return 1 - np.abs(eigs(rest, 2, v0=start, tol=1e-8)[0]).max()

    def distances(self, start, steps):
        """G = Σ (P − P_eq)²/P_eq at first and after each step, from the state `start`."""
        p, history = self.point(start), []
        for _ in range(steps + 1):
            history.append(np.sum((p - self.equilibrium) ** 2 / self.equilibrium))
            p = self.step(p)
        return np.array(history)


class Sweeps(Process):
    """One chain with the weight e^{−aE}. Its states are the configurations between the walls.

    `spins[state, site]` is 0 to q − 1, and `codes[state]` reads that as a number in base q.
    """

    def __init__(self, model, moves, a, walls=NO_WALLS):
        self.model, self.moves, self.a, self.walls = model, moves, a, walls
        self.q, sites = model.theory.states, model.theory.variables
        self.places = self.q ** np.arange(sites)
        spins = np.arange(self.q**sites)[:, None] // self.places % self.q
        lattices = spins.reshape(-1, *model.theory.extents)
        equal = sum(lattices == np.roll(lattices, 1, mu) for mu in range(1, lattices.ndim))
        broken = model.theory.terms - equal.reshape(-1, sites).sum(axis=1)
        self.energy_of_code = energy = model.theory.terms - model.theory.bond * broken

        self.codes = np.flatnonzero((walls[0] <= energy) & (energy <= walls[1]))
        self.spins, self.energy = spins[self.codes], energy[self.codes]
        self.equilibrium = np.exp(-a * self.energy) / np.exp(-a * self.energy).sum()

    @classmethod
    def of(cls, theory, moves, a, walls=NO_WALLS, eagerness=None):
        """With the shipped eagerness, unless one is given. It holds for the kernel too."""
        model = theory.model(moves)
        if eagerness is not None:
            model.eagerness = eagerness
        return cls(model, moves, a, walls)

    def _lane(self, site):
        """[state, k]: the change of code if the spin goes from s to s + k, and its probability."""
        spin = self.spins[:, [site]]
        change = ((spin + np.arange(self.q)) % self.q - spin) * self.places[site]
        rise = self.energy_of_code[self.codes[:, None] + change] - self.energy[:, None]
        ratio = np.exp(-self.a * rise)
        if self.moves.update == "heat-bath":
            return change, ratio / ratio.sum(axis=1, keepdims=True)
        chance = self.model.eagerness * np.minimum(1, ratio) / (self.q - 1)
        chance[:, 0] = 1 - chance[:, 1:].sum(axis=1)
        return change, chance

    def _block(self, sites):
        """The lanes draw independently. A move that would cross a wall becomes a stay."""
        lanes, n = [self._lane(site) for site in sites], len(self.codes)
        block = sparse.csr_array((n, n))
        for shifts in itertools.product(range(self.q), repeat=len(sites)):
            drawn = [(lane[0][:, k], lane[1][:, k]) for lane, k in zip(lanes, shifts, strict=True)]
            end = self.codes + sum(change for change, _ in drawn)
            end = np.searchsorted(self.codes, np.where(np.isin(end, self.codes), end, self.codes))
            block += sparse.csr_array((math.prod(p for _, p in drawn), (range(n), end)), (n, n))
        return block

    @cached_property
    def blocks(self):
        """W_x, the block move of each cell x."""
        return [self._block(sites) for sites in self.model.tiling.sites()]

    @cached_property
    def _factors(self):
        """W = Π W_x in fixed order, and (Σ W_x/n)ⁿ for n cells in random order."""
        n = len(self.blocks)
        if self.moves.order == "random":
            return [sum(self.blocks) / n] * n
        return [self.blocks[x] for x in self.model.order]

    def step(self, p):
        for factor in self._factors:
            p = p @ factor
        return p


class Pair(Process):
    """Two neighbouring intervals; a step is a sweep of each, and then a swap.

    State i · n + j has the lower chain in its state i, and the upper in state j of its n.
    """

    def __init__(self, lower, upper):
        self.chains, self.shape = (lower, upper), (len(lower.codes), len(upper.codes))
        self.equilibrium = np.outer(lower.equilibrium, upper.equilibrium).ravel()
        here = np.arange(len(self.equilibrium))
        i, j = np.unravel_index(here, self.shape)
        overlap = np.isin(lower.codes[i], upper.codes) & np.isin(upper.codes[j], lower.codes)
        there = np.where(overlap, self.state(upper.codes[j], lower.codes[i]), here)
        chance = np.minimum(1, np.exp((lower.a - upper.a) * (lower.energy[i] - upper.energy[j])))
        swapped = sparse.csr_array((chance, (here, there)), (len(here), len(here)))
        self.swap = swapped + sparse.diags_array(1 - chance)

    def state(self, *codes):
        """The state in which the two chains hold the configurations with these codes."""
        own = [np.searchsorted(c.codes, code) for c, code in zip(self.chains, codes, strict=True)]
        return own[0] * self.shape[1] + own[1]

    def step(self, p):
        lower, upper = self.chains
        return lower.step(upper.step(p.reshape(self.shape)).T).T.ravel() @ self.swap
