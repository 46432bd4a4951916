"""Facts about the Potts and Ising models on a given lattice, for which no kernel is needed."""

import math

import numpy as np
from numpy.typing import NDArray

from llr_mpi.models.base import FirstOrder, Levels, Model, Moves
from llr_mpi.models.tiling import Tiling

MAX_STATES = 100
LARGEST_EXPONENT = 10.0  # of a bond's weight; that of eight bonds still fits a float32
TWO_STATES = {3: 0.4433, 4: 0.2994}  # Ising's β_c in 3D and 4D, as a Potts coupling


def colouring(extents: tuple[int, ...], colours: int) -> NDArray:
    """A chequerboard. If an extent is odd, it takes three colours for all neighbours to differ."""
    total = np.zeros(extents, int)
    for x, n in zip(np.indices(extents, sparse=True), extents, strict=True):
        total += np.where((x == n - 1) & (n % 2 == 1), 2, x % 2)
    return total % (colours if any(n % 2 for n in extents) else 2)


class PottsTheory:
    """Implements `Theory`, for E = Σ δ(s, s′). Private formulas are in this normalisation."""

    bond = 1  # what a pair of equal neighbours adds to E, over an unequal pair
    edge_exponent, sectors, moves = 0.0, (), Moves(update="heat-bath")

    def __init__(self, extents: tuple[int, ...], states: int) -> None:
        self.extents, self.states, self.dimensions = extents, states, len(extents)
        self.values = np.arange(states, dtype=np.int8)
        self.variables = sites = math.prod(extents)
        self.terms = self.dimensions * sites
        self.cross_section = sites // max(extents)
        self.susceptibilities = {"magnetic_susceptibility": ("magnetisation", sites)}
        tiling = Tiling(extents)
        self.field_bytes = 4 * tiling.cells * tiling.width

        # With two states, a closed line breaks an even number of bonds.
        frustrated = sum(sites // n for n in extents if n % 2 and states == 2)
        self.spectrum = self._energy(frustrated / self.terms), 1.0
        self.disordered_energy = self._energy(1 / states)
        spacing, jump = self.bond * (2 if states == 2 else 1), self.bond * 2 * self.dimensions
        reach = 4 * self.bond / math.sqrt(self.terms) * np.array([-1, 1])  # 8σ or more, at β = 0
        low, high = self.terms * np.clip(self.disordered_energy + reach, *self.spectrum)
        self.levels = Levels(spacing, jump, sites * math.log(states), math.log(states), (low, high))
        self.narrowest = float(spacing)
        self.largest_coupling = LARGEST_EXPONENT / self.bond

        self._critical = self._critical_coupling()
        self.first_order = first = self._first_order()
        near = self._critical / self.bond * (1 + np.array([-0.5, 0.5]) / min(extents))
        self.critical_couplings = (first.low, first.high) if first else tuple(near.tolist())

    def _energy(self, equal: float) -> float:
        """e, from the share of bonds whose spins are equal."""
        return 1 - self.bond * (1 - equal)

    def _critical_coupling(self) -> float:
        """Exact in 2D. Otherwise Bethe's approximation, which is up to 4% low."""
        q, d = self.states, self.dimensions
        if d == 2:
            return math.log(1 + math.sqrt(q))
        return TWO_STATES[d] if q == 2 else math.log((q - 2) / ((q - 1) ** (1 - 1 / d) - 1))

    def _first_order(self) -> FirstOrder | None:
        """The latent heat is Baxter's in 2D, and a guess otherwise."""
        q, critical, terms = self.states, self._critical, self.terms
        if self.dimensions > 2 and q > 2:
            return FirstOrder.near(critical, 1.04 * critical, min(0.05 * (q - 2), 0.4), terms, q)
        if q <= 4:
            return None
        theta = math.acosh(math.sqrt(q) / 2)
        product = np.prod(np.tanh(theta * np.arange(1, 100)) ** 2)
        latent_heat = (1 + q**-0.5) * math.tanh(theta / 2) * product
        return FirstOrder.near(critical, critical, latent_heat, terms, q)

    def rough_coupling(self, e: NDArray) -> NDArray:
        """Independent bonds, then the critical coupling, then independent flipped spins."""
        q, half_a_bond = self.states, 0.5 / self.terms
        equal = np.clip(1 - (1 - np.asarray(e)) / self.bond, half_a_bond, 1 - half_a_bond)
        sign = np.where((q == 2) & (equal < 0.5), -1, 1)  # antiferromagnets mirror ferromagnets
        equal = np.where(sign < 0, 1 - equal, equal)
        hot = np.log((q - 1) * equal / (1 - equal))
        cold = np.log(2 * (q - 1) / (1 - equal)) / (2 * self.dimensions)
        return sign * np.minimum(hot, np.maximum(self._critical, cold)) / self.bond

    def bin_width(self, low: float, high: float) -> float:
        return self.levels.spacing

    def check_moves(self, moves: Moves) -> None:
        if moves.overrelaxation:
            raise ValueError("overrelaxation: spins have none")

    def ordered(self, e: float) -> NDArray:
        """Below the disordered energy, neighbours differ wherever they can."""
        colours = colouring(self.extents, min(3, self.states))
        return self.values[colours * (e < self.disordered_energy)]

    def disordered(self, rng: np.random.Generator) -> NDArray:
        return rng.choice(self.values, self.extents)

    def observables(self, records: dict[str, NDArray]) -> dict[str, NDArray]:
        return {"magnetisation": records["magnetisation"]}

    def thermalisation(self, low: float, high: float) -> int:
        """Near the transition, domains have to grow to the size of the lattice."""
        couplings = np.abs(self.bond * self.rough_coupling(np.linspace(low, high, 200)))
        near = bool(np.any(np.abs(couplings / self._critical - 1) < 0.05))
        slowness = 20 if self.first_order else 4
        return max(400, 10 * max(self.extents), near * slowness * max(self.extents) ** 2)

    def frozen(self, e: NDArray, means: dict[str, NDArray]) -> NDArray[np.bool_]:
        return np.zeros_like(means["a"], bool)

    def domain_walls(self, betas: NDArray) -> tuple[NDArray, NDArray]:
        """Two walls of area A, two sites apart or more, weigh (q − 1) L (L − 3)/2 · exp(−2σA).

        σ = K − K_c²/K is within a tenth of Onsager's tension. A wall moves when a step forms on
        it, which breaks 2(d − 1) bonds, and two take about L²/20 such moves to meet.
        """
        coupling = self.bond * (np.abs(betas) if self.states == 2 else betas)
        ordered, coupling = coupling > self._critical, np.maximum(coupling, self._critical)
        tension, area = coupling - self._critical**2 / coupling, self.cross_section
        pair = ordered * (self.states - 1) / 2 * np.exp(-2 * tension * area)
        length = max(self.extents)
        variance = np.clip(pair * length * (length - 3), 0, 1) * (2 * self.bond * area) ** 2
        return variance, 20 * pair * np.exp(-2 * (self.dimensions - 1) * coupling)

    def model(self, moves: Moves) -> Model:
        from llr_mpi.models.potts.model import PottsModel

        return PottsModel(self, moves)


class IsingTheory(PottsTheory):
    """E = Σ s s′ with s = ±1, which is 2 Σ δ(s, s′) − N."""

    bond = 2

    def __init__(self, extents: tuple[int, ...]) -> None:
        super().__init__(extents, 2)
        self.values = np.array([1, -1], np.int8)
