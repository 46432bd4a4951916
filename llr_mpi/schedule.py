"""How the sweeps of a repeat fall into rounds and iterations.

A round is the sweeps between two exchanges. An iteration is the rounds between two changes of a.
"""

import math
from dataclasses import dataclass

from llr_mpi.job import Job

THERMAL_ITERATIONS = 20


@dataclass(frozen=True)
class Schedule:
    """Iterations are counted from 0, and the first `thermal` of them thermalise."""

    round_sweeps: int
    thermal: int
    thermal_rounds: int  # in each thermalising iteration
    measuring: int
    measuring_rounds: int  # in each later one

    @classmethod
    def of(cls, job: Job) -> Schedule:
        """Every length is rounded up, to whole rounds and whole iterations."""
        sweeps = job.exchange_sweeps
        thermal = min(THERMAL_ITERATIONS, math.ceil(job.thermalisation / max(sweeps, 10)))
        thermal_rounds = math.ceil(job.thermalisation / (sweeps * thermal)) if thermal else 0
        rounds = math.ceil(job.iteration_sweeps / sweeps)
        if job.flat:  # its weights need many steps, however long the thermalisation
            thermal, thermal_rounds = math.ceil(job.thermalisation / (sweeps * rounds)), rounds
        return cls(
            sweeps, thermal, thermal_rounds, math.ceil(job.sweeps / (sweeps * rounds)), rounds
        )

    @property
    def iterations(self) -> int:
        return self.thermal + self.measuring

    @property
    def rounds(self) -> int:
        return self.rounds_before(self.iterations)

    def rounds_before(self, iteration: int) -> int:
        thermal = min(iteration, self.thermal)
        return thermal * self.thermal_rounds + (iteration - thermal) * self.measuring_rounds
