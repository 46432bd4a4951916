"""An extrapolation as plain text."""

from llr_mpi.analysis.fits import Series
from llr_mpi.extrapolation import LABELS, Extrapolation
from llr_mpi.report.summary import columns, estimate_text, paragraph, with_error


def fit_rows(series: Series) -> list[list[str]]:
    rows = [["", "runs", "order", "limit", "χ²/dof", "p"]]
    for fit in series.fits:
        quality = (
            [f"{fit.chi_squared:.1f}/{fit.freedom}", f"{fit.p:.2f}"] if fit.freedom else ["", ""]
        )
        mark = "chosen" if fit is series.chosen else ""
        rows.append(
            [mark, str(fit.points), str(fit.order), with_error(fit.value, fit.error), *quality]
        )
    return rows


def limit_rows(found: Extrapolation) -> list[list[str]]:
    rows = [["", f"at {found.variable} = 0", "of that, from the next order"]]
    for name, series in found.series.items():
        truncation = f"{series.truncation:.1e}" if series.truncation else ""
        rows.append([LABELS[name], estimate_text(found.limits[name]), truncation])
    if found.variable == "1/V":
        rows.append(["latent heat, from C/N", estimate_text(found.latent_heat), ""])
        rows.append(["β_c", estimate_text(found.beta_c), ""])
    return rows


def describe(found: Extrapolation) -> str:
    lines = []
    for name, series in found.series.items():
        if series.fits:
            lines += [
                f"{LABELS[name]}, as a polynomial in {found.variable}",
                *columns(fit_rows(series)),
                "",
            ]
    return "\n".join([*lines, *columns(limit_rows(found)), *map(paragraph, found.notes)])
