"""Whole commands, timed from outside, start-up included.

python -m benchmarks.commands [NAME …]     with names from BENCHMARKS; by default, all
"""

import sys
import tempfile
import timeit
from functools import partial
from pathlib import Path

import numpy as np

import llr_mpi
from benchmarks.harness import stored_cost, timed
from llr_mpi.models.base import TALLIES, WEIGHTS, Moves
from llr_mpi.models.u1.model import U1Model
from llr_mpi.resources import checkpoint_bytes
from tests.support.commands import command, stored_bits, write_job
from tests.support.synthetic import Synthetic

EIGHT = {"lattice": [8] * 4, "energy_range": [0.55, 0.69], "repeats": 1}


def run(
    folder: Path, name: str, *options: object, ranks: int | None = None, **keys: object
) -> tuple[float, float]:
    job = write_job(folder, **keys)
    return timed(command("run", job, "--out", folder / name, *options, ranks=ranks))


def startup(folder: Path) -> None:
    tiny = {**EIGHT, "intervals": 8, "sweeps": 1, "thermalisation": 0}
    print(f"--help: {min(timed(command('--help'))[0] for _ in range(5)):.2f} s")
    for ranks in (None, 2):
        seconds, megabytes = min(run(folder, f"{ranks}-{i}", ranks=ranks, **tiny) for i in range(4))
        print(f"the least run, on {ranks or 1} rank(s): {seconds:.2f} s, {megabytes:.0f} MB")


def kernel_share(folder: Path) -> None:
    for intervals, sweeps in ((40, 32000), (512, 1400)):
        keys = {**EIGHT, "intervals": intervals, "sweeps": sweeps}
        seconds, megabytes = run(folder, str(intervals), "--threads", 1, **keys)
        share = stored_cost(folder / str(intervals))["kernel_seconds"] / seconds
        print(
            f"{intervals} intervals: {seconds:.0f} s, {share:.1%} in the kernel, {megabytes:.0f} MB"
        )


def observables(_: Path) -> None:
    """The survey, which measures the default observables, beside the sweeps of an iteration."""
    for extents in ((4,) * 4, (8,) * 4, (20,) * 4, (16,) * 3, (64,) * 2):
        model = U1Model(extents, Moves(overrelaxation=1))
        batch, tallies = model.cold(range(8)), np.zeros(8, TALLIES)
        weights = np.array([(-1.0, 0.6 * model.terms, -np.inf, np.inf)] * 8, WEIGHTS)
        sweeps = partial(model.advance, batch, weights, tallies, 0, 0, 100)
        calls = sweeps, partial(model.survey, batch, weights, 0, 0)
        seconds = [min(timeit.repeat(call, number=1, repeat=2)) for call in calls]
        print(f"observables on {extents}: {seconds[1] / sum(seconds):.1%} of a run")


def linear(_: Path) -> None:
    """The analysis alone, on synthetic slopes, at ten times the intervals or the repeats."""
    truth = Synthetic()
    for count, repeats in ((512, 20), (5120, 20), (512, 200)):
        averages = truth.averages(count=count, repeats=repeats)
        seconds = timeit.timeit(lambda a=averages: truth.analysis(a).results(), number=1)
        print(f"the analysis of {count} intervals × {repeats} repeats: {seconds:.1f} s")


def two_cores(folder: Path) -> None:
    keys = {**EIGHT, "intervals": 40, "sweeps": 32000}
    one, _ = run(folder, "one", ranks=1, **keys)
    ranks, _ = run(folder, "ranks", ranks=2, **keys)
    threads, _ = run(folder, "threads", "--threads", 2, **keys)
    print(f"one rank {one:.0f} s; two ranks {one / ranks:.2f}×; two threads {one / threads:.2f}×")


def many_ranks(folder: Path) -> None:
    keys = {**EIGHT, "intervals": 64, "sweeps": 200, "thermalisation": 200}
    run(folder, "one", **keys)
    seconds, megabytes = run(folder, "many", ranks=64, **keys)
    same = stored_bits(folder / "many") == stored_bits(folder / "one")
    print(f"64 ranks on 64 intervals: {seconds:.0f} s, {megabytes:.0f} MB, same bits: {same}")


def checkpoints(folder: Path) -> None:
    keys = {"lattice": [20] * 4, "energy_range": [0.59, 0.69], "intervals": 512, "repeats": 1}
    _, megabytes = run(
        folder, "big", ranks=2, **keys, sweeps=1, iteration_sweeps=10, thermalisation=0
    )
    job, seconds = (
        llr_mpi.load_job(folder / "job.yaml"),
        stored_cost(folder / "big")["storage_seconds"] / 2,
    )
    print(
        f"a checkpoint of 512 × 20⁴ on two ranks: {seconds:.1f} s, "
        f"{seconds / job.checkpoint_seconds:.2%} of the period; a rank holds {megabytes:.0f} MB, "
        f"with {checkpoint_bytes(job) / 2e6:.0f} MB of lattices"
    )


def reading(folder: Path) -> None:
    keys = {
        "energy_range": [0.35, 0.79],
        "repeats": 20,
        "iteration_sweeps": 10,
        "thermalisation": 200,
    }
    run(folder, "out", **keys, intervals=512, sweeps=2000)
    for name in ("status", "analyze", "export", "report"):
        seconds, megabytes = min(timed(command(name, folder / "out")) for _ in range(2))
        print(
            f"{name}, 512 intervals × 20 repeats × 200 steps: {seconds:.2f} s, {megabytes:.0f} MB"
        )


BENCHMARKS = (
    startup,
    kernel_share,
    observables,
    two_cores,
    many_ranks,
    checkpoints,
    reading,
    linear,
)

if __name__ == "__main__":
    for benchmark in BENCHMARKS:
        if benchmark.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            with tempfile.TemporaryDirectory() as scratch:
                benchmark(Path(scratch))
                sys.stdout.flush()
