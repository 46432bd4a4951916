"""The analysis of chains at fixed couplings."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from llr_mpi.analysis import health
from llr_mpi.analysis.averages import BLOCKS, Averages
from llr_mpi.analysis.bootstrap import RESAMPLES, resampling_weights, standard_error
from llr_mpi.analysis.estimates import Coupling, Estimate, Microcanonical, Results, Verdict
from llr_mpi.analysis.reweighting import observed_names, with_susceptibilities
from llr_mpi.analysis.slopes import Check
from llr_mpi.analysis.table import NO_INTERVALS
from llr_mpi.models.base import Theory

SHORTEST = 50  # the sweeps of a repeat, in units of τ
FEWEST_WALLS = 10  # pairs of them in a whole run, if they count
MOMENTS = ("x", "xx", "xxx", "xxxx")
NO_DENSITY = "a canonical run has no density of states; use method: llr for that"


class FixedCouplings:
    """`spread` is the highest E less the lowest that was recorded at each of the `betas`.

    Errors come from the scatter of repeats; with three or fewer, from that of their eighths.
    """

    def __init__(
        self, averages: Averages, system: Theory, betas: Sequence[float], spread: NDArray
    ) -> None:
        self.averages, self.system, self.betas, self.spread = averages, system, list(betas), spread
        self.samples: dict[str, NDArray] = {}  # the resamples behind the latest `results`
        self.sweeps = averages.iteration_sweeps * np.mean(averages.lengths)
        self.names = [
            "energy",
            "specific_heat",
            "binder",
            *observed_names(averages.observables, system),
        ]

    @cached_property
    def tau(self) -> NDArray:
        """The integrated autocorrelation time of E, in sweeps: Var(block) = 2τ Var E/length."""
        blocks = self.averages.blocks["x"].reshape(-1, len(self.betas))
        return self.sweeps / BLOCKS / 2 * blocks.var(axis=0, ddof=1) / self._variance

    @cached_property
    def _variance(self) -> NDArray:
        x, xx = (self.averages.mean(name).mean(axis=0) for name in ("x", "xx"))
        return np.maximum(xx - x**2, 1e-300)

    @cached_property
    def checks(self) -> list[Check]:
        averages, betas, transition = self.averages, np.array(self.betas), self.system.first_order
        x, xx = (averages.blocks[name].reshape(-1, len(betas)) for name in ("x", "xx"))
        still = np.mean(xx - x**2 <= 1e-10 * xx, axis=0) > 1 / 2
        stuck = averages.mean("x").var(axis=0) > self._variance / 2
        if transition:
            gap = transition.latent_heat * self.system.terms
            stuck |= transition.holds(betas) & (self.spread < gap)
        effect, rate = self.system.domain_walls(betas)
        error = standard_error(xx - 2 * x * x.mean(axis=0))  # of Var E
        walls = (effect > error / 2) & (rate * self.sweeps * averages.repeats < FEWEST_WALLS)
        drifts = health.drifting(averages.blocks["x"] / np.sqrt(self._variance))
        figure = f"τ of E is {self.tau.max():.3g} sweeps at most, of {self.sweeps:.0f} in a repeat"
        others, enough = "Raise sweeps, or use method: llr", averages.iterations >= BLOCKS
        return [
            Check("moving", "an energy that hardly ever changed", still & enough, others),
            Check("phases", "a chain that is stuck in one phase", stuck & enough, others),
            Check(
                "length",
                "a run that is too short for its τ",
                (SHORTEST * self.tau > self.sweeps) | (not enough),
                f"Raise sweeps, to {SHORTEST} τ and {BLOCKS} iterations at least",
                figure,
            ),
            Check("drift", "a drift of the energy", drifts & enough, health.LONGER),
            Check(
                "domain_walls",
                "weight in domain walls, which a chain is too slow to make",
                walls & ~still & enough,
                "Use method: multicanonical, with a range that reaches into the disordered phase",
            ),
        ]

    def _quantities(self, means: dict[str, NDArray], chain: int) -> NDArray:
        """[row, quantity], from the means[name][row] of one chain."""
        terms, centre = self.system.terms, self.averages.intervals.centre[chain]
        x, xx, xxx, xxxx = (means[name] for name in MOMENTS)
        square = centre**2 + 2 * centre * x + xx
        spread = 4 * centre**2 * (xx - x**2) + 4 * centre * (xxx - x * xx) + xxxx - xx**2  # Var E²
        found = {name: means[f"observed_{name}"] for name in self.averages.observables}
        found |= {"energy": (centre + x) / terms, "specific_heat": (xx - x**2) / terms}
        found["binder"] = (2 - spread / square**2) / 3
        found = with_susceptibilities(found, self.system)
        return np.column_stack([found[name] for name in self.names])

    def _estimates(self, chain: int) -> dict[str, Estimate | None]:
        averages = self.averages
        first = int(averages.thermalisation < 5 * self.tau[chain])  # that block thermalises too
        needed = (*MOMENTS, *(f"observed_{name}" for name in averages.observables))
        blocks = {name: averages.blocks[name][:, first:, chain] for name in needed}
        units = {
            n: v.mean(axis=1) if averages.repeats > 3 else v.ravel() for n, v in blocks.items()
        }
        weights = resampling_weights(len(units["x"]), RESAMPLES)
        (values,) = self._quantities({n: v.mean(keepdims=True) for n, v in units.items()}, chain)
        samples = self._quantities({name: weights @ v for name, v in units.items()}, chain)
        floor = np.isin(self.names, self.system.sectors) / sum(averages.lengths)
        errors = np.maximum(floor, samples.std(axis=0, ddof=1))
        labels = (f"{name} at β = {self.betas[chain]}" for name in self.names)
        self.samples |= zip(labels, samples.T, strict=True)
        tau, unsure = float(self.tau[chain]), (2 / (BLOCKS * averages.repeats - 1)) ** 0.5
        found = zip(
            self.names, map(Estimate, values.tolist(), errors.tolist(), strict=True), strict=True
        )
        return {**dict(found), "tau": Estimate(tau, tau * unsure)}

    def results(self, betas: Sequence[float] = (), energies: Sequence[float] = ()) -> Results:
        """The estimates at these couplings; by default, at all that were run."""
        results, self.samples = Results(self.averages.repeats, NO_INTERVALS), {}
        results.health = [Verdict(c.key, not c.where.any(), c.figure) for c in self.checks]
        for beta in map(float, betas if len(betas) else self.betas):
            reason = self._fault(beta)
            nothing = dict.fromkeys([*self.names, "tau"])
            found = nothing if reason else self._estimates(self.betas.index(beta))
            results.couplings.append(Coupling(beta, found))
            if reason:
                results.notes.append(f"Withheld: everything at β = {beta}, as {reason}.")
        for e in energies:
            results.microcanonical.append(Microcanonical(e))
            results.notes.append(f"Withheld: everything at e = {e}, as {NO_DENSITY}.")
        results.notes.append(f"Withheld: the transition, as {NO_DENSITY}.")
        return results

    def _fault(self, beta: float) -> str:
        if beta not in self.betas:
            return "that is not one of the job's betas, and a canonical run is not reweighted"
        failed = (check for check in self.checks if check.where[self.betas.index(beta)])
        return next((f"there is {check.fault}. {check.remedy}" for check in failed), "")
