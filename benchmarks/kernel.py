"""The shipped kernels, with their tallies on, beside plain C on the same core.

python -m benchmarks.kernel [L …]

Each figure is the best of several short tries, and the contenders take turns.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from llvmlite import binding

import llr_mpi
from llr_mpi.models.base import TALLIES
from llr_mpi.sampling.choice import method_of

Timer = Callable[[], dict[str, float]]  # one try: nanoseconds an update, by name
TRIES = 7
BASE = {"repeats": 1, "sweeps": 1, "seed": 1}


def compiled(folder: str, source: str, *flags: str) -> str:
    program = f"{folder}/{source}{''.join(flags)}"
    options = ["-O3", "-march=native", "-ffast-math", *flags]
    subprocess.run(
        ["cc", *options, Path(__file__).with_name(source), "-o", program, "-lm"], check=True
    )
    return program


def shipped(name: str, **keys: object) -> Timer:
    """The first chain of a job, in rounds of ten sweeps, or of 100 for spins."""
    job = llr_mpi.load_job(BASE | keys)
    theory, method = job.theory(), method_of(job, range(1))
    model, sweeps = theory.model(job.moves), 100 if theory.levels else 10
    batch, tallies, rounds = model.cold(range(1)), np.zeros(1, TALLIES), iter(range(10**9))
    model.advance(batch, method.weights, tallies, 0, 0, 20 * sweeps)
    if job.flat:
        method.gain[:] = 0
    count = 1 + 3 * 10**7 // (sweeps * theory.variables)

    def timer() -> dict[str, float]:
        start = time.perf_counter()
        for _ in range(count):
            model.advance(batch, method.weights, tallies, 1, next(rounds), sweeps, method.tables)
        return {name: 1e9 * (time.perf_counter() - start) / (count * sweeps * theory.variables)}

    return timer


def best(*timers: Timer) -> dict[str, float]:
    tries = [{k: v for timer in timers for k, v in timer().items()} for _ in range(TRIES)]
    return {name: min(one[name] for one in tries) for name in tries[0]}


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def links(yardstick: str, extent: int) -> None:
    def plain() -> dict[str, float]:
        arguments = [yardstick, *[str(extent)] * 4, "1.01", str(max(32, 10**6 // extent**4))]
        return json.loads(subprocess.check_output(arguments))

    def within(half_width: float) -> dict[str, object]:
        e = 0.64 + np.array([-1, 1]) * half_width / (6 * extent**4)
        return {"intervals": [e.tolist()]}

    keys = {"model": "u1", "lattice": [extent] * 4, "overrelaxation": 0}
    canonical = keys | {"method": "canonical", "betas": [1.0]}
    once = plain()
    ns = best(
        *[lambda: {k: v for k, v in (plain() if extent < 16 else once).items() if "_ns" in k}],
        shipped("30", **keys | within(30)),
        shipped("7", **keys | within(7)),
        shipped("canonical", **canonical),
        shipped("multicanonical", **keys, method="multicanonical", energy_range=[0.59, 0.69]),
        shipped("heat bath", **canonical, update="heat-bath"),
        shipped("mixed", **keys | within(30) | {"overrelaxation": 9}),
    )
    c_hit, c_reflect = ns["metropolis_ns"], ns["overrelax_ns"]
    reflect = (10 * ns["mixed"] - ns["30"]) / 9  # one sweep in ten is Metropolis
    names = ("30", "7", "canonical", "multicanonical", "heat bath")
    hits = (f"{ns[name]:.2f} ({c_hit / ns[name]:.1f}×)" for name in names)
    row(
        extent,
        f"{c_hit:.1f}",
        *hits,
        f"{c_reflect:.1f}",
        f"{reflect:.2f} ({c_reflect / reflect:.1f}×)",
    )


def spins(folder: str, states: int, e: float) -> None:
    """At 64×64, in an interval of 17 levels at the transition."""
    program = compiled(folder, "spins.c", "-DL=64", f"-DQ={states}")

    def plain() -> dict[str, float]:
        found = json.loads(subprocess.check_output([program, f"{np.log(1 + states**0.5)}", "2000"]))
        return {f"C {rule}": one["ns"] for rule, one in found.items()}

    keys = {"model": "ising"} if states == 2 else {"model": "potts", "states": states}
    width = 16 * (4 if states == 2 else 1) / 8192
    keys |= {"lattice": [64, 64], "intervals": [[e, e + width]]}
    rules = ("heat-bath", "metropolis")
    ns = best(plain, *(shipped(rule, **keys, update=rule) for rule in rules))
    cells = ((f"{ns[f'C {r}']:.1f}", f"{ns[r]:.2f} ({ns[f'C {r}'] / ns[r]:.1f}×)") for r in rules)
    row("Ising" if states == 2 else f"Potts, q = {states}", *(c for pair in cells for c in pair))


def main(extents: list[int]) -> None:
    print(f"{os.environ.get('NUMBA_CPU_NAME') or binding.get_host_cpu_name()}; ns an update\n")
    with tempfile.TemporaryDirectory() as folder:
        row(
            "L",
            "C Metropolis",
            "Δ = 30",
            "Δ = 7",
            "canonical",
            "multicanonical",
            "heat bath",
            "C over-relaxation",
            "over-relaxation",
        )
        print("|---" * 9 + "|")
        yardstick = compiled(folder, "yardstick.c")
        for extent in extents:
            links(yardstick, extent)
        print(
            "\n| 64×64 | C heat bath | heat bath | C Metropolis | Metropolis |\n" + "|---" * 5 + "|"
        )
        spins(folder, 2, 0.703125)
        spins(folder, 10, 0.65625)


if __name__ == "__main__":
    main([int(word) for word in sys.argv[1:]] or [8, 12, 16, 20])
