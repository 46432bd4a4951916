"""Ising and Potts spins on the vector kernel."""

import math

import numpy as np
from numpy.typing import NDArray

from llr_mpi.models.base import NO_TABLES, Batch, Moves, Tables
from llr_mpi.models.potts import update
from llr_mpi.models.potts.theory import PottsTheory, colouring
from llr_mpi.models.tiling import Tiling, aligned_zeros
from llr_mpi.vector.compile import entry_point
from llr_mpi.vector.lanes import Constant, Cuts


class PottsModel:
    """Implements `Model`. An exported configuration is s[x0, x1, …], in the theory's `values`."""

    # Plain Metropolis flips every lane at β = 0, and at any β can cycle among a few
    # configurations. Leaving one proposal in eight untried makes it ergodic.
    eagerness = 7 / 8

    def __init__(self, theory: PottsTheory, moves: Moves) -> None:
        self.theory, self.tiling = theory, Tiling(theory.extents)
        self._steps, self._sites = self.tiling.steps().ravel(), self.tiling.sites()
        colour = colouring(self.tiling.shape, 3).ravel()
        self.order = np.argsort(colour, kind="stable")
        length = 1 if moves.order == "random" else update.TILE
        starts = np.diff(colour[self.order], prepend=-1) | (np.arange(len(colour)) % length == 0)
        self._tiles = np.append(np.flatnonzero(starts), len(colour))
        self._cuts = Cuts(self.tiling.cuts)
        choices = theory.states, moves.update == "heat-bath", moves.order == "random"
        self._variant = self._cuts, *(Constant(int(choice)) for choice in choices)
        self._survey = entry_point(update.survey, self._cuts.name)

    def cold(self, chains: range) -> Batch:
        fields = aligned_zeros((len(chains), self.tiling.cells, self.tiling.width), np.float32)
        return Batch.of(fields, chains, self.theory.terms)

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
        variant = *self._variant, Constant(tables.kind)
        entry_point(update.advance, "_".join(part.name for part in variant))(
            *(batch.fields, batch.state, weights, tallies, tables.bins, tables.controls),
            *(self._steps, *variant, self.order, self._tiles),
            *(float(self.theory.bond), float(self.eagerness)),
            *(np.uint64(key), batch.first, round_, sweeps),
        )

    def survey(
        self, batch: Batch, weights: NDArray, key: int, round_: int, tables: Tables = NO_TABLES
    ) -> dict[str, NDArray]:
        return self.measure(batch)

    def measure(self, batch: Batch) -> dict[str, NDArray]:
        """The magnetisation is (q f − 1)/(q − 1), with f the share of the commonest state."""
        q, bond = self.theory.states, float(self.theory.bond)
        census = np.empty((len(batch), q), np.float32)
        self._survey(batch.fields, batch.state, self._steps, self._cuts, bond, census)
        return {
            "magnetisation": (q / math.prod(self.tiling.extents) * census.max(axis=1) - 1) / (q - 1)
        }

    def export(self, batch: Batch, chain: int) -> NDArray:
        states = np.empty(self._sites.size, np.intp)
        states[self._sites] = batch.field(chain)[:, : self.tiling.lanes]
        return self.theory.values[states].reshape(self.tiling.extents)

    def restore(self, batch: Batch, chain: int, configuration: NDArray) -> None:
        states = (np.ravel(configuration) - self.theory.values[0]) // np.diff(self.theory.values)[0]
        batch.field(chain)[:, : self.tiling.lanes] = states[self._sites]
