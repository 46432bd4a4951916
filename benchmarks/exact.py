"""Spin models against exact solutions, on lattices too large for the tests.

python -m benchmarks.exact ising FOLDER     Kaufman's energy and specific heat, up to 64×64
python -m benchmarks.exact potts FOLDER     Baxter's β_c and latent heat at q = 10
"""

import math
import sys
from pathlib import Path

import llr_mpi
from llr_mpi.models.potts.theory import PottsTheory
from llr_mpi.report.limits import describe
from llr_mpi.report.summary import estimate_text
from llr_mpi.validation.checks import ISING_CRITICAL
from llr_mpi.validation.exact import ising_plane


def beside(estimate, exact: float) -> str:
    pull = (estimate.value - exact) / estimate.error
    return f"{estimate_text(estimate)} | {exact:.6f} | {pull:+.1f}"


def ising(folder: Path) -> None:
    betas = [0.2, 0.42, ISING_CRITICAL, 0.46, 0.7]
    print("| L | ⟨e⟩ at β_c | exact | pull | C | exact | pull | largest of 10 pulls | CPU-s |")
    for extent in (8, 16, 32, 64):
        job = {"model": "ising", "lattice": [extent] * 2, "energy_range": [-0.3, 1], "seed": extent}
        job |= {"intervals": extent, "repeats": 16, "sweeps": 20000}
        llr_mpi.run(job, out := folder / f"ising-{extent}", threads=1, quiet=True)
        results = llr_mpi.analyze(out, betas)
        pairs = [
            list(zip((c.energy, c.specific_heat), ising_plane(extent, extent, c.beta), strict=True))
            for c in results.couplings
        ]
        worst = max(abs(found.value - exact) / found.error for two in pairs for found, exact in two)
        cells = " | ".join(beside(*pair) for pair in pairs[2])
        print(f"| {extent} | {cells} | {worst:.1f} | {results.cpu_seconds:.0f} |", flush=True)


def potts(folder: Path) -> None:
    job, runs = llr_mpi.load_job("jobs/potts-10.yaml").model_dump(exclude_unset=True), []
    for extent in (16, 20, 24, 32, 40, 48):
        keys = {"lattice": [extent] * 2, "sweeps": max(10**6, 1000 * extent**2), "seed": extent}
        keys["repeats"] = 32  # with few, the errors are too unsure to weigh a fit
        llr_mpi.run(job | keys, out := folder / f"potts-{extent}", threads=1, quiet=True)
        results = llr_mpi.analyze(out)
        peak = results.specific_heat_peak
        cells = map(estimate_text, (peak.beta, peak.height, results.tunnelling_time))
        print(f"| {extent} | {' | '.join(cells)} | {results.cpu_seconds:.0f} |", flush=True)
        runs.append(out)
    found = llr_mpi.extrapolate(runs)
    print(describe(found))
    print("β_c:", beside(found.beta_c, math.log(1 + math.sqrt(10))))
    print(
        "latent heat:", beside(found.latent_heat, PottsTheory((2, 2), 10).first_order.latent_heat)
    )


if __name__ == "__main__":
    {"ising": ising, "potts": potts}[sys.argv[1]](Path(sys.argv[2]))
