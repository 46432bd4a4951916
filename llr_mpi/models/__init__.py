"""The lattice models. Each has a `Theory`, listed here, which builds its compiled `Model`."""

from collections.abc import Callable

from llr_mpi.models.base import Theory
from llr_mpi.models.potts.theory import IsingTheory, PottsTheory
from llr_mpi.models.u1.theory import U1Theory

# Each is called with the extents, and the Potts model with its number of states too.
THEORIES: dict[str, Callable[..., Theory]] = {
    "u1": U1Theory,
    "ising": IsingTheory,
    "potts": PottsTheory,
}
