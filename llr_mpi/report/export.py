"""`export`: tables for other tools. Numbers have full precision; a withheld one is empty."""

import csv
import io
import os
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from llr_mpi.analysis.estimates import Coupling, Estimate, Results
from llr_mpi.analysis.reweighting import quantities
from llr_mpi.errors import InputError
from llr_mpi.observables import configuration
from llr_mpi.report.summary import with_error
from llr_mpi.results import Run, Source, load
from llr_mpi.storage import files

LATEX = {
    "specific_heat_peak.beta": r"$\beta(C_{\max})$",
    "specific_heat_peak.height": r"$C_{\max}$",
    "binder_minimum.beta": r"$\beta(B_{\min})$",
    "binder_minimum.height": r"$B_{\min}$",
    "equal_height.beta": r"$\beta$, equal heights",
    "equal_weight.beta": r"$\beta$, equal weights",
    "latent_heat": r"Latent heat $\Delta e$",
    "interface_tension": r"Interface tension $\sigma$",
}


def export(
    folder: str | os.PathLike[str],
    betas: Sequence[float] = (),
    *,
    out: str | os.PathLike[str] | None = None,
    configurations: bool = False,
) -> Path:
    """Write the tables to `out`, by default the folder's `export`, and return that path.

    Without `betas`, the canonical table covers the couplings that the range supports. If one
    of `betas` has no answer, the rest is written and `InputError` is raised.
    """
    run = load(folder)
    results, home = run.results(betas), Path(out or Path(folder) / "export")
    texts = {
        "bootstrap.csv": _bootstrap(run.samples),
        "notes.txt": "".join(f"{note}\n" for note in results.notes),
    }
    if isinstance(run, Run):
        texts |= _of_the_density(run, results)
    else:
        texts["canonical.csv"] = _canonical([*run.names, "tau"], results.couplings)
    files.write_output(home, {name: text.encode() for name, text in texts.items()})
    if configurations:
        _configurations(run.source, home)
    if betas:
        results.require_answers()
    return home


def _of_the_density(run: Run, results: Results) -> dict[str, str]:
    transition, curve = results.transition(), results.couplings
    if not curve and not run.obstacle:
        curve = run.couplings(run.supported_couplings())
    texts = {
        "intervals.csv": _columns(asdict(results.intervals)),
        "slopes.csv": _csv(["repeat", "energy", "a"], _slope_rows(run)),
        "transition.csv": _csv(
            ["quantity", "value", "error"], ([n, *_pair(e)] for n, e in transition.items())
        ),
        "canonical.csv": _canonical(quantities(run.slopes), curve),
        "distribution.csv": _csv(
            ["beta", "energy", "p", "p_error"], _distribution_rows(run, results)
        ),
        "transition.tex": _latex(transition),
    }
    return texts | ({"levels.csv": _columns(asdict(results.levels))} if results.levels else {})


def _columns(table: dict[str, list[Any]]) -> str:
    return _csv(table, zip(*table.values(), strict=True))


def _csv(header: Iterable[str], rows: Iterable[Iterable[Any]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([header, *rows])
    return text.getvalue()


def _pair(estimate: Estimate | None) -> tuple[float | None, float | None]:
    return (estimate.value, estimate.error) if estimate else (None, None)


def _slope_rows(run: Run) -> Iterable[tuple[int, float, float]]:
    """Each repeat's a, corrected for the width where that can be done. `import` reads this."""
    e, a = run.slopes.e, run.slopes.a if run.obstacle else run.bootstrap.repeats.a
    if counted := run.slopes.counted:
        e, a = counted.shown.centre / run.slopes.system.terms, counted.a.mean(axis=1)
    for repeat, row in enumerate(a.tolist()):
        yield from ((repeat, *point) for point in zip(e.tolist(), row, strict=True))


def _canonical(names: list[str], couplings: list[Coupling]) -> str:
    header = ["beta", *(column for name in names for column in (name, f"{name}_error"))]
    return _csv(
        header, ([c.beta, *(x for n in names for x in _pair(c.estimates[n]))] for c in couplings)
    )


def _distribution_rows(run: Run, results: Results) -> Iterable[list[float | None]]:
    special = results.equal_height or results.specific_heat_peak
    betas = [c.beta for c in results.couplings if c.energy]
    for beta in [special.beta.value] if special and not results.couplings else betas:
        for e, p, error in np.transpose(run.distribution(beta)).tolist():
            yield [beta, e, p, error if np.isfinite(error) else None]


def _bootstrap(samples: dict[str, NDArray]) -> str:
    """One row for each resample. All columns share the draws, so correlations are kept."""
    header, rows = (
        [name.replace(" at β = ", "@") for name in samples],
        np.transpose([*samples.values()]),
    )
    return _csv(header, [] if np.isnan(rows).all() else rows.tolist())


def _latex(transition: dict[str, Estimate | None]) -> str:
    cells = {n: f"${with_error(e.value, e.error)}$" if e else "--" for n, e in transition.items()}
    rows = [rf"{LATEX[name]} & {cell} \\" for name, cell in cells.items()]
    return "\n".join([r"\begin{tabular}{lr}", r"\hline", *rows, r"\hline", r"\end{tabular}", ""])


def _configurations(source: Source, home: Path) -> None:
    if not source.job:
        raise InputError("an imported table has no configurations")
    folder = source.folder
    for repeat in folder.stored_repeats():
        for interval in range(len(source.job.grid())):
            content = io.BytesIO()
            np.save(content, configuration(folder.path, repeat, interval))
            name = f"repeat-{repeat:04d}-interval-{interval:04d}.npy"
            files.write_all(home / "configurations", {name: content.getvalue()})
