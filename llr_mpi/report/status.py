"""The status of a run as plain text."""

from llr_mpi.report.progress import duration
from llr_mpi.report.summary import paragraph
from llr_mpi.state import RepeatStatus, Status

ROW = "{:>6}  {:<8}  {:>5}  {:>16}  {:>11}  {:>11}  {:>9}  {:>10}"
HEADINGS = (
    "repeat",
    "state",
    "done",
    "time left",
    "acceptance",
    "swap rate",
    "travelled",
    "end to end",
)


def _rates(rates: tuple[float, float] | None) -> str:
    return f"{rates[0]:.2f}, {rates[1]:.2f}" if rates else ""


def _row(r: RepeatStatus) -> str:
    left = duration(r.seconds_left) if r.seconds_left else ""
    travel = (f"{r.intervals_travelled:.1f}", r.end_to_end) if r.intervals_travelled else ("", "")
    rates = _rates(r.acceptance), _rates(r.swap_rate)
    return ROW.format(r.repeat, r.state, f"{r.progress:.0%}", left, *rates, *travel).rstrip()


def describe(status: Status) -> str:
    lines = [ROW.format(*HEADINGS), *map(_row, status.repeats), ""]
    lines.append(
        paragraph(
            "Rates are the lowest and the mean over intervals. The last columns are the intervals "
            "that a configuration has covered, and how many have been at both ends; with hundreds "
            "of intervals, none is normal."
        )
    )
    lines.append("")
    lines += (
        f"{key.replace('_', ' ') + ':':<18}{verdict}" for key, verdict in status.checks.items()
    )
    if not status.checks:
        lines.append(
            "No checks yet: they need more iterations, and in a canonical run `analyze` makes them."
        )
    return "\n".join([*lines, "", *map(paragraph, status.advice)])
