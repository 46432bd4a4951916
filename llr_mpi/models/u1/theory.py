"""Facts about compact U(1) on a given lattice, for which no kernel is needed."""

import itertools
import math

import numpy as np
from numpy.typing import NDArray

from llr_mpi.models.base import FirstOrder, Model, Moves
from llr_mpi.models.tiling import Tiling

# e → β, for each dimension. 2D inverts I₁(β)/I₀(β); 3D and 4D are from short runs at 24³ and
# 12⁴, with the 4D transition drawn flat. No result is read from this table.
# fmt: off
ROUGH_COUPLINGS = {
    2: {0.1: 0.201, 0.2: 0.408, 0.3: 0.629, 0.4: 0.874, 0.5: 1.159, 0.6: 1.516, 0.7: 2.014,
        0.8: 2.871, 0.9: 5.305, 0.95: 10.27},
    3: {0.1: 0.201, 0.2: 0.407, 0.3: 0.620, 0.4: 0.837, 0.5: 1.055, 0.6: 1.278, 0.7: 1.535,
        0.8: 1.961, 0.9: 3.527, 0.95: 6.848},
    4: {0.1: 0.201, 0.2: 0.406, 0.3: 0.610, 0.4: 0.797, 0.45: 0.874, 0.5: 0.936, 0.53: 0.9645,
        0.56: 0.9866, 0.58: 0.9979, 0.6: 1.0054, 0.61: 1.0086, 0.625: 1.0111, 0.654: 1.0111,
        0.66: 1.0135, 0.665: 1.0177, 0.67: 1.0223, 0.68: 1.0342, 0.7: 1.0652, 0.75: 1.194,
        0.8: 1.421, 0.9: 2.643},
}
# fmt: on
NEAR_TRANSITION = (0.55, 0.67)  # in 4D; wide, as small lattices shift it down
TRANSITION, LATENT_HEAT = 1.0111, 0.0267
FINITE_SIZE_SHIFT = 40  # over V; twice that of the peak of C on a hypercube
ORDERED_ABOVE = 0.66
LEAST_QUANTUM = 0.4  # among monopoles, a quantum of flux reads 0.6 to 0.85


class U1Theory:
    """Implements `Theory`."""

    sectors = tuple(f"flux_sector_{k}" for k in range(4))
    levels, disordered_energy, largest_coupling = None, 0.0, 1000.0
    moves = Moves(overrelaxation=1)

    def __init__(self, extents: tuple[int, ...]) -> None:
        self.extents, self.dimensions = extents, len(extents)
        self.sites = math.prod(extents)
        self.terms = math.comb(self.dimensions, 2) * self.sites
        self.variables = self.dimensions * self.sites

        self.cross_section = self.sites // max(extents)
        space = self.sites // extents[0]
        self.susceptibilities = {"polyakov_susceptibility": ("polyakov_loop", space)}

        tiling = Tiling(extents)
        self.field_bytes = 8 * self.dimensions * tiling.cells * tiling.width
        self.narrowest = 0.05 * math.sqrt(tiling.lanes)  # a block move changes E by about √lanes/3

        # The angles of a plane add up to a multiple of 2π, so an odd number cannot all be π.
        areas = [m * n for m, n in itertools.combinations(extents, 2)]
        least = -np.mean([math.cos(math.pi / area) if area % 2 else 1.0 for area in areas])
        self.spectrum = float(least), 1.0
        # Near a ground state, E is quadratic in the (d − 1)(V − 1) modes that cost energy.
        self.edge_exponent = (self.dimensions - 1) * (self.sites - 1) / 2 - 1
        transition = FirstOrder.near(TRANSITION, TRANSITION, LATENT_HEAT, self.terms)
        self.first_order = transition if self.dimensions == 4 else None
        peak = TRANSITION - min(FINITE_SIZE_SHIFT / self.sites, 0.1), TRANSITION
        self.critical_couplings = peak if self.dimensions == 4 else None

    def bin_width(self, low: float, high: float) -> float:
        """A quarter of the narrowest P_β, or less: towards |e| = 1, C falls as d (1 − |e|)²."""
        distance = np.clip(1 - max(abs(low), abs(high)), 0.02, 0.5)
        return min(0.35 * distance * math.sqrt(self.terms), (high - low) * self.terms / 64)

    def check_moves(self, moves: Moves) -> None:
        if moves.order != "fixed":
            raise ValueError("order: u1 is swept in a fixed order only")

    def rough_coupling(self, e: NDArray) -> NDArray:
        """β (1 − |e|) is what is interpolated: it tends to 1/d at weak coupling."""
        table = ROUGH_COUPLINGS[self.dimensions]
        reduced = [0.0, *(beta * (1 - at) for at, beta in table.items()), 1 / self.dimensions]
        distance = np.maximum(1 - np.abs(e), 1e-9)
        return np.sign(e) * np.interp(np.abs(e), [0.0, *table, 1.0], reduced) / distance

    def ordered(self, e: float) -> NDArray:
        """For e < 0, each plane has as many quanta of flux as bring its angles closest to π."""
        theta, x = np.zeros((*self.extents, self.dimensions)), np.indices(self.extents, sparse=True)
        for mu, nu in itertools.combinations(range(self.dimensions), 2) if e < 0 else ():
            area = self.extents[mu] * self.extents[nu]
            angle, seam = 2 * np.pi * (area // 2) / area, x[mu] == self.extents[mu] - 1
            theta[..., nu] += angle * x[mu]
            theta[..., mu] -= angle * self.extents[mu] * x[nu] * seam
        return np.exp(1j * theta).astype(np.complex64)

    def disordered(self, rng: np.random.Generator) -> NDArray:
        return np.exp(2j * np.pi * rng.random((*self.extents, self.dimensions), np.float32))

    def observables(self, records: dict[str, NDArray]) -> dict[str, NDArray]:
        """Sector k has k quanta of flux through all orientations together; the last, k or more."""
        found = {
            name: records[name] for name in ("monopole_density", "polyakov_loop") if name in records
        }
        quanta = np.floor(np.abs(records["flux"]) + 1 - LEAST_QUANTUM).sum(axis=-1)
        sector = np.minimum(quanta, len(self.sectors) - 1)
        return found | {name: sector == k for k, name in enumerate(self.sectors)}

    def thermalisation(self, low: float, high: float) -> int:
        """In the 4D transition a domain of the other phase has to grow, in a time like V."""
        sweeps = max(400, 10 * max(self.extents))
        begin, end = NEAR_TRANSITION
        if self.dimensions == 4 and any(
            low < b and a < high for a, b in ((begin, end), (-end, -begin))
        ):
            sweeps = max(sweeps, round(0.3 * self.sites))
        return sweeps

    def frozen(self, e: NDArray, means: dict[str, NDArray]) -> NDArray[np.bool_]:
        """Flux is a fault only in the ordered phase in 4D."""
        holds_flux = (np.abs(means["flux"]) > LEAST_QUANTUM).any(axis=-1)
        return holds_flux & (e > ORDERED_ABOVE) & (self.dimensions == 4)

    def domain_walls(self, betas: NDArray) -> tuple[NDArray, NDArray]:
        return np.zeros_like(betas), np.zeros_like(betas)

    def model(self, moves: Moves) -> Model:
        from llr_mpi.models.u1.model import U1Model

        return U1Model(self.extents, moves)
