"""The `slurm` section of a job file."""

from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from llr_mpi.keys import Line, Whole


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
