"""The shipped kernel, with its tallies on, beside plain C on the same core.

python -m benchmarks.kernel [L …]
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from llvmlite import binding

from llr_mpi.models.base import TALLIES, WEIGHTS
from llr_mpi.models.u1.model import U1Model


def yardstick(extent: int) -> tuple[float, float]:
    """Nanoseconds a link of Metropolis and of over-relaxation in C, at best of three."""
    with tempfile.TemporaryDirectory() as folder:
        program, source = f"{folder}/yardstick", Path(__file__).with_name("yardstick.c")
        flags = ["-O3", "-march=native", "-ffast-math"]
        subprocess.run(["cc", *flags, source, "-o", program, "-lm"], check=True)
        arguments = [program, *[str(extent)] * 4, "1.01", str(max(32, 10**6 // extent**4))]
        runs = [json.loads(subprocess.check_output(arguments)) for _ in range(3)]
    return min(r["metropolis_ns"] for r in runs), min(r["overrelax_ns"] for r in runs)


def kernel(extent: int, half_width: float, overrelaxation: int) -> float:
    """Nanoseconds a link at e = 0.64, in rounds of ten sweeps, at best of seven."""
    model = U1Model((extent,) * 4, overrelaxation)
    batch, tallies, centre = model.cold(range(1)), np.zeros(1, TALLIES), 0.64 * model.terms
    weights = np.array([(-1.01, centre, centre - half_width, centre + half_width)], WEIGHTS)
    model.advance(batch, weights, tallies, 0, 0, 200)
    rounds, times = 1 + 10**6 // extent**4, []
    for attempt in range(7):
        start = time.perf_counter()
        for round_ in range(rounds):
            model.advance(batch, weights, tallies, attempt + 1, round_, 10)
        times.append(time.perf_counter() - start)
    return 1e9 * min(times) / (rounds * 10 * 4 * extent**4)


def main(extents: list[int]) -> None:
    wide = binding.get_host_cpu_features().get("avx512f")
    print(f"{binding.get_host_cpu_name()}, {'with' if wide else 'without'} AVX-512; ns a link\n")
    print("| L | C Metropolis | Δ = 30 | Δ = 7 | C over-relaxation | over-relaxation |")
    print("|---|---|---|---|---|---|")
    for extent in extents:
        c_hit, c_overrelax = yardstick(extent)
        hits = [kernel(extent, half_width, 0) for half_width in (30, 7)]
        overrelax = (10 * kernel(extent, 30, 9) - hits[0]) / 9  # one sweep in ten is Metropolis
        cells = [f"{c_hit:.1f}", *(f"{ns:.2f} ({c_hit / ns:.1f}×)" for ns in hits)]
        cells += [f"{c_overrelax:.1f}", f"{overrelax:.2f} ({c_overrelax / overrelax:.1f}×)"]
        print(f"| {extent} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main([int(word) for word in sys.argv[1:]] or [8, 12, 16, 20])
