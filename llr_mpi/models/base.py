"""What a sampler may ask of a model. A model knows no MPI, and a sampler no physics."""

import math
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

# A chain samples exp(−aE) between two walls, and tallies x = E − centre.
WEIGHTS = np.dtype([("a", "f8"), ("centre", "f8"), ("lower", "f8"), ("upper", "f8")])

# Sums over `count` visits, of x to x⁴ and the fraction of proposals accepted. `g` sums the G of
# U(1)'s second estimate, −a = (4E + dG/dE)/G. `crossings` counts passages between the walls.
TALLIES = np.dtype(
    [(name, "f8") for name in ("count", "x", "xx", "xxx", "xxxx", "acceptance", "g", "crossings")]
)

# Equal bins between a chain's walls. A tabulated weight is exp(log_weight + coupling · x) in each.
BINS = np.dtype([("log_weight", "f8"), ("coupling", "f8"), ("visits", "f8")])

# Each visit lowers its bin's log_weight by `gain`. `side` is the wall, ±1, that was last neared.
CONTROLS = np.dtype([("bin_width", "f8"), ("gain", "f8"), ("side", "f8")])

PLAIN, COUNTED, TABULATED = range(3)  # no bins; visits are counted; the bins give the weight too

# `slot` says which field a chain holds, so that a swap within a rank moves no lattice.
# `walker` is the interval in which that configuration started.
STATE = np.dtype([("energy", "f8"), ("slot", "i8"), ("walker", "i8")])


@dataclass
class Batch:
    """The configurations of the neighbouring chains `first`, `first` + 1, …"""

    fields: NDArray
    state: NDArray
    first: int

    @classmethod
    def of(cls, fields: NDArray, chains: range, energy: float) -> Batch:
        state = np.array([(energy, *pair) for pair in enumerate(chains)], STATE)
        return cls(fields, state, chains.start)

    def __len__(self) -> int:
        return len(self.state)

    def __getitem__(self, part: slice) -> Batch:
        """A view of some of the chains, for one thread to work on."""
        return Batch(self.fields, self.state[part], self.first + part.start)

    def field(self, chain: int) -> NDArray:
        return self.fields[self.state["slot"][chain]]


@dataclass(frozen=True)
class Tables:
    """`bins[chain, bin]` and `controls[chain]`, and which use is made of them."""

    kind: int
    bins: NDArray
    controls: NDArray

    def __getitem__(self, part: slice) -> Tables:
        return Tables(self.kind, self.bins[part], self.controls[part])

    @property
    def weighing(self) -> tuple[NDArray, NDArray]:
        """The bins and controls if they give the weight, and otherwise empty ones."""
        tables = self if self.kind == TABULATED else NO_TABLES
        return tables.bins, tables.controls


NO_TABLES = Tables(PLAIN, np.zeros((0, 1), BINS), np.zeros(0, CONTROLS))


@dataclass(frozen=True)
class Moves:
    """The job's choice of updates."""

    update: str = "metropolis"
    order: str = "fixed"
    overrelaxation: int = 0


class Model(Protocol):
    """The compiled half of a model. Its `Theory` is the half that needs no compiler."""

    def cold(self, chains: range) -> Batch:
        """One ordered configuration for each chain."""

    def advance(
        self,
        batch: Batch,
        weights: NDArray,
        tallies: NDArray,
        key: int,
        round_: int,
        sweeps: int,
        tables: Tables = NO_TABLES,
    ) -> None:
        """Sweep every chain, without the GIL, and add to its tallies.

        A chain outside its walls accepts only moves that bring it no further from them.
        """

    def survey(
        self, batch: Batch, weights: NDArray, key: int, round_: int, tables: Tables = NO_TABLES
    ) -> dict[str, NDArray]:
        """Recompute E, try the model's global moves, and return a measurement for each chain."""

    def measure(self, batch: Batch) -> dict[str, NDArray]:
        """As `survey`, but with no moves."""

    def export(self, batch: Batch, chain: int) -> NDArray:
        """A configuration in site order, which `restore` turns back into the same bits."""

    def restore(self, batch: Batch, chain: int, configuration: NDArray) -> None:
        """Replace a configuration. Its energy is the caller's to set."""


@dataclass(frozen=True)
class Levels:
    """E is N less a multiple of `spacing`. Near the ends of the spectrum some are missing."""

    spacing: int
    jump: int  # the most by which one update changes E
    log_states: float  # ln Σρ
    log_ground_states: float  # ln ρ(N)
    bulk: tuple[float, float]  # the energies E between which all but 1e-12 of the states lie


