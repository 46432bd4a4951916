"""The spectral gaps of the exact transition matrices on 4×2 Ising spins, and a plot of G.

python -m benchmarks.convergence
"""

import itertools
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from llr_mpi.models.base import Moves
from llr_mpi.models.potts.theory import IsingTheory
from llr_mpi.report.figures import STYLE
from tests.support.master_equation import NO_WALLS, Pair, Sweeps

FIGURE = Path(__file__).parents[1] / "docs" / "figures" / "convergence.png"
RULES = {  # the update, and an eagerness if not the shipped one
    "heat-bath": ("heat-bath", None),
    "metropolis": ("metropolis", None),
    "plain Metropolis": ("metropolis", 1),
}
LOWER, UPPER, SWEEPS = (-4, 8), (0, 16), 30
PLOTTED = ("a = 0", "a = −0.3", "two intervals")


def processes(rule: str, order: str) -> dict[str, Sweeps | Pair]:
    def chain(a: float, walls: tuple[float, float] = NO_WALLS) -> Sweeps:
        update, eagerness = RULES[rule]
        return Sweeps.of(IsingTheory((4, 2)), Moves(update, order), a, walls, eagerness)

    return {
        "a = 0": chain(0),
        "a = 0, walls": chain(0, LOWER),
        "a = −0.3": chain(-0.3),
        "a = −0.3, walls": chain(-0.3, LOWER),
        "two intervals": Pair(chain(-0.1, LOWER), chain(-0.3, UPPER)),
    }


def plot(cases: dict[tuple[str, str], dict[str, Sweeps | Pair]]) -> None:
    figure = Figure(figsize=(7, 2.6), layout="constrained")
    panels = figure.subplots(1, len(PLOTTED), sharey=True)
    for axes, name in zip(panels, PLOTTED, strict=True):
        for (rule, order), case in cases.items():
            colour, line = f"C{list(RULES).index(rule)}", "-" if order == "fixed" else "--"
            g = case[name].distances(0, SWEEPS).clip(1e-30)  # G can be exactly 0
            axes.semilogy(g, line, color=colour, label=f"{rule}, {order}")
        axes.set(title=name, xlabel="sweeps", xlim=(0, SWEEPS), ylim=(1e-12, 1e4))
    panels[0].set_ylabel(r"$G = \sum (P - P_\mathrm{eq})^2 / P_\mathrm{eq}$")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    FIGURE.parent.mkdir(exist_ok=True)
    figure.savefig(FIGURE, dpi=130)


def main() -> None:
    cases = {key: processes(*key) for key in itertools.product(RULES, ("fixed", "random"))}
    names = ["Update", "Order", *cases["heat-bath", "fixed"]]
    print("|", " | ".join(names), "|\n" + "|---" * len(names) + "|")
    for key, case in cases.items():
        print("|", " | ".join([*key, *(f"{abs(p.gap()):.3f}" for p in case.values())]), "|")
    with matplotlib.rc_context(STYLE):
        plot(cases)


if __name__ == "__main__":
    main()
