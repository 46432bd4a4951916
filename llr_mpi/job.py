"""The job: every setting of a run, validated, with its defaults resolved."""

import functools
import itertools
import math
import re
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import (
    BaseModel,
    ConfigDict,
    Discriminator,
    Field,
    FiniteFloat,
    Tag,
    field_validator,
    model_validator,
)

from llr_mpi.intervals import Bins, Intervals
from llr_mpi.keys import Line, Range, Real, Whole, Word
from llr_mpi.models import THEORIES
from llr_mpi.models.base import Moves, Theory
from llr_mpi.models.potts.theory import MAX_STATES
from llr_mpi.parallel.site import Slurm

MAX_SITES = 2**27
MAX_INTERVALS = 16384
MAX_BINS = 2**17 + 1
TAKEN_NAMES = (
    "beta|energy|specific_heat|binder|free_energy|entropy|monopole_density|magneti.*|tau"
    "|polyakov_.*|flux_sector_.*|.*_error|.*_squared"
)

# Keys that may differ from the stored job. All others are its identity.
EXTENT_KEYS = {"repeats", "sweeps"}
SITE_KEYS = {"estimate", "checkpoint_seconds", "keep_configurations", "slurm"}

IntervalsKey = Annotated[
    Annotated[Whole, Field(ge=1, le=MAX_INTERVALS), Tag("")]
    | Annotated[list[Range], Field(min_length=1, max_length=MAX_INTERVALS), Tag("list")],
    Discriminator(lambda value: "list" if isinstance(value, list | tuple) else ""),
]


@functools.lru_cache(maxsize=16)
def _theory(model: str, *arguments: Any) -> Theory:
    return THEORIES[model](*arguments)


