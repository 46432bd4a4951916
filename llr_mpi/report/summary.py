"""The results as plain text."""

import math
import textwrap

from llr_mpi.analysis.estimates import Estimate, IntervalTable, Results

TABLE_ROWS = 12


def with_error(value: float | None, error: float | None) -> str:
    """1.007412(19): two digits of the error, in units of the last digit shown."""
    if value is None:
        return "withheld"
    if not error:
        return f"{value:.7g}"
    places = max(0, 1 - math.floor(math.log10(float(f"{error:.1e}"))))
    return f"{value:.{places}f}({error * 10**places:.0f})"


def _text(estimate: Estimate | None) -> str:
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


def summary(results: Results, every_interval: bool) -> str:
    lattice = "×".join(map(str, results.job["lattice"]))
    lines = [
        f"{results.job['model']} on {lattice}: {len(results.intervals.energy)} intervals, "
        f"{results.repeats} repeat(s), {results.updates:.3g} updates, "
        f"{results.cpu_seconds:.0f} CPU-seconds",
        "",
        *_table(results.intervals, every_interval),
        "",
    ]
    for c in results.couplings:
        lines.append(f"At β = {c.beta}:  ⟨e⟩ = {_text(c.energy)}  C = {_text(c.specific_heat)}")
    peak = results.specific_heat_peak
    found = f"β = {_text(peak.beta)}  C = {_text(peak.height)}" if peak else "withheld"
    lines.append(f"Specific-heat peak:  {found}")
    lines += (paragraph(f"Note: {note}") for note in results.notes)
    return "\n".join(lines)
