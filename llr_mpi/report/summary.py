"""The results as plain text."""

import math
import textwrap
from collections.abc import Mapping

from llr_mpi.analysis.estimates import TRANSITION, Estimate, IntervalTable, LevelTable, Results

TABLE_ROWS, LEVEL_ROWS = 12, 200
BUDGETED = {*TRANSITION, "energy", "specific_heat"}


def with_error(value: float | None, error: float | None) -> str:
    """1.007412(19): two digits of the error, in units of the last digit shown."""
    if value is None:
        return "withheld"
    if not error:
        return f"{value:.7g}"
    places = max(0, 1 - math.floor(math.log10(float(f"{error:.1e}"))))
    return f"{value:.{places}f}({error * 10**places:.0f})"


def estimate_text(estimate: Estimate | None) -> str:
    return with_error(estimate.value, estimate.error) if estimate else "withheld"


def paragraph(text: str) -> str:
    return textwrap.fill(text, 100, subsequent_indent="  ", break_on_hyphens=False)


def _table(table: IntervalTable, every_interval: bool) -> list[str]:
    count = len(table.energy)
    stride = 1 if every_interval else math.ceil(count / TABLE_ROWS)
    lines = [f"{'e':>10}  {'a = d ln ρ/dE':>16}  {'ln ρ':>18}"]
    for i in range(0, count, stride):
        a = with_error(table.a[i], table.a_error[i])
        log_rho = with_error(table.log_rho[i], table.log_rho_error[i])
        lines.append(f"{table.energy[i]:10.6f}  {a:>16}  {log_rho:>18}")
    if stride > 1:
        lines.append(f"  (one interval in {stride}; `llr-mpi analyze` lists them all)")
    return lines


def _levels(table: LevelTable, normalised: bool, wanted: bool) -> list[str]:
    constant = "normalised to the number of states" if normalised else "up to a constant"
    title = f"ln ρ of {len(table.energy)} levels, {constant}"
    if not wanted or len(table.energy) > LEVEL_ROWS:
        return [f"{title}; `analyze --json` and `export` list them"]
    rows = zip(
        table.energy, map(with_error, table.log_rho, table.log_rho_error, strict=True), strict=True
    )
    return [title, *(f"{e:10.6f}  {log_rho:>18}" for e, log_rho in rows)]


def heading(results: Results) -> str:
    llr = not results.job or results.job["method"] == "llr"
    intervals = f"{len(results.intervals.energy)} intervals, " * llr
    text = f"{results.title}: {intervals}{results.repeats} repeat(s)"
    if results.cpu_seconds:
        text += f", {results.updates:.3g} updates, {results.cpu_seconds:.0f} CPU-seconds"
    return text


def budget_rows(results: Results) -> list[list[str]]:
    """The table of errors, with its headings as the first row. It leaves out the observables."""
    shown = [b for b in results.systematics if b.quantity.split(" at ")[0] in BUDGETED]
    effects = list(shown[0].shifts) if shown else []
    rows = [["", "statistical", "its error", *(name.replace("_", " ") for name in effects)]]
    for budget in shown:
        numbers = budget.error, budget.error_of_error, *budget.shifts.values()
        name = TRANSITION.get(budget.quantity, budget.quantity.replace("_", " "))
        rows.append([name, *("–" if x is None else f"{x:.1e}" if x else "0" for x in numbers)])
    return rows if shown else []


def columns(rows: list[list[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [
        "  ".join(["", row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:], strict=True)])
        for row in rows
    ]


def _estimates(
    title: str, estimates: Mapping[str, Estimate | None], normalised: bool = False
) -> list[str]:
    lines = ["", title]
    for name, estimate in estimates.items():
        label = TRANSITION.get(name, name.replace("_", " "))
        relative = estimate and not normalised and name in ("free_energy", "entropy")
        constant = "  (up to a constant)" if relative else "  sweeps" * (name == "tau")
        lines.append(f"  {label:<29} {estimate_text(estimate)}{constant}")
    return lines if any(estimates.values()) else ["", f"{title}: withheld"]


def summary(results: Results, every_interval: bool) -> str:
    lines = [heading(results)]
    if results.intervals.energy:
        lines += ["", *_table(results.intervals, every_interval)]
    if results.levels:
        lines += ["", *_levels(results.levels, results.normalised, every_interval)]
    if results.health:
        lines += ["", "Health"]
    for v in results.health:
        verdict = "ok" if v.passed else "FAILED"
        lines.append(f"  {v.check.replace('_', ' '):<16} {verdict:<7}{v.figure}".rstrip())
    if budgets := budget_rows(results):
        lines += ["", "Errors, and the shift from each systematic effect", *columns(budgets)]
    for m in results.microcanonical:
        found = {"beta": m.beta, "entropy": m.entropy, "free_energy": m.free_energy}
        lines += _estimates(f"At e = {m.energy}", found, results.normalised)
    for coupling in results.couplings:
        lines += _estimates(f"At β = {coupling.beta}", coupling.estimates, results.normalised)
    lines += _estimates("The transition", results.transition())
    return "\n".join([*lines, *([""] if results.notes else []), *map(paragraph, results.notes)])
