"""How long a cold start is remembered in the middle of the transition.

python -m benchmarks.thermalisation L REPEATS SWEEPS DIR
"""

import sys

import numpy as np

import llr_mpi
from llr_mpi.results import Repeats
from llr_mpi.storage.folder import Folder


def main(extent: str, repeats: str, sweeps: str, out: str) -> None:
    keys = {"model": "u1", "lattice": [extent] * 4, "intervals": [[0.6418, 0.6422]], "seed": 1}
    job = llr_mpi.load_job(keys | {"repeats": repeats, "sweeps": sweeps, "thermalisation": 200})
    llr_mpi.run(job, out)
    slopes = Repeats(Folder(out), job).averages.slopes[..., 0]
    print(f"default thermalisation: {job.theory().thermalisation(0.6418, 0.6422)} sweeps")
    for block, a in enumerate(slopes.T, 1):
        error = a.std(ddof=1) / np.sqrt(len(a))
        print(
            f"up to sweep {block * job.sweeps // slopes.shape[1]}: a = {a.mean():.5f} ± {error:.5f}"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
