"""Var(a) × CPU-seconds of one interval at 8⁴ and e = 0.64, without exchange or thermalisation.

python -m benchmarks.variance

Six intervals that only touch can swap nothing, and give the second estimate its dG/dE.
"""

import tempfile

import numpy as np

import llr_mpi
from llr_mpi.planning.stages import TUNED

JOB = {"model": "u1", "lattice": [8] * 4, "energy_range": [0.635, 0.645], "intervals": 6}
JOB |= TUNED | {"overlap": 0, "repeats": 24, "sweeps": 9600, "seed": 1}

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as out:
        for estimate in ("robbins-monro", "combined"):
            llr_mpi.run(JOB | {"estimate": estimate}, out, threads=1, quiet=True)
            run = llr_mpi.load(out)
            cost, a = run.source.cost, run.slopes.a
            update = cost["kernel_seconds"] / cost["updates"]
            figure = a.var(axis=0, ddof=1).mean() * update * JOB["sweeps"] * 4 * 8**4
            unsure = np.sqrt(2 / (a.size - a.shape[1]))
            print(f"{estimate}: {figure:.1e} ± {unsure:.0%}, at {1e9 * update:.2f} ns an update")
