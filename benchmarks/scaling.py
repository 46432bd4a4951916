"""Strong and weak scaling at 12⁴ under any launcher, and a model for many more ranks.

python -m benchmarks.scaling [--launcher "srun --mpi=pmix"] [RANKS …]

It writes results/scaling.png. The folder `results` must be visible to all ranks.
"""

import argparse
import math
import shlex
import tempfile
from pathlib import Path

from matplotlib.figure import Figure

import llr_mpi
from benchmarks.harness import stored_cost, timed
from llr_mpi.cost import Cost
from llr_mpi.parallel.launcher import cores
from llr_mpi.sampling.pacer import POLL_SECONDS
from llr_mpi.schedule import Schedule
from tests.support.commands import command, write_job

PARTS = ("kernel", "waiting", "exchange", "storage")
SPACING = 0.1 / 513  # of the paper's intervals, in e
LATENCY, BANDWIDTH, DISK = 5e-6, 1e9, 1e9  # assumed by the model: s a message, and bytes/s


def measure(launcher: str, ranks: int, intervals: int, sweeps: int) -> Cost:
    """The mean cost of a rank, with the sizes that the model needs."""
    with tempfile.TemporaryDirectory(dir="results") as name:
        span = [0.6, 0.6 + SPACING * (intervals + 1)]
        keys = {"lattice": [12] * 4, "energy_range": span, "intervals": intervals, "repeats": 1}
        path = write_job(name, **keys, sweeps=sweeps, thermalisation=400)
        run = command("run", path, "--out", name, "--threads", 1)
        seconds, _ = timed([*shlex.split(launcher), "-n", str(ranks), *run])
        job, cost = llr_mpi.load_job(path), stored_cost(Path(name))
    sizes = {"rounds": Schedule.of(job).rounds, "lattice": job.theory().field_bytes}
    sizes |= {"period": job.checkpoint_seconds, "ranks": ranks, "seconds": seconds}
    return {"messages": 0, "message_bytes": 0, **{k: v / ranks for k, v in cost.items()}, **sizes}


def table(title: str, rows: list[Cost], efficiencies: list[float]) -> None:
    print(f"\n{title}\n\n| ranks | s | efficiency | {' | '.join(PARTS)} | messages a round |")
    print("|---" * 8 + "|")
    for row, efficiency in zip(rows, efficiencies, strict=True):
        shares = " | ".join(f"{row.get(f'{p}_seconds', 0) / row['seconds']:.1%}" for p in PARTS)
        print(
            f"| {row['ranks']} | {row['seconds']:.1f} | {efficiency:.0%} | {shares} | "
            f"{row['messages'] / row['rounds']:.2f} |"
        )


def model(row: Cost) -> None:
    """From a run with one interval a rank. Its two end ranks have one neighbour, not two."""
    inner = row["ranks"] / (row["ranks"] - 1) / row["rounds"]
    messages, volume = row["messages"] * inner, row["message_bytes"] * inner
    kernel = row["kernel_seconds"] / row["rounds"]
    own = (row["waiting_seconds"] + row["exchange_seconds"]) * inner / kernel
    network = (messages * LATENCY + volume / BANDWIDTH) / kernel
    print(
        f"\nA MODEL, not a measurement. An inner rank sends {messages:.2f} messages and "
        f"{volume / 1e3:.0f} kB in a round of {1e3 * kernel:.2f} ms.\n"
        f"Assumed: {1e6 * LATENCY:.0f} µs "
        f"a message, {BANDWIDTH / 1e9:.0f} GB/s a rank, {DISK / 1e9:.0f} GB/s to disk in all.\n"
    )
    print(
        "| ranks | exchange and waiting, as measured | network | polls | checkpoints | efficiency |"
    )
    print("|---" * 6 + "|")
    for ranks in (512, 10240):  # groups of 512, which share only the disk
        polls = 2 * math.log2(512) * LATENCY / POLL_SECONDS
        shares = (own, network, polls, ranks * row["lattice"] / DISK / row["period"])
        print(
            f"| {ranks} | {' | '.join(f'{s:.2%}' for s in shares)} | {1 / (1 + sum(shares)):.0%} |"
        )


def plot(series: dict[str, list[Cost]]) -> None:
    figure = Figure(figsize=(8, 3.5), layout="constrained")
    for axes, (title, rows) in zip(figure.subplots(1, 2), series.items(), strict=True):
        labels, below = [str(row["ranks"]) for row in rows], [0.0] * len(rows)
        axes.bar(
            labels, [row["seconds"] for row in rows], color="0.8", label="start-up and the rest"
        )
        for part in PARTS:
            heights = [row.get(f"{part}_seconds", 0) for row in rows]
            axes.bar(labels, heights, bottom=below, label=part)
            below = [b + h for b, h in zip(below, heights, strict=True)]
        axes.set(title=title, xlabel="ranks", ylabel="wall seconds")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=5)
    figure.savefig("results/scaling.png", dpi=130)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ranks", nargs="*", type=int)
    parser.add_argument("--launcher", default="mpiexec")
    options = parser.parse_args()
    counts = sorted(options.ranks) or [2**k for k in range(cores().bit_length())]
    Path("results").mkdir(exist_ok=True)
    measure(options.launcher, 1, 1, 1)  # to fill the compile cache

    intervals = max(8, counts[-1])
    strong = [
        measure(options.launcher, n, intervals, 160000 * counts[0] // intervals) for n in counts
    ]
    weak = [measure(options.launcher, n, n, 120000) for n in counts]
    series = {f"Strong: {intervals} intervals": strong, "Weak: one interval a rank": weak}
    work = ([r["seconds"] * r["ranks"] for r in strong], [r["seconds"] for r in weak])
    for (title, rows), costs in zip(series.items(), work, strict=True):
        table(title, rows, [costs[0] / cost for cost in costs])
    plot(series)
    if counts[-1] > 1:
        model(weak[-1])


if __name__ == "__main__":
    main()
