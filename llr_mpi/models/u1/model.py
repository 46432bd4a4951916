"""Compact U(1) on the vector kernel."""

import math

import numpy as np
from numpy.typing import NDArray

from llr_mpi.models.base import NO_TABLES, WEIGHTS, Batch, Moves, Tables
from llr_mpi.models.tiling import Tiling, aligned_zeros
from llr_mpi.models.u1 import survey, update
from llr_mpi.vector.compile import entry_point
from llr_mpi.vector.lanes import Constant, Cuts


class U1Model:
    """Implements `Model`. An exported configuration is U[x0, x1, …, mu], in complex64."""

    def __init__(self, extents: tuple[int, ...], moves: Moves) -> None:
        self.tiling = Tiling(extents)
        self.overrelaxation = moves.overrelaxation
        self._heat_bath = Constant(int(moves.update == "heat-bath"))
        self.planes = math.comb(len(extents), 2)
        self.terms = self.planes * math.prod(extents)
        self._steps, self._sites = self.tiling.steps().ravel(), self.tiling.sites()
        self._cuts = Cuts(self.tiling.cuts)
        self._survey = entry_point(survey.survey, self._cuts.name)

    def cold(self, chains: range) -> Batch:
        tiling = self.tiling
        shape = (len(chains), tiling.cells, len(tiling.extents), 2, tiling.width)
        fields = aligned_zeros(shape, np.float32)
        fields[:, :, :, 0] = 1
        return Batch.of(fields, chains, self.terms)

    def advance(
        self,
        batch: Batch,
        weights: NDArray,
        tallies: NDArray,
        key: int,
        round_: int,
        sweeps: int,
        tables: Tables = NO_TABLES,
    ) -> None:
        variant = self._cuts, self._heat_bath, Constant(tables.kind)
        entry_point(update.advance, "_".join(part.name for part in variant))(
            *(batch.fields, batch.state, weights, tallies, tables.bins, tables.controls),
            *(self._steps, *variant, self.terms, self.overrelaxation),
            *(np.uint64(key), batch.first, round_, sweeps),
        )

    def survey(
        self, batch: Batch, weights: NDArray, key: int, round_: int, tables: Tables = NO_TABLES
    ) -> dict[str, NDArray]:
        tiling, quanta = self.tiling, np.empty((len(batch), self.planes), np.float32)
        monopoles, polyakov = np.empty((2, len(batch)), np.float32)
        angles = np.empty((self.planes, tiling.cells, tiling.width), np.float32)
        self._survey(
            *(batch.fields, batch.state, weights, tables.weighing),
            *((quanta, monopoles, polyakov), angles),
            *(self._steps, self._cuts, self._sites, np.array(tiling.extents), tiling.shape[0]),
            *(np.uint64(key), batch.first, round_),
        )
        found = {"flux": quanta, "polyakov_loop": polyakov}
        return found | {"monopole_density": monopoles} if len(tiling.extents) > 2 else found

    def measure(self, batch: Batch) -> dict[str, NDArray]:
        closed = np.array([(0, 0, np.inf, -np.inf)] * len(batch), WEIGHTS)  # no move fits in
        return self.survey(batch, closed, 0, 0)

    def export(self, batch: Batch, chain: int) -> NDArray:
        by_lane = np.moveaxis(batch.field(chain)[..., : self.tiling.lanes], -1, 1)
        parts = np.empty((self._sites.size, *by_lane.shape[2:]), np.float32)
        parts[self._sites] = by_lane
        return parts.view(np.complex64).reshape(*self.tiling.extents, -1)

    def restore(self, batch: Batch, chain: int, configuration: NDArray) -> None:
        parts = np.ascontiguousarray(configuration, np.complex64).view(np.float32)
        by_lane = parts.reshape(self._sites.size, -1, 2)[self._sites]
        batch.field(chain)[..., : self.tiling.lanes] = np.moveaxis(by_lane, 1, -1)
