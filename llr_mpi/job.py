"""The job: every setting of a run, validated, with its defaults resolved."""

import itertools
import math
import re
from decimal import Decimal
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Discriminator,
    Field,
    FiniteFloat,
    Tag,
    TypeAdapter,
    field_validator,
    model_validator,
)

from llr_mpi.intervals import Intervals
from llr_mpi.models import THEORIES
from llr_mpi.models.base import Theory

MAX_SITES = 2**27
MAX_INTERVALS = 16384
TAKEN_NAMES = (
    "beta|energy|specific_heat|binder|free_energy|entropy|monopole_density|magnetisation"
    "|polyakov_.*|flux_sector_.*|.*_error|.*_squared"
)

# Keys that may differ from the stored job. All others are its identity.
EXTENT_KEYS = {"repeats", "sweeps"}
SITE_KEYS = {"checkpoint_seconds", "keep_configurations", "slurm"}

_DECIMAL: TypeAdapter[Decimal] = TypeAdapter(Annotated[Decimal, Field(gt=-(10**30), lt=10**30)])


def _as_number(value: Any) -> Any:
    """Read `1e5` as a number, exactly, so that it can be a count."""
    return _DECIMAL.validate_python(value) if isinstance(value, str | bool) else value


def _rising(pair: tuple[float, float]) -> tuple[float, float]:
    if pair[0] >= pair[1]:
        raise ValueError(f"[{pair[0]:g}, {pair[1]:g}] is reversed or empty: write [low, high]")
    return pair


Whole = Annotated[int, BeforeValidator(_as_number)]
Range = Annotated[tuple[FiniteFloat, FiniteFloat], AfterValidator(_rising)]
Line = Annotated[str, Field(pattern=r"^[^\x00-\x1f\x7f]+$")]
IntervalsKey = Annotated[
    Annotated[Whole, Field(ge=1, le=MAX_INTERVALS), Tag("")]
    | Annotated[list[Range], Field(min_length=1, max_length=MAX_INTERVALS), Tag("list")],
    Discriminator(lambda value: "list" if isinstance(value, list | tuple) else ""),
]


class Slurm(BaseModel):
    """What `submit` asks of the cluster, for each task of the job array."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    partition: Line | None = None
    account: Line | None = None
    ranks: Whole = Field(default=1, ge=1)
    time: str = Field(default="12:00:00", pattern=r"^([0-9]{1,4}-)?[0-9]{1,7}(:[0-9]{1,2}){0,2}$")
    repeats_per_task: Whole = Field(default=1, ge=1)
    warning_seconds: Annotated[Whole, Field(ge=1, le=65535)] | None = None
    launcher: Line = "mpiexec"
    options: list[Annotated[str, Field(pattern=r"^--[a-z-]+(=[^\x00-\x1f\x7f]+)?$")]] = []
    setup: list[str] = []

    @field_validator("setup", mode="before")
    @classmethod
    def _as_lines(cls, setup: Any) -> Any:
        return setup.splitlines() if isinstance(setup, str) else setup

    @model_validator(mode="after")
    def _time_to_work(self) -> Self:
        if self.seconds < max(60, 2 * self.warning):
            raise ValueError("time must be at least a minute, and twice warning_seconds")
        return self

    @property
    def seconds(self) -> int:
        """SLURM reads M, M:S and H:M:S, and after days D-H, D-H:M and D-H:M:S."""
        days, _, clock = self.time.rpartition("-")
        parts = [int(part) for part in clock.split(":")]
        units = (3600, 60, 1) if days or len(parts) == 3 else (60, 1)
        return 86400 * int(days or 0) + sum(p * u for p, u in zip(parts, units, strict=False))

    @property
    def warning(self) -> int:
        """How many seconds before its time limit a task is told to stop."""
        return self.warning_seconds or min(300, self.seconds // 4)


class Job(BaseModel):
    """The keys of a job file; `docs/job-file.md` explains them. Energies are e = E/N."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    model: str
    method: Literal["llr"] = "llr"
    lattice: list[Annotated[Whole, Field(ge=2, le=4096)]] = Field(min_length=2, max_length=4)
    energy_range: Range | None = None
    intervals: IntervalsKey
    repeats: Whole = Field(ge=1, le=10**4)
    sweeps: Whole = Field(ge=1, le=10**10)
    seed: Whole = Field(ge=0, lt=2**64)

    overlap: float = Field(default=0.5, ge=0, le=0.9)
    thermalisation: Whole = Field(default=-1, ge=0, le=10**10)  # the default comes from the theory
    iteration_sweeps: Whole = Field(default=100, ge=10, le=10**8)
    exchange_sweeps: Whole = Field(default=10, ge=1, le=1000)
    overrelaxation: Whole = Field(default=1, ge=0, le=9)
    start: Literal["cold", "hot"] = "cold"
    observables: dict[str, Line] = {}  # name → module:function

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
    def _no_gaps(cls, intervals: int | list[Range]) -> int | list[Range]:
        if isinstance(intervals, int):
            return intervals
        for left, right in itertools.pairwise(sorted(intervals)):
            if right[0] > left[1]:
                raise ValueError(f"there is a gap between {list(left)} and {list(right)}")
            if right[0] == left[0] or right[1] <= left[1]:
                raise ValueError(f"of {list(left)} and {list(right)}, one lies within the other")
        return sorted(intervals)

    @model_validator(mode="after")
    def _resolve(self) -> Self:
        if isinstance(self.intervals, list):
            covered = self.intervals[0][0], self.intervals[-1][1]
            if self.energy_range not in (None, covered):
                raise ValueError(f"energy_range: the listed intervals cover {list(covered)}")
            self.__dict__["energy_range"] = covered
        if self.energy_range is None:
            raise ValueError("energy_range: this key is missing")
        theory = self.theory()
        try:
            theory.check_range(*self.energy_range)
        except ValueError as error:
            raise ValueError(f"energy_range: {error}") from None
        if (half_width := self.grid().half_width.min()) < theory.narrowest:
            raise ValueError(
                f"intervals: too narrow to sample. The half width is {half_width:.2g} in E, and "
                f"this lattice needs {theory.narrowest:.2g}. Use fewer intervals or a wider range"
            )
        if "thermalisation" not in self.model_fields_set:
            self.__dict__["thermalisation"] = self.ample_thermalisation()
        return self

    def theory(self) -> Theory:
        return THEORIES[self.model](tuple(self.lattice))

    def grid(self) -> Intervals:
        terms = self.theory().terms
        if isinstance(self.intervals, list):
            return Intervals.between(terms * np.array(self.intervals))
        low, high = terms * np.array(self.energy_range)
        return Intervals.even(low, high, self.intervals, self.overlap)

    def ample_thermalisation(self) -> int:
        assert self.energy_range
        return self.theory().thermalisation(*self.energy_range)

    def identity(self) -> dict[str, Any]:
        """The keys that, with a repeat's number, fix every bit of its data."""
        return self.model_dump(mode="json", exclude=EXTENT_KEYS | SITE_KEYS)
