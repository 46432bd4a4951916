"""How every model's kernel samples a chain's weight w(E), and what it tallies.

A block move updates one variable in each lane, reversibly under exp(βE). Keeping it with
probability min(1, w(E′) exp(−βE′) / (w(E) exp(−βE))) makes it reversible under w. For
w = exp(−aE) between two walls and β = −a, that only asks whether E′ is between them.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from llr_mpi.models.base import PLAIN, TABULATED
from llr_mpi.vector.compile import inline
from llr_mpi.vector.functions import scalar_log
from llr_mpi.vector.lanes import constant
from llr_mpi.vector.random import branch, uniform

Table = tuple[Any, NDArray, Any]  # the kind as a `Constant`, and one chain's bins and controls
NEAR_A_WALL = 1 / 8  # of the distance between the walls; one bin at least


class Weight(NamedTuple):
    """What holds for one sweep. It is copied, as a store to an array may change any other."""

    beta: float
    lower: float
    upper: float
    typical: float  # an energy by which a model may size its proposals
    centre: float
    kind: Any
    bins: NDArray
    grid: tuple[float, float, int]
    gain: float
    key: np.uint64


@inline
def _grid(w: Any, controls: Any) -> tuple[float, float, int]:
    """Where the bins begin, how many go into a unit of E, and the index of the last."""
    density = 1 / controls.bin_width
    return w.lower, density, int((w.upper - w.lower) * density - 0.5)


@inline
def _bin(grid: tuple[float, float, int], energy: float) -> np.uint64:
    """Rounding can leave E just outside the walls."""
    origin, density, last = grid
    return np.uint64(min(max(int((energy - origin) * density), 0), last))


@inline
def _log_weight(bins: NDArray, grid: Any, centre: float, energy: float) -> float:
    entry = bins[_bin(grid, energy)]
    return entry.log_weight + entry.coupling * (energy - centre)


@inline
def sweep_weight(w: Any, table: Table, terms: int, energy: float, key: np.uint64) -> Weight:
    """No one β suits a wide table, so each sweep keeps to a stretch of it, and takes its β.

    The stretch is drawn evenly from all that hold E, which leaves the weight as it is.
    """
    kind, bins, controls = table
    beta, lower, upper, typical, gain, grid = -w.a, w.lower, w.upper, w.centre, 0.0, (0.0, 0.0, 0)
    if constant(kind) != PLAIN:
        grid = _grid(w, controls)
    if constant(kind) == TABULATED:
        reach = 0.02 * terms + 2 * math.sqrt(terms)  # more than a sweep moves E
        middle = energy + reach * (2 * uniform(key) - 1)
        lower, upper = max(lower, middle - reach), min(upper, middle + reach)
        typical, gain = (lower + upper) / 2, controls.gain
        beta = bins[_bin(grid, typical)].coupling
    return Weight(beta, lower, upper, typical, w.centre, kind, bins, grid, gain, key)


@inline
def keeps(weight: Weight, energy: float, moved: float, block: int) -> bool:
    """Whether the sweep's move number `block`, from `energy` to `moved`, stands."""
    inside = (min(weight.lower, energy) <= moved) & (moved <= max(weight.upper, energy))
    if constant(weight.kind) != TABULATED:
        return inside
    after = _log_weight(weight.bins, weight.grid, weight.centre, moved)
    before = _log_weight(weight.bins, weight.grid, weight.centre, energy)
    excess, u = after - before - weight.beta * (moved - energy), uniform(branch(weight.key, block))
    return inside and (u < 1 + excess or scalar_log(u) < excess)  # the first test is the quicker


@inline
def visit(weight: Weight, energy: float) -> None:
    if constant(weight.kind) != PLAIN:
        entry = weight.bins[_bin(weight.grid, energy)]
        entry.visits += 1
        if constant(weight.kind) == TABULATED:
            entry.log_weight -= weight.gain


@inline
def end_sweep(w: Any, table: Table, tally: Any, energy: float, visits: int) -> None:
    """The tallies for which the end of each sweep is often enough."""
    x = energy - w.centre
    tally.count += visits
    tally.xxx += visits * x**3
    tally.xxxx += visits * x**4
    kind, _, controls = table
    if constant(kind) == TABULATED:
        width = w.upper - w.lower
        if abs(x) > width / 2 - max(NEAR_A_WALL * width, controls.bin_width):
            tally.crossings += controls.side * x < 0
            controls.side = math.copysign(1.0, x)


@inline
def log_ratio(
    w: Any, tables: tuple[NDArray, NDArray], chain: int, energy: float, moved: float
) -> float:
    """ln w(moved) − ln w(energy), for moves outside the sweeps. Plain chains have no tables."""
    bins, controls = tables
    if not w.lower <= moved <= w.upper:
        return -math.inf
    if not len(bins):
        return -w.a * (moved - energy)
    grid = _grid(w, controls[chain])
    after = _log_weight(bins[chain], grid, w.centre, moved)
    return after - _log_weight(bins[chain], grid, w.centre, energy)
