"""Do runs with a `target_error` meet it, scatter as they say, and cost what `plan` forecasts?

python -m benchmarks.targets [RUNS [L [TARGET]]]
"""

import sys
import tempfile

import numpy as np

import llr_mpi
from llr_mpi.report.summary import with_error


def one(extent: int, target: float, seed: int) -> tuple[float, ...]:
    job = {"model": "u1", "lattice": [extent] * 4, "target_error": target, "seed": seed}
    with tempfile.TemporaryDirectory() as out:
        llr_mpi.run(job, out, threads=1, only_pilots=True, quiet=True)
        plan = llr_mpi.plan(job, out, quiet=True)
        llr_mpi.run(job, out, threads=1, quiet=True)
        results = llr_mpi.analyze(out)
    peak, seconds = results.specific_heat_peak.beta, results.cpu_seconds
    print(with_error(peak.value, peak.error), f"{seconds:.0f} s", *results.notes, flush=True)
    return peak.value, peak.error, seconds / plan.cpu_seconds, results.repeats


def main(runs: str = "20", extent: str = "6", target: str = "8e-5") -> None:
    rows = [one(int(extent), float(target), seed) for seed in range(int(runs))]
    beta, error, cost, repeats = np.transpose(rows)
    pulls = (beta - beta.mean()) / error
    width, expected = pulls.std(ddof=1), np.sqrt(np.mean((repeats - 1) / (repeats - 3)))
    print("mean:", with_error(beta.mean(), beta.std(ddof=1) / np.sqrt(len(beta))))
    print(
        f"width of the pulls: {width:.2f}, for {expected:.2f} ± {(2 * len(beta) - 2) ** -0.5:.2f}"
    )
    for name, ratio in (("error/target", error / float(target)), ("CPU time/forecast", cost)):
        print(f"{name}: {ratio.mean():.2f} on average; all: {np.sort(ratio).round(2)}")


if __name__ == "__main__":
    main(*sys.argv[1:])
