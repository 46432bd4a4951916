"""What a given error costs by each method, and the figure that shows them agree.

python -m benchmarks.methods FOLDER [u1-8 | u1-12 | potts-32 …]
python -m benchmarks.methods FOLDER figure          after u1-12; it writes docs/figures/methods.png

The error is that of ⟨e⟩ at the transition, as a shift of the coupling: δβ = δ⟨e⟩/C. A canonical run
is given that coupling for free. Costs count only the sweeps that measure, as a long run would.
"""

import sys
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.figure import Figure

import llr_mpi
from llr_mpi.planning.stages import TUNED
from llr_mpi.report import figures, pulls
from llr_mpi.report.summary import estimate_text
from llr_mpi.results import Repeats
from llr_mpi.schedule import Schedule


def bundled(name: str, **changes: object) -> dict:
    return llr_mpi.load_job(f"jobs/{name}.yaml").model_dump(exclude_unset=True) | changes


def settings(system: dict, beta: float, span: list[float], **tunings: dict) -> tuple[float, dict]:
    """A tuning's name starts with its method."""
    jobs = {}
    for name, keys in tunings.items():
        method = name.split("_")[0].replace("wang", "wang-landau")
        place = {"betas": [beta]} if method == "canonical" else {"energy_range": span}
        jobs[name] = {"method": method, "repeats": 32, "seed": 1} | system | place | keys
    return beta, jobs


LLR = TUNED | {"sweeps": 2000}
WINDOWS = TUNED | {"sweeps": 13000, "estimate": "robbins-monro"}
ALONE = {"overrelaxation": 3, "sweeps": 80000}
SEARCHING = ALONE | {"sweeps": 300000, "repeats": 16}  # finding the weights takes 1e5 sweeps
LONGER = {"sweeps": 10**6, "repeats": 6, "seed": 2}
METROPOLIS = ALONE | {"update": "metropolis", "betas": [1.0102], "sweeps": 600000}
SYSTEMS = {
    "u1-8": settings(
        {"model": "u1", "lattice": [8] * 4},
        *(1.0074, [0.55, 0.69]),
        llr={"intervals": 40, **LLR},
        llr_packed={"intervals": bundled("u1-8-packed")["intervals"], **LLR},
        canonical=ALONE,
        canonical_heat_bath=ALONE | {"update": "heat-bath"},
        multicanonical=SEARCHING,
        multicanonical_windows={"intervals": 6, **WINDOWS},
        wang_landau=SEARCHING,
    ),
    "u1-12": (
        1.0102,
        {name: bundled(f"methods-12-{name}") for name in ("llr", "multicanonical", "heat-bath")}
        | {"canonical": bundled("methods-12-heat-bath", **METROPOLIS)}
        | {"wang_landau": bundled("methods-12-multicanonical", method="wang-landau", **LONGER)},
    ),
    "potts-32": settings(
        {"model": "potts", "states": 10, "lattice": [32, 32], "iteration_sweeps": 1000},
        *(1.4229, [0.33, 0.97]),
        llr={"intervals": 32, "sweeps": 16000, "exchange_sweeps": 50},
        llr_wide={"intervals": 8, "sweeps": 64000, "exchange_sweeps": 50},
        canonical={"sweeps": 1500000, "repeats": 16},
        multicanonical={"sweeps": 500000},
        multicanonical_metropolis={"sweeps": 2000000, "repeats": 16, "update": "metropolis"},
        wang_landau={"sweeps": 500000},
    ),
}
TARGET = 2e-5


def measuring_share(run, job: llr_mpi.Job) -> float:
    schedule = Schedule.of(job)
    share = 1 - schedule.rounds_before(schedule.thermal) / schedule.rounds
    if job.flat:
        share *= Repeats(run.source.folder, job).averages.mean("counted").mean()
    return share / len(job.betas or [0])


def table(folder: Path, system: str) -> None:
    beta, jobs = SYSTEMS[system]
    print(f"\n| {system} at β = {beta} | ⟨e⟩ | τ or tunnelling | CPU-s | for δβ = {TARGET:g} |")
    for name, keys in jobs.items():
        job = llr_mpi.load_job(keys | {"keep_configurations": False})
        llr_mpi.run(job, out := folder / f"{system}-{name}", threads=1, quiet=True)
        results = (run := llr_mpi.load(out)).results([beta])
        found = results.couplings[0]
        if not (found.energy and found.specific_heat):
            print(f"| {name} | {[note for note in results.notes if str(beta) in note]} |")
            continue
        shift = found.energy.error / found.specific_heat.value
        cost = results.cpu_seconds * measuring_share(run, job) * (shift / TARGET) ** 2
        time = found.estimates.get("tau") or results.tunnelling_time
        samples = job.repeats * (8 if job.betas and job.repeats < 4 else 1)
        print(
            f"| {name} | {estimate_text(found.energy)} | {time.value if time else 0:.0f} | "
            f"{results.cpu_seconds:.0f} | {cost:.0f} ± {cost * np.sqrt(2 / (samples - 1)):.0f} |",
            flush=True,
        )


def figure(folder: Path) -> None:
    runs = figures.curves_of(
        [folder / f"u1-12-{n}" for n in ("llr", "multicanonical", "heat-bath")]
    )
    compared = pulls.pulls_of(runs)
    print(*(" | ".join(row[2:] + row[:1]) for row in pulls.rows(compared)), sep="\n")
    with matplotlib.rc_context(figures.STYLE):
        picture = Figure(figsize=(4.6, 4.2), layout="constrained")
        upper, lower = picture.subplots(2, sharex=True, height_ratios=(3, 1))
        labels = ("LLR", "multicanonical", "heat bath")
        for run, label, style in zip(runs, labels, ("-", "s", "o"), strict=True):
            beta, e, error = (v[:: 3 if style == "s" else 1] for v in run.canonical("energy"))
            (line, *_) = upper.errorbar(
                beta, e, error * (style != "-"), fmt=style, markersize=2.5, label=label
            )
            own = [(p.beta, p.pull) for p in compared if p.run is run and p.quantity == "energy"]
            if own:
                lower.plot(*np.transpose(own), style, markersize=2.5, color=line.get_color())
        upper.set(ylabel=r"plaquette $\langle e \rangle$ at $12^4$")
        upper.legend()
        lower.axhspan(-1, 1, color="0.9", linewidth=0)
        lower.set(xlabel=r"$\beta$", ylabel="pull from LLR", ylim=(-4, 4))
        picture.savefig("docs/figures/methods.png", dpi=150)


if __name__ == "__main__":
    for word in sys.argv[2:] or SYSTEMS:
        figure(Path(sys.argv[1])) if word == "figure" else table(Path(sys.argv[1]), word)
