"""The paper's Table 1, from the jobs `table-08` to `table-20`.

python -m benchmarks.table FOLDER L …     run these rows, and save their slopes in benchmarks/slopes
python -m benchmarks.table                the table and β_c, from the saved slopes alone
"""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np

import llr_mpi
from llr_mpi.report.limits import describe
from llr_mpi.report.summary import estimate_text, with_error

SLOPES = Path(__file__).with_name("slopes")
# L → (β, error): Pellegrini, Langfeld, Lucini and Rago; and Arnold, Lippert, Schilling and Neuhaus
PAPER = {8: (1.00744, 2e-5), 10: (1.00939, 2e-5), 12: (1.01025, 1e-5), 14: (1.010624, 5e-6)}
PAPER |= {16: (1.010833, 4e-6), 18: (1.010948, 2e-6), 20: (1.011006, 2e-6)}
ARNOLD = {8: (1.00741, 1e-5), 10: (1.00938, 2e-5), 12: (1.01023, 1e-5), 14: (1.01063, 1e-5)}
ARNOLD |= {16: (1.01084, 1e-5), 18: (1.010943, 8e-6)}


def run_row(folder: Path, extent: int) -> None:
    """The slopes are corrected for the width, and continued to the two ends of the range."""
    llr_mpi.run(f"jobs/table-{extent:02d}.yaml", out := folder / f"table-{extent:02d}")
    results = (run := llr_mpi.load(out)).results()
    print(f"L = {extent}:", estimate_text(results.specific_heat_peak.beta), *results.notes)
    job, density = run.source.job, run.bootstrap.repeats
    cost = {"cpu_seconds": round(results.cpu_seconds), "updates": results.updates}
    cost["measuring"] = job.sweeps * job.repeats * len(job.grid()) * job.theory().variables
    e = density.knots / job.theory().terms
    rows = [
        f"{repeat},{at:.7f},{a:.7f}"
        for repeat, row in enumerate(density.slope(density.knots))
        for at, a in zip(e, row, strict=True)
    ]
    SLOPES.mkdir(exist_ok=True)
    text = "\n".join([f"# {json.dumps(cost)}", "repeat,energy,a", *rows, ""])
    (SLOPES / f"{extent:02d}.csv").write_text(text)


def table(scratch: Path) -> None:
    """Only the sweeps that measure have to grow for a smaller error."""
    print("| L | here | the paper | Arnold et al. | pulls | CPU-min | for the paper's error |")
    for path in sorted(SLOPES.glob("*.csv")):
        extent, cost = int(path.stem), json.loads(path.read_text().splitlines()[0][2:])
        llr_mpi.import_table(path, scratch / path.stem, terms=6 * extent**4, lattice=[extent] * 4)
        beta = llr_mpi.analyze(scratch / path.stem).specific_heat_peak.beta
        others = [column[extent] for column in (PAPER, ARNOLD) if extent in column]
        cells = [*(with_error(*other) for other in others), ""][:2]
        pulls = ", ".join(f"{(beta.value - b) / np.hypot(beta.error, s):+.1f}" for b, s in others)
        minutes, share = cost["cpu_seconds"] / 60, cost["measuring"] / cost["updates"]
        forecast = minutes * (1 - share + share * (beta.error / PAPER[extent][1]) ** 2)
        row = extent, estimate_text(beta), *cells, pulls, f"{minutes:.0f}", f"{forecast:.0f}"
        print("|", " | ".join(map(str, row)), "|")
    if len(folders := sorted(scratch.iterdir())) > 2:
        print(describe(llr_mpi.extrapolate(folders)))


if __name__ == "__main__":
    for word in sys.argv[2:]:
        run_row(Path(sys.argv[1]), int(word))
    with tempfile.TemporaryDirectory() as name:
        table(Path(name))
