"""The results of an analysis. `None` marks what the data cannot give; `notes` say why."""

from dataclasses import asdict, dataclass, field
from typing import Any


@dataclass(frozen=True)
class Estimate:
    value: float
    error: float | None  # None with a single repeat


@dataclass(frozen=True)
class Peak:
    beta: Estimate
    height: Estimate | None


@dataclass(frozen=True)
class Coupling:
    beta: float
    energy: Estimate | None = None
    specific_heat: Estimate | None = None


@dataclass(frozen=True)
class IntervalTable:
    """Lists by rising energy e = E/N. `a_raw` is as measured, with no correction for the width."""

    energy: list[float]
    half_width: list[float]
    a: list[float | None]
    a_error: list[float | None]
    a_raw: list[float | None]
    log_rho: list[float | None]
    log_rho_error: list[float | None]


@dataclass
class Results:
    repeats: int
    intervals: IntervalTable
    specific_heat_peak: Peak | None
    couplings: list[Coupling]
    notes: list[str]
    cpu_seconds: float = 0.0
    updates: int = 0
    job: dict[str, Any] = field(default_factory=dict)

    def as_dict(self) -> dict[str, Any]:
        """What `analyze --json` prints."""
        return asdict(self)
