"""The results of an analysis. `None` marks what the data cannot give; `notes` say why."""

from dataclasses import asdict, dataclass, field
from typing import Any

from llr_mpi.errors import InputError


@dataclass(frozen=True)
class Estimate:
    value: float
    error: float | None  # None with a single repeat


@dataclass(frozen=True)
class Point:
    """A special coupling and, for an extremum, the value there."""

    beta: Estimate
    height: Estimate | None = None


@dataclass(frozen=True)
class Coupling:
    """The estimates at one β. They are attributes too: `coupling.energy`."""

    beta: float
    estimates: dict[str, Estimate | None]

    def __getattr__(self, name: str) -> Estimate | None:
        if name not in self.__dict__.get("estimates", ()):
            raise AttributeError(name)
        return self.estimates[name]


@dataclass(frozen=True)
class Microcanonical:
    """At one e: β = −a, the entropy ln ρ/N, and the free energy −(ln ρ + βE)/N."""

    energy: float
    beta: Estimate | None = None
    entropy: Estimate | None = None
    free_energy: Estimate | None = None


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


@dataclass(frozen=True)
class LevelTable:
    """Lists by rising energy e = E/N, for the levels that were seen."""

    energy: list[float]
    log_rho: list[float | None]
    log_rho_error: list[float | None]


@dataclass(frozen=True)
class Verdict:
    check: str
    passed: bool
    figure: str


@dataclass(frozen=True)
class Budget:
    """An estimate's statistical error, how well that is known, and its systematic shifts."""

    quantity: str
    error: float | None
    error_of_error: float | None
    resolution: float  # the larger of `error` and the error from blocks of time
    shifts: dict[str, float | None]


@dataclass
class Results:
    repeats: int
    intervals: IntervalTable
    levels: LevelTable | None = None
    normalised: bool = False  # whether ln ρ, entropy and free energy have no unknown constant
    tunnelling_time: Estimate | None = None
    specific_heat_peak: Point | None = None
    binder_minimum: Point | None = None
    equal_height: Point | None = None
    equal_weight: Point | None = None
    latent_heat: Estimate | None = None
    interface_tension: Estimate | None = None
    couplings: list[Coupling] = field(default_factory=list)
    microcanonical: list[Microcanonical] = field(default_factory=list)
    health: list[Verdict] = field(default_factory=list)
    systematics: list[Budget] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    cpu_seconds: float | None = None
    updates: int | None = None
    job: dict[str, Any] | None = None
    title: str = ""

    def transition(self) -> dict[str, Estimate | None]:
        """The estimates of the transition, under the names of `TRANSITION`."""
        found = {}
        for name in TRANSITION:
            whole, _, part = name.partition(".")
            value = getattr(self, whole)
            found[name] = getattr(value, part) if part and value else value
        return found

    def require_answers(self) -> None:
        """Raise `InputError` if a coupling or an energy that was asked for has no estimate."""
        asked = [f"β = {c.beta}" for c in self.couplings if not any(c.estimates.values())]
        asked += [f"e = {m.energy}" for m in self.microcanonical if not (m.beta or m.entropy)]
        if asked:
            reasons = [note for note in self.notes if any(f"at {one}," in note for one in asked)]
            raise InputError(" ".join(reasons or self.notes))

    def as_dict(self) -> dict[str, Any]:
        """What `analyze --json` prints."""
        content = asdict(self)
        content["couplings"] = [{"beta": c["beta"], **c["estimates"]} for c in content["couplings"]]
        return content


TRANSITION = {
    "specific_heat_peak.beta": "β of the specific-heat peak",
    "specific_heat_peak.height": "C at its peak",
    "binder_minimum.beta": "β of the Binder minimum",
    "binder_minimum.height": "B at its minimum",
    "equal_height.beta": "β of equal heights",
    "equal_weight.beta": "β of equal weights",
    "latent_heat": "latent heat",
    "interface_tension": "interface tension",
}