@dataclass(frozen=True)
class FirstOrder:
    """Between the couplings `low` and `high`, both phases may count."""

    low: float
    high: float
    latent_heat: float  # in e; roughly, and rather too small
    mirrored: bool  # whether the same happens at −β

    @classmethod
    def near(
        cls, low: float, high: float, latent_heat: float, terms: int, ordered_phases: int = 1
    ) -> FirstOrder:
        """From bounds on β_c. The ordered phases weigh q exp((β − β_c)ΔE) times the other.

        A phase of weight w adds w N Δe² to C, so it counts until that is as small as exp(−10).
        """
        gap = latent_heat * terms
        reach = min((10 + math.log1p(gap * latent_heat)) / gap, 0.15 * high)
        shift = min(math.log(ordered_phases) / gap, 0.15 * high)
        return cls(low - shift - reach, high - shift + reach, latent_heat, ordered_phases <= 2)

    def holds(self, betas: NDArray) -> NDArray[np.bool_]:
        betas = np.abs(betas) if self.mirrored else betas
        return (self.low < betas) & (betas < self.high)


class System(Protocol):
    """What the analysis knows of a model on one lattice, besides data. Energies are e = E/N."""

    @property
    def terms(self) -> int:
        """N, the number of terms in E."""

    @property
    def spectrum(self) -> tuple[float, float]:
        """The least and the greatest e of any configuration."""

    @property
    def edge_exponent(self) -> float:
        """The power of the distance with which ρ vanishes at each end of the spectrum."""

    @property
    def levels(self) -> Levels | None:
        """The discrete spectrum, or None if E is continuous."""

    @property
    def first_order(self) -> FirstOrder | None:
        """The first-order transition, if there is one."""

    @property
    def cross_section(self) -> int | None:
        """The sites in the smallest interface that divides the lattice, if that is known."""

    @property
    def susceptibilities(self) -> dict[str, tuple[str, int]]:
        """name → (O, k), for each susceptibility k (⟨O²⟩ − ⟨O⟩²)."""

    @property
    def sectors(self) -> tuple[str, ...]:
        """The observables that are the weights of sectors."""

    def rough_coupling(self, e: NDArray) -> NDArray:
        """Roughly −a(e) in infinite volume. It starts the chains and judges cut tails."""


class Theory(System, Protocol):
    """All that is known about a model on one lattice before any simulation."""

    @property
    def variables(self) -> int:
        """The number of links or spins, and so of updates in a sweep."""

    @property
    def disordered_energy(self) -> float:
        """The mean e at β = 0."""

    @property
    def critical_couplings(self) -> tuple[float, float] | None:
        """Between these C should peak on this lattice; None if there is no transition."""

    @property
    def largest_coupling(self) -> float:
        """The greatest |β| that single precision can sample."""

    @property
    def moves(self) -> Moves:
        """The default updates."""

    @property
    def field_bytes(self) -> int:
        """The memory that one configuration takes."""

    @property
    def narrowest(self) -> float:
        """The least half width Δ, in E, in which a chain still moves."""

    def bin_width(self, low: float, high: float) -> float:
        """A width in E for histograms of this range, in which no P_β has any structure."""

    def check_moves(self, moves: Moves) -> None:
        """Raise ValueError, with the key and the reason, if the model has no such updates."""

    def ordered(self, e: float) -> NDArray:
        """The cold start for energy e: the ground state on its side, as `Model.export` gives it.

        Coming from the other side would pass through disorder, and freeze some of it in.
        """

    def disordered(self, rng: np.random.Generator) -> NDArray:
        """A configuration for a hot start."""

    def observables(self, records: dict[str, NDArray]) -> dict[str, NDArray]:
        """What is to be reweighted to any β, [iteration, interval], from the survey's records."""

    def thermalisation(self, low: float, high: float) -> int:
        """Sweeps that are ample for a chain in this range to forget its cold start."""

    def frozen(self, e: NDArray, means: dict[str, NDArray]) -> NDArray[np.bool_]:
        """[repeat, interval]: whether these time-averaged measurements show a frozen sector."""

    def domain_walls(self, betas: NDArray) -> tuple[NDArray, NDArray]:
        """What pairs of walls across the lattice add to Var E, and how many a sweep makes."""

    def model(self, moves: Moves) -> Model:
        """Import the compiler and build the kernels."""
