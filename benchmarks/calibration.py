"""Are the error bars real? Pulls against exact values, over many small independent runs.

python -m benchmarks.calibration [RUNS]
"""

import sys
import tempfile

import numpy as np
from scipy import stats

import llr_mpi
from llr_mpi.validation import exact

REPEATS = 8
SYSTEMS = {
    "Ising 8×8": (
        {"model": "ising", "energy_range": [0, 1], "intervals": 6},
        0.44,
        exact.ising_plane(8, 8, 0.44),
    ),
    "U(1) 8×8": (
        {"model": "u1", "energy_range": [-0.05, 0.85], "intervals": 16},
        1.0,
        exact.u1_plane(64, 1.0),
    ),
}
METHODS = {
    "llr": {"sweeps": 1600},
    "canonical": {"sweeps": 3200, "energy_range": None, "intervals": None},
    "multicanonical": {"sweeps": 20000, "intervals": 1, "iteration_sweeps": 200},
    "wang-landau": {"sweeps": 10000, "intervals": 2, "exchange_sweeps": 50},
}


def pulls(job: dict, beta: float, known: tuple[float, float]) -> list[float]:
    with tempfile.TemporaryDirectory() as out:
        llr_mpi.run(job, out, threads=1, quiet=True)
        run = llr_mpi.load(out)
        (found,) = run.results().couplings if job.get("betas") else run.couplings([beta])
    estimates = zip((found.energy, found.specific_heat), known, strict=True)
    return [(one.value - value) / one.error if one else np.nan for one, value in estimates]


def main(runs: int) -> None:
    mean, variance, kurtosis = stats.t.stats(REPEATS - 1, moments="mvk")
    width = variance**0.5
    unsure = width * np.sqrt((2 + kurtosis) / (4 * runs))
    print(
        f"Student's t: mean {mean:.0f} ± {width / runs**0.5:.2f}, width {width:.2f} ± {unsure:.2f}"
    )
    print("| | method | given | ⟨e⟩: mean | width | C: mean | width |\n" + "|---" * 7 + "|")
    for name, (system, beta, known) in SYSTEMS.items():
        for method, keys in METHODS.items():
            job = system | keys | {"lattice": [8, 8], "method": method, "repeats": REPEATS}
            job |= {
                "betas": [beta] if method == "canonical" else None,
                "keep_configurations": False,
            }
            found = np.array([pulls(job | {"seed": seed}, beta, known) for seed in range(runs)])
            cells = (f"{np.nanmean(p):+.2f} | {np.nanstd(p, ddof=1):.2f}" for p in found.T)
            given = np.isfinite(found).all(axis=1).sum()
            print(f"| {name} | {method} | {given} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 100)
