"""Finding one's way among the cells of a tiling, in compiled code."""

from typing import Any

import numpy as np

from llr_mpi.vector.compile import inline
from llr_mpi.vector.lanes import dimensions

Lattice = tuple[Any, Any, Any]  # one configuration's field, and the tiling's steps and cuts


@inline
def step(lattice: Lattice, x: int, side: int, mu: int) -> int:
    """From cell x to the next one ahead (side 0) or behind (side 1)."""
    _, steps, cuts = lattice
    return steps[np.uint64((2 * x + side) * dimensions(cuts) + mu)]
