"""`report`: one self-contained HTML page, and each of its figures as a PDF."""

import base64
import io
import os
from pathlib import Path

import jinja2
import matplotlib
from matplotlib.figure import Figure

from llr_mpi.analysis.estimates import TRANSITION
from llr_mpi.errors import InputError
from llr_mpi.report import figures, limits, pulls, summary
from llr_mpi.storage import files


def write_report(
    *folders: str | os.PathLike[str], out: str | os.PathLike[str] | None = None
) -> Path:
    """Write `report.html` and `figures/` to `out`, by default the first folder; return the page."""
    if not folders:
        raise InputError("a report needs the folder of a run")
    runs, home = figures.curves_of(folders), Path(out or folders[0])
    scaling = figures.scaling_of(runs)
    compared = pulls.pulls_of(runs)
    drawn = figures.draw(runs, scaling, compared)
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("llr_mpi.report", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    transition = [
        [label, *(summary.estimate_text(run.results.transition()[name]) for run in runs)]
        for name, label in TRANSITION.items()
    ]
    page = templates.get_template("page.html.j2").render(
        runs=runs,
        transition=[["", *(run.label for run in runs)], *transition],
        scaling=scaling,
        pulls=pulls.rows(compared),
        images={n: base64.b64encode(_rendered(f, "svg")).decode() for n, f in drawn.items()},
        summary=summary,
        limits=limits,
    )
    files.write_output(
        home / "figures", {f"{n}.pdf": _rendered(f, "pdf") for n, f in drawn.items()}
    )
    files.write_output(home, {"report.html": page.encode()})
    return home / "report.html"


def _rendered(figure: Figure, kind: str) -> bytes:
    content = io.BytesIO()
    with matplotlib.rc_context(figures.STYLE):
        figure.savefig(content, format=kind)
    figure.set_layout_engine("none")  # laying it out once is enough
    return content.getvalue()
