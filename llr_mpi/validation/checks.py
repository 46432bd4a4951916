"""`validate`: short runs of every model and method, against exact values."""

import math
import shutil
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

from scipy import special

from llr_mpi.analysis.estimates import Estimate
from llr_mpi.errors import InputError
from llr_mpi.parallel import launcher
from llr_mpi.parallel.world import World
from llr_mpi.results import analyze
from llr_mpi.runner import run
from llr_mpi.validation import exact

REPEATS = 16
SIGMAS = 3.5  # for all comparisons together, so a sound program fails once in 2,000 times
LARGEST_ERROR = {"energy": 0.004, "specific_heat": 0.06, "log_rho": 0.06}  # as parts of the value
ISING_CRITICAL = math.log(1 + math.sqrt(2)) / 2


@dataclass(frozen=True)
class Case:
    """A job, and `solution(β)`. Without `beta`, it is the levels of 4×4 Ising that are checked."""

    keys: dict[str, Any]
    beta: float | None = None
    solution: Callable[[float], tuple[float, float]] | None = None

    def job(self, seed: int) -> dict[str, Any]:
        job = {"repeats": REPEATS, "seed": seed, "keep_configurations": False, **self.keys}
        if job.get("method") == "canonical":
            job |= {"betas": [self.beta], "energy_range": None, "intervals": None}
        return job


def _each_method(keys: dict[str, Any], windows: int, *known: Any) -> list[Case]:
    """A method with fewer chains gets more sweeps."""
    changes: list[dict[str, Any]] = [
        {},
        {"method": "canonical", "sweeps": 10 * keys["sweeps"]},
        {"method": "multicanonical", "intervals": 1, "sweeps": 20 * keys["sweeps"]},
        {"method": "wang-landau", "intervals": windows, "sweeps": 5 * keys["sweeps"]},
    ]
    return [Case(keys | change, *known) for change in changes]


def cases() -> list[Case]:
    plane = {
        "model": "u1",
        "lattice": [16, 16],
        "energy_range": [0.2, 0.7],
        "intervals": 24,
        "sweeps": 4000,
    }
    ising = {
        "model": "ising",
        "lattice": [16, 16],
        "energy_range": [0, 1],
        "intervals": 16,
        "sweeps": 10000,
    }
    potts = ising | {"model": "potts", "states": 3, "lattice": [4, 16], "intervals": 12}
    strong = {"model": "u1", "lattice": [8] * 4, "method": "canonical", "sweeps": 4000}
    strip = partial(exact.potts_strip, 3, 4, 16)
    return [
        *_each_method(plane, 4, 1.0, partial(exact.u1_plane, 256)),
        Case(strong, 0.3, exact.u1_strong_coupling),
        Case(strong | {"update": "heat-bath"}, 0.3, exact.u1_strong_coupling),
        Case(ising | {"lattice": [4, 4], "energy_range": [-1, 1], "intervals": 4}),
        *_each_method(ising, 4, ISING_CRITICAL, partial(exact.ising_plane, 16, 16)),
        *_each_method(potts, 3, 1.0, strip),
        Case(potts | {"update": "metropolis"}, 1.0, strip),
    ]


@dataclass(frozen=True)
class Comparison:
    """It fails if the estimate is withheld, too far off, or too uncertain to tell."""

    case: str
    quantity: str
    estimate: Estimate | None
    exact: float
    pull: float | None
    passed: bool


@dataclass(frozen=True)
class Validation:
    """`same_bits` says whether a job gave on all ranks what it gives on one thread."""

    comparisons: list[Comparison]
    largest_pull: float
    ranks: int
    same_bits: bool
    passed: bool

    def as_dict(self) -> dict[str, Any]:
        """What `validate --json` prints."""
        return asdict(self)


def measured(case: Case, out: Path) -> Iterator[tuple[str, str, Estimate | None, float]]:
    """The title of a finished case, and each quantity with its estimate and its exact value."""
    results = analyze(out, [case.beta] if case.beta else [])
    if case.beta and case.solution:
        for name, value in zip(("energy", "specific_heat"), case.solution(case.beta), strict=True):
            yield (
                results.title,
                f"{name} at β = {case.beta:.4g}",
                results.couplings[0].estimates[name],
                value,
            )
        return
    assert results.levels
    table = results.levels
    found = {e: Estimate(v, s) for e, v, s in zip(*asdict(table).values(), strict=True) if v}
    for pairs, value in zip(*exact.equal_pairs(2, (4, 4)), strict=True):
        yield (
            results.title,
            f"log_rho at e = {pairs / 16 - 1:g}",
            found.get(pairs / 16 - 1),
            float(value),
        )


def _compare(
    case: str, quantity: str, found: Estimate | None, value: float, limit: float
) -> Comparison:
    if not (found and found.error):
        return Comparison(case, quantity, found, value, None, False)
    pull = (found.value - value) / found.error
    sharp = found.error < LARGEST_ERROR[quantity.split()[0]] * abs(value)
    return Comparison(case, quantity, found, value, pull, sharp and abs(pull) < limit)


def validate(
    *, seed: int = 1, world: World | None = None, say: Callable[[str], object] = str
) -> Validation:
    """Run the checks, in a temporary folder in the working one. Under MPI, call on every rank."""
    everyone, todo = world or launcher.connect(), cases()
    home = Path(everyone.on_root(_scratch))

    def judge() -> Validation:
        run(todo[0].job(seed), home / "alone", threads=1, quiet=True, world=World())
        same = analyze(home / "alone").intervals == analyze(home / "0").intervals
        rows = [row for i, case in enumerate(todo) for row in measured(case, home / str(i))]
        limit = float(-special.stdtrit(REPEATS - 1, special.ndtr(-SIGMAS) / len(rows)))
        found = [_compare(*row, limit) for row in rows]
        return Validation(found, limit, everyone.size, same, same and all(c.passed for c in found))

    try:
        for i, case in enumerate(todo):
            say(f"run {i + 1} of {len(todo)}")
            run(case.job(seed), home / str(i), quiet=True, world=everyone)
        with everyone.abort_on_crash():
            return everyone.on_root(judge)
    finally:
        if everyone.rank == 0:
            shutil.rmtree(home, ignore_errors=True)


def _scratch() -> str:
    """All ranks must see it, which rules out /tmp on a cluster."""
    try:
        return tempfile.mkdtemp(prefix="llr-mpi-validate-", dir=Path.cwd())
    except OSError as error:
        raise InputError(f"cannot write in the working folder: {error.strerror}") from None
