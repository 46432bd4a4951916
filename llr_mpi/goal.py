"""A job that names the error it wants, and leaves its range, intervals and length to be found."""

from typing import Annotated, Any, Self

from pydantic import BaseModel, Field

from llr_mpi.cost import Cost
from llr_mpi.job import Job
from llr_mpi.keys import Real
from llr_mpi.models.base import Theory

PLANNED_KEYS = ("energy_range", "intervals", "repeats", "sweeps", "overlap")
FOREIGN_KEYS = ("betas", "weights", "log_weights")
DEFAULT_SEED = 1

# Single precision shifts β by about 4e-8.
TargetError = Annotated[Real, Field(ge=2e-7, le=0.1)]


class Goal(BaseModel):
    """`target_error` is on the coupling of the specific-heat peak. All stages share the `keys`."""

    target_error: TargetError
    keys: dict[str, Any]

    @classmethod
    def of(cls, keys: dict[str, Any]) -> Self:
        """From the keys of a job file. Raises pydantic's `ValidationError`, or `ValueError`."""
        target_error = keys.pop("target_error")
        keys = {"seed": DEFAULT_SEED} | {k: v for k, v in keys.items() if v is not None}
        for key in keys:
            if key in PLANNED_KEYS + FOREIGN_KEYS:
                raise ValueError(f"{key}: give either this key or target_error, not both")
        if str(keys.pop("method", "llr")).lower() != "llr":
            raise ValueError("target_error: this key is for method: llr")
        stand_in = _without_a_range(keys)
        if not stand_in.theory().critical_couplings:
            raise ValueError(
                f"target_error: {stand_in.model} has no transition in {len(stand_in.lattice)} "
                "dimensions, and so no peak to find. Give energy_range, intervals, repeats and "
                "sweeps instead"
            )
        return cls(
            target_error=target_error, keys=stand_in.model_dump(mode="json", include={*keys})
        )

    def as_keys(self) -> dict[str, Any]:
        return {"target_error": self.target_error, **self.keys}

    def theory(self) -> Theory:
        return _without_a_range(self.keys).theory()


def _without_a_range(keys: dict[str, Any]) -> Job:
    return Job.model_validate(
        keys | {"method": "canonical", "betas": [0], "repeats": 1, "sweeps": 1}
    )


class Pursuit(BaseModel):
    """What a folder remembers of its goal, besides the jobs of its stages."""

    target_error: TargetError
    pilot_cost: Cost = {}
    least_error: float = 0  # the lowest target that the intervals of the main run suit
    forecast_sweeps: int | None = None  # of the main run, as the pilot has them
    earlier_sweeps: int = 0  # the same, before its last part
    last_sweeps: int | None = None  # the same, once they are fixed

    @property
    def midway(self) -> bool:
        """Whether the main run has begun, but not its last part."""
        return bool(self.forecast_sweeps and not self.last_sweeps)

    def sweeps_for(self, target_error: float) -> int:
        sweeps = (self.last_sweeps or self.forecast_sweeps or 0) * self.target_error**2
        return max(self.earlier_sweeps, round(sweeps / target_error**2))
