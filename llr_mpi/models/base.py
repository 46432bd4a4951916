"""What a sampler may ask of a model. A model knows no MPI, and a sampler no physics."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

# A chain samples exp(−aE) between two walls, and tallies x = E − centre.
WEIGHTS = np.dtype([("a", "f8"), ("centre", "f8"), ("lower", "f8"), ("upper", "f8")])

# Sums over `count` visits. `acceptance` sums the fraction of proposals that were accepted, and
# `g` the G of the second estimate, −a = (kE + dG/dE)/G.
TALLIES = np.dtype([(name, "f8") for name in ("count", "x", "xx", "acceptance", "g")])

# `slot` says which field a chain holds, so that a swap within a rank moves no lattice.
# `walker` is the interval in which that configuration started.
STATE = np.dtype([("energy", "f8"), ("slot", "i8"), ("walker", "i8")])


@dataclass
class Batch:
    """The configurations of the neighbouring chains `first`, `first` + 1, …"""

    fields: NDArray
    state: NDArray
    first: int

    def __len__(self) -> int:
        return len(self.state)

    def __getitem__(self, part: slice) -> "Batch":
        """A view of some of the chains, for one thread to work on."""
        return Batch(self.fields, self.state[part], self.first + part.start)

    def field(self, chain: int) -> NDArray:
        return self.fields[self.state["slot"][chain]]


class Model(Protocol):
    """The compiled half of a model. Its `Theory` is the half that needs no compiler."""

    def cold(self, chains: range) -> Batch:
        """One ordered configuration for each chain."""

    def advance(
        self, batch: Batch, weights: NDArray, tallies: NDArray, key: int, round_: int, sweeps: int
    ) -> None:
        """Sweep every chain, without the GIL, and add to its tallies.

        A chain outside its walls accepts only moves that bring it no further from them.
        """

    def survey(self, batch: Batch, weights: NDArray, key: int, round_: int) -> dict[str, NDArray]:
        """Recompute E, try the model's global moves, and return a measurement for each chain."""

    def measure(self, batch: Batch) -> dict[str, NDArray]:
        """As `survey`, but with no moves."""

    def export(self, batch: Batch, chain: int) -> NDArray:
        """A configuration in site order, which `restore` turns back into the same bits."""

    def restore(self, batch: Batch, chain: int, configuration: NDArray) -> None:
        """Replace a configuration. Its energy is the caller's to set."""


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
    def field_bytes(self) -> int:
        """The memory that one configuration takes."""

    @property
    def narrowest(self) -> float:
        """The least half width Δ, in E, in which a chain still moves."""

    def check_range(self, low: float, high: float) -> None:
        """Raise ValueError, with the reason, if these energies cannot be sampled."""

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

    def model(self, overrelaxation: int) -> Model:
        """Import the compiler and build the kernels."""
