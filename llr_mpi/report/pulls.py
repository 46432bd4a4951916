"""Runs of one model on one lattice, held against each other."""

import math
from dataclasses import dataclass

from llr_mpi.analysis.estimates import Estimate
from llr_mpi.report.curves import Curves, Points
from llr_mpi.report.summary import estimate_text

STRIDE = 6  # of a curve's couplings


@dataclass(frozen=True)
class Pull:
    run: Points
    reference: Points
    beta: float
    quantity: str
    estimates: tuple[Estimate, Estimate]

    @property
    def pull(self) -> float:
        one, other = self.estimates
        return (one.value - other.value) / math.hypot(one.error or 0, other.error or 0)


def pulls_of(runs: list[Points]) -> list[Pull]:
    """The reference is a lattice's first run with a density of states, or else its first."""
    found = []
    systems = [job.system() if (job := r.run.source.job) else None for r in runs]
    for run, system in zip(runs, systems, strict=True):
        alike = [r for r, other in zip(runs, systems, strict=True) if system and other == system]
        reference = min(alike, key=lambda r: not isinstance(r, Curves), default=run)
        if reference is run:
            continue
        own = run.couplings[STRIDE // 2 :: STRIDE] if isinstance(run, Curves) else run.couplings
        for mine, theirs in zip(own, reference.at([c.beta for c in own]), strict=False):
            for name in ("energy", "specific_heat"):
                one, other = mine.estimates[name], theirs.estimates[name]
                if one and other and one.error and other.error:
                    found.append(Pull(run, reference, mine.beta, name, (one, other)))
    return found


def rows(pulls: list[Pull]) -> list[list[str]]:
    """The table of pulls, with its headings as the first row."""
    table = [
        [
            *(p.run.label, p.reference.label, p.quantity.replace("_", " "), f"{p.beta:.7g}"),
            *(*map(estimate_text, p.estimates), f"{p.pull:+.1f}"),
        ]
        for p in pulls
    ]
    return table and [["run", "reference", "quantity", "β", "value", "reference's", "pull"], *table]
