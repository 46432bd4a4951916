"""One rank's chains in one repeat: entry, rounds of sweeps and swaps, and iterations."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from llr_mpi.cost import Meter
from llr_mpi.errors import InputError
from llr_mpi.job import Job
from llr_mpi.models.base import TALLIES, Model
from llr_mpi.observables import Observable, evaluate
from llr_mpi.parallel.world import World, block
from llr_mpi.sampling.choice import hot_starts, method_of
from llr_mpi.sampling.exchange import Exchange
from llr_mpi.schedule import Schedule
from llr_mpi.vector.random import repeat_key

ENTRY, MAIN = range(2)  # the stages, each with its own random numbers
ENTRY_SWEEPS, ENTRY_ROUNDS = 4, 2500


@dataclass
class Workplace:
    """What one rank's chains run on, and what they measure for the user."""

    model: Model
    world: World
    threads: int
    meter: Meter
    observables: dict[str, Observable]


class Chains:
    def __init__(self, job: Job, repeat: int, place: Workplace) -> None:
        model, world, threads, meter = place.model, place.world, place.threads, place.meter
        self.model, self.meter, self.theory = model, meter, job.theory()
        self.observables, self.exchanging = place.observables, not job.betas
        self.schedule, self.round, self.iteration = Schedule.of(job), 0, 0
        self.entry_key, self.key = (repeat_key(job.seed, s, repeat) for s in (ENTRY, MAIN))

        self.mine = world.share(len(job.grid()))
        self.method, self.hot = method_of(job, self.mine), hot_starts(job, repeat)[self.mine]
        self.weights, self.tables = self.method.weights, self.method.tables
        self.batch, self.tallies = model.cold(self.mine), np.zeros(len(self.mine), TALLIES)
        self.exchange = Exchange(world, self.batch, self.weights, self.tables, self.key, meter)

        blocks = (block(len(self.mine), thread, threads) for thread in range(threads))
        self._parts = [slice(part.start, part.stop) for part in blocks if part]
        self._pool = ThreadPoolExecutor(threads)

    @property
    def arrays(self) -> dict[str, NDArray]:
        """Views of all that a checkpoint needs besides the configurations and the round."""
        state = {name: self.batch.state[name] for name in ("energy", "walker")}
        return {
            **state,
            **self.method.arrays,
            "tallies": self.tallies,
            "swaps": self.exchange.swaps,
        }

    def export(self, chain: int) -> NDArray:
        return self.model.export(self.batch, chain)

    def restore(self, chain: int, configuration: NDArray) -> None:
        self.model.restore(self.batch, chain, configuration)

    def _on_threads[T](self, work: Callable[[slice], T]) -> list[T]:
        with self.meter.timing("kernel"):
            others = [self._pool.submit(work, part) for part in self._parts[1:]]
            return [work(self._parts[0]), *(other.result() for other in others)]

    def enter(self) -> None:
        """Bring each first configuration into its interval."""
        sweeps = self._on_threads(lambda p: sum(map(self._enter, range(p.start, p.stop))))
        self.meter.cost["updates"] += sum(sweeps) * self.theory.variables

    def _enter(self, chain: int) -> int:
        one = slice(chain, chain + 1)
        batch, weights, unused = self.batch[one], self.weights[one], np.zeros(1, TALLIES)
        lower, upper = weights["lower"][0], weights["upper"][0]
        e = weights["centre"][0] / self.theory.terms
        if self.hot[chain] or e < self.theory.disordered_energy:  # the others are at e = 1 already
            rng = np.random.default_rng([self.entry_key, self.mine[chain]])
            self.restore(
                chain, self.theory.disordered(rng) if self.hot[chain] else self.theory.ordered(e)
            )
            self.model.measure(batch)
        for round_ in range(ENTRY_ROUNDS):
            if lower <= batch.state["energy"][0] <= upper:
                return round_ * ENTRY_SWEEPS
            self.model.advance(batch, weights, unused, self.entry_key, round_, ENTRY_SWEEPS)
        low, high, last = np.array([lower, upper, batch.state["energy"][0]]) / self.theory.terms
        key, how = ("start", " from a hot start") if self.hot[chain] else ("energy_range", "")
        raise InputError(
            f"{key}: the interval [{low:.6g}, {min(high, 1):.6g}] is unreachable{how}; "
            f"its chain stopped at e = {last:.6g}"
        )

    def step(self) -> dict[str, NDArray] | None:
        """Run one round. If that ends an iteration, return its record: a row for each chain."""
        self._on_threads(self._advance)
        self.meter.cost["updates"] += (
            len(self.mine) * self.schedule.round_sweeps * self.theory.variables
        )
        if self.exchanging:
            with self.meter.timing("exchange"):
                self.exchange(self.round)
        self.round += 1
        if self.round < self.schedule.rounds_before(self.iteration + 1):
            return None
        return self._end_iteration()

    def _advance(self, part: slice) -> None:
        chains = self.batch[part], self.weights[part], self.tallies[part]
        self.model.advance(
            *chains, self.key, self.round, self.schedule.round_sweeps, self.tables[part]
        )

    def _survey(self, part: slice) -> dict[str, NDArray]:
        return self.model.survey(
            self.batch[part], self.weights[part], self.key, self.round, self.tables[part]
        )

    def _end_iteration(self) -> dict[str, NDArray]:
        # The survey may move a configuration once it has measured it, so it comes last.
        record = self._observe() if self.observables else {}
        record["energy"] = self.batch.state["energy"].copy()
        measured = self._on_threads(self._survey)
        record |= {name: np.concatenate([part[name] for part in measured]) for name in measured[0]}
        record |= self.method.record(self.tallies)
        record["walker"] = self.batch.state["walker"].astype(np.int32)
        record["swaps"] = self.exchange.swaps.copy()

        self.method.update(self.iteration, record)
        self.tallies[:], self.exchange.swaps[:] = 0, 0
        self.iteration += 1
        return record

    def _observe(self) -> dict[str, NDArray]:
        values = np.empty((len(self.observables), len(self.mine)))
        for chain in range(len(self.mine)):
            configuration = self.export(chain)
            configuration.flags.writeable = False  # all observables share it
            values[:, chain] = [evaluate(*item, configuration) for item in self.observables.items()]
        return {f"user_{name}": row for name, row in zip(self.observables, values, strict=True)}
