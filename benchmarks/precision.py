"""The 8⁴ specific-heat peak: is it right, and what does an error of 2e-5 cost?

python -m benchmarks.precision paper-08 results/paper-08
python -m benchmarks.precision u1-8-packed results/packed 100     (with that many repeats)
"""

import sys

import numpy as np

import llr_mpi
from llr_mpi.report.summary import with_error

PUBLISHED, PUBLISHED_ERROR = 1.00741, 1e-5  # Arnold, Lippert, Schilling and Neuhaus


def main(name: str, out: str, repeats: str | None = None) -> None:
    job = llr_mpi.load_job(f"jobs/{name}.yaml").model_dump()
    llr_mpi.run(job | {"repeats": repeats or job["repeats"], "keep_configurations": False}, out)
    results = llr_mpi.analyze(out)
    beta, seconds = results.specific_heat_peak.beta, results.cpu_seconds
    pull = (beta.value - PUBLISHED) / np.hypot(beta.error, PUBLISHED_ERROR)
    cost = seconds * (beta.error / 2e-5) ** 2
    print(f"peak {with_error(beta.value, beta.error)}, {pull:+.1f}σ from {PUBLISHED}(1)")
    print(f"{results.repeats} repeats, {results.updates:.3g} updates, {seconds:.0f} CPU-seconds")
    spread = np.sqrt(2 / (results.repeats - 1))
    print(f"2e-5 costs {cost:.0f} ± {cost * spread:.0f} CPU-seconds, thermalisation included")
    print(*results.notes, sep="\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
