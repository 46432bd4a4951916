"""The lattice models. Each has a `Theory`, listed here, which builds its compiled `Model`."""

from collections.abc import Callable

from llr_mpi.models.base import Theory
from llr_mpi.models.u1.theory import U1Theory

THEORIES: dict[str, Callable[[tuple[int, ...]], Theory]] = {"u1": U1Theory}