class Job(BaseModel):
    """The keys of a job file; `docs/job-file.md` explains them. Energies are e = E/N."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    model: str
    states: Annotated[Whole, Field(ge=2, le=MAX_STATES)] | None = None
    method: Annotated[Literal["llr", "canonical", "multicanonical", "wang-landau"], Word] = "llr"
    lattice: list[Annotated[Whole, Field(ge=2, le=4096)]] = Field(min_length=2, max_length=4)
    energy_range: Range | None = None
    intervals: IntervalsKey | None = None
    betas: Annotated[list[Real], Field(min_length=1, max_length=MAX_INTERVALS)] | None = None
    repeats: Whole = Field(ge=1, le=10**4)
    sweeps: Whole = Field(ge=1, le=10**10)
    seed: Whole = Field(ge=0, lt=2**64)

    overlap: float = Field(default=0.5, ge=0, le=0.9)
    thermalisation: Whole = Field(default=-1, ge=0, le=10**10)  # see `_resolve`
    iteration_sweeps: Whole = Field(default=100, ge=10, le=10**8)
    exchange_sweeps: Whole = Field(default=10, ge=1, le=1000)
    overrelaxation: Whole = Field(default=1, ge=0, le=9)
    update: Annotated[Literal["metropolis", "heat-bath"], Word] = "metropolis"
    order: Annotated[Literal["fixed", "random"], Word] = "fixed"
    start: Annotated[Literal["cold", "hot", "auto"], Word] = "cold"
    weights: Line | None = None  # the folder of an earlier run
    log_weights: Annotated[list[FiniteFloat], Field(min_length=2)] | None = None  # read from there
    observables: dict[str, Line] = {}  # name → module:function

    estimate: Annotated[Literal["robbins-monro", "combined"], Word] = "robbins-monro"
    checkpoint_seconds: FiniteFloat = Field(default=900, gt=0)
    keep_configurations: bool = True
    slurm: Slurm = Slurm()

    @field_validator("model")
    @classmethod
    def _known_model(cls, name: str) -> str:
        if name.lower() not in THEORIES:
            raise ValueError(f"{name!r} is not a model; choose from: {', '.join(THEORIES)}")
        return name.lower()

    @field_validator("observables")
    @classmethod
    def _free_names(cls, observables: dict[str, str]) -> dict[str, str]:
        for name in observables:
            if not re.fullmatch("[a-z][a-z0-9_]{0,39}", name):
                raise ValueError(f"{name!r} is no name: use lower-case letters, digits and _")
            if re.fullmatch(TAKEN_NAMES, name):
                raise ValueError(f"the name {name!r} is taken by a built-in quantity")
        return observables

    @field_validator("lattice")
    @classmethod
    def _not_too_large(cls, extents: list[int]) -> list[int]:
        if math.prod(extents) > MAX_SITES:
            raise ValueError(f"{math.prod(extents):,} sites are past the limit of {MAX_SITES:,}")
        return extents

    @field_validator("intervals")
    @classmethod
    def _no_gaps(cls, intervals: int | list[Range] | None) -> int | list[Range] | None:
        if not isinstance(intervals, list):
            return intervals
        for left, right in itertools.pairwise(sorted(intervals)):
            if right[0] > left[1]:
                raise ValueError(f"there is a gap between {list(left)} and {list(right)}")
            if right[0] == left[0] or right[1] <= left[1]:
                raise ValueError(f"of {list(left)} and {list(right)}, one lies within the other")
        return sorted(intervals)

    @field_validator("betas")
    @classmethod
    def _each_once(cls, betas: list[float] | None) -> list[float] | None:
        for left, right in itertools.pairwise(sorted(betas or ())):
            if left == right:
                raise ValueError(f"{left:g} is given twice")
        return betas and sorted(betas)

    @model_validator(mode="after")
    def _resolve(self) -> Self:
        """Check the keys against each other, and fill in the defaults that depend on them."""
        canonical = self.method == "canonical"
        if self.flat:
            self.__dict__["intervals"] = self.intervals or 1
        if isinstance(self.intervals, list):
            covered = self.intervals[0][0], self.intervals[-1][1]
            if self.energy_range not in (None, covered):
                raise ValueError(f"energy_range: the listed intervals cover {list(covered)}")
            self.__dict__["energy_range"] = covered
        self._belongs("states", self.model == "potts", "model")
        self._belongs("betas", canonical)
        self._belongs("energy_range", not canonical)
        self._belongs("intervals", not canonical)
        if canonical and self.overlap != Job.model_fields["overlap"].default:
            self._belongs("overlap", False)
        if self.method != "multicanonical":
            self._belongs("weights", False)
            self._belongs("log_weights", False)

        theory = self.theory()
        self._default(**vars(theory.moves), start="auto" if canonical else "cold")
        theory.check_moves(self.moves)
        if self.betas and max(map(abs, self.betas)) > theory.largest_coupling:
            raise ValueError(f"betas: the limit for this model is ±{theory.largest_coupling:g}")
        if self.start == "auto" and not canonical:
            raise ValueError("start: auto is for method: canonical")
        if self.energy_range:
            self._check_range(theory, *self.energy_range)
        if self.estimate == "combined" and (self.flat or theory.levels):
            raise ValueError("estimate: combined is for u1 under method: llr")
        if canonical or (self.flat and self.intervals == 1):  # there is nothing to exchange
            self._default(exchange_sweeps=min(1000, self.iteration_sweeps))
        self._default(thermalisation=self.ample_thermalisation())
        return self

    def _default(self, **values: Any) -> None:
        self.__dict__.update({k: v for k, v in values.items() if k not in self.model_fields_set})

    def _belongs(self, key: str, needed: bool, depending_on: str = "method") -> None:
        if needed == (getattr(self, key) is None):
            fault = "this key is missing, and is needed" if needed else "this key has no meaning"
            raise ValueError(f"{key}: {fault} with {depending_on}: {getattr(self, depending_on)}")

    def _check_range(self, theory: Theory, low: float, high: float) -> None:
        least = theory.spectrum[0]
        if theory.levels:  # a range may start below the lowest level, which few users know
            least = math.floor(least)
        if low < least or high > 1 or high <= theory.spectrum[0]:
            raise ValueError(
                f"energy_range: the range [{low:g}, {high:g}] is unreachable: the energy per "
                f"{'bond' if theory.levels else 'plaquette'} lies in [{theory.spectrum[0]:.6g}, 1] "
                "on this lattice"
            )
        if (half_width := self._asked_for().half_width.min()) < theory.narrowest:
            raise ValueError(
                f"intervals: too narrow to sample. The half width is {half_width:.2g} in E, and "
                f"this lattice needs {theory.narrowest:.2g}. Use fewer intervals or a wider range"
            )
        if (bins := self.bins()) and bins.count > MAX_BINS:
            raise ValueError(
                f"energy_range: its {bins.count:,} levels or bins are past the limit of "
                f"{MAX_BINS:,}. Use a shorter range"
            )

    @property
    def flat(self) -> bool:
        """Whether the method samples a tabulated weight that flattens the histogram."""
        return self.method in ("multicanonical", "wang-landau")

    @property
    def moves(self) -> Moves:
        return Moves(self.update, self.order, self.overrelaxation)

    def system(self) -> tuple[str, int | None, list[int]]:
        """What two runs must share to measure the same ρ."""
        return self.model, self.states, self.lattice

    def theory(self) -> Theory:
        return _theory(self.model, tuple(self.lattice), *filter(None, [self.states]))

    def bins(self) -> Bins | None:
        """The bins in which visits are counted, if they are."""
        theory = self.theory()
        if self.energy_range and (self.flat or theory.levels):
            return Bins.covering(theory, *self.energy_range)
        return None

    def _asked_for(self) -> Intervals:
        theory = self.theory()
        if isinstance(self.intervals, list):
            return Intervals.between(theory.terms * np.array(self.intervals))
        assert self.energy_range
        assert self.intervals
        low, high = theory.terms * np.maximum(self.energy_range, theory.spectrum[0])
        return Intervals.even(low, high, self.intervals, self.overlap)

    def grid(self) -> Intervals:
        """One interval for each chain. At a fixed β it has no walls, and ⟨E⟩ near its centre."""
        theory = self.theory()
        if self.betas:
            e = np.linspace(*theory.spectrum, 10001)
            centre = theory.terms * np.interp(self.betas, theory.rough_coupling(e), e)
            return Intervals(centre, np.full_like(centre, np.inf))
        bins = self.bins()
        return bins.snapped(self._asked_for(), theory) if bins else self._asked_for()

    def ample_thermalisation(self) -> int:
        theory = self.theory()
        e = self.energy_range or self.grid().centre[[0, -1]] / theory.terms
        return theory.thermalisation(*e)

    def identity(self) -> dict[str, Any]:
        """The keys that, with a repeat's number, fix every bit of its data."""
        return self.model_dump(mode="json", exclude=EXTENT_KEYS | SITE_KEYS)
