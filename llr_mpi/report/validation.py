"""The outcome of `validate` as plain text."""

from llr_mpi.report.summary import columns, estimate_text
from llr_mpi.validation.checks import Validation


def describe(found: Validation) -> str:
    rows = [["", "", "value", "exact", "pull", ""]]
    for c in found.comparisons:
        pull = "" if c.pull is None else f"{c.pull:+.1f}"
        numbers = estimate_text(c.estimate), f"{c.exact:.7g}", pull
        rows.append(
            [c.case, c.quantity.replace("_", " "), *numbers, "ok" if c.passed else "FAILED"]
        )
    bits = "gave" if found.same_bits else "did NOT give"
    verdict = "All checks passed." if found.passed else "Checks FAILED: do not trust this set-up."
    return "\n".join(
        [
            *(line.rstrip() for line in columns(rows)),
            f"\nPulls may reach {found.largest_pull:.1f}.",
            f"A run on {found.ranks} rank(s) {bits} the same bits as on one thread.",
            verdict,
        ]
    )
