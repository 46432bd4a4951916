"""`report`, `export`, and the Python in the docs."""

import csv
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

import llr_mpi
from tests.support.commands import SMALL, cli

DOCS = Path(__file__).parents[1] / "docs"


@pytest.fixture(scope="module")
def transition(tmp_path_factory):
    out = tmp_path_factory.mktemp("transition")
    job = SMALL | {"energy_range": [0.38, 0.78], "intervals": 24, "repeats": 16, "sweeps": 10000}
    llr_mpi.run(job, out, quiet=True)
    return out


def rows(path):
    with path.open() as stream:
        return list(csv.DictReader(stream))


def test_the_page_stands_alone_and_has_a_pdf_for_each_figure(transition):
    cli("report", transition)
    page = (transition / "report.html").read_text()
    shown = set(re.findall(r"figures/(\w+)\.pdf", page))
    assert shown == {path.stem for path in transition.glob("figures/*.pdf")}
    assert shown >= {"energy", "distribution", "slope", "log_rho", "specific_heat", "binder"}
    assert shown >= {"convergence", "paths", "swallow_tail", "monopole_density"}
    assert set(re.findall(r'(?:src|href)="(\w*)', page)) == {"data"}
    assert b"/Type3" not in (transition / "figures/energy.pdf").read_bytes()


def test_runs_share_plots_and_their_names_stay_text(tmp_path, transition, small_run):
    odd = shutil.copytree(small_run, tmp_path / "<b>$\\frac$&")
    page = llr_mpi.write_report(transition, odd, out=tmp_path / "report").read_text()
    assert "&lt;b&gt;" in page
    assert "<b>" not in page
    axes = llr_mpi.figures(transition, odd)["slope"].axes[0]
    assert len(axes.lines) == 2
    np.testing.assert_array_equal(axes.lines[1].get_xdata(), llr_mpi.analyze(odd).intervals.energy)


def test_a_run_with_nothing_to_estimate_still_gets_a_report_and_tables(tmp_path):
    llr_mpi.run(SMALL | {"intervals": 1, "repeats": 1, "sweeps": 10}, tmp_path, quiet=True)
    assert "at least 6 intervals" in llr_mpi.write_report(tmp_path).read_text()
    with pytest.raises(llr_mpi.InputError, match="at least 6 intervals"):
        llr_mpi.export(tmp_path, [1.0])
    assert rows(tmp_path / "export/intervals.csv")[0]["a"] == ""


def test_export_replaces_its_own_files_but_not_the_users(tmp_path, small_run):
    for _ in range(2):
        llr_mpi.export(small_run, out=tmp_path / "ours")
    (tmp_path / "slopes.csv").write_text("mine")
    with pytest.raises(llr_mpi.InputError, match=r"slopes\.csv is not from llr-mpi"):
        llr_mpi.export(small_run, out=tmp_path)
    assert (tmp_path / "slopes.csv").read_text() == "mine"


def test_exported_numbers_are_those_of_the_analysis(tmp_path, transition):
    cli("export", transition, "--beta", 0.98)
    home, results = transition / "export", llr_mpi.analyze(transition, [0.98])
    peak, heat = results.specific_heat_peak.beta, results.couplings[0].specific_heat
    assert float(rows(home / "transition.csv")[0]["value"]) == peak.value
    assert float(rows(home / "canonical.csv")[0]["specific_heat_error"]) == heat.error
    assert [float(row["a_raw"]) for row in rows(home / "intervals.csv")] == results.intervals.a_raw
    samples = [float(row["specific_heat_peak.beta"]) for row in rows(home / "bootstrap.csv")]
    assert (len(samples), np.std(samples, ddof=1)) == (1000, pytest.approx(peak.error))
    e, p = np.array([(row["energy"], row["p"]) for row in rows(home / "distribution.csv")], float).T
    assert np.trapezoid(p, e) == pytest.approx(1, abs=1e-3)
    assert re.search(r"& \$0\.9\d+\(\d\d\)\$ \\\\", (home / "transition.tex").read_text())

    llr_mpi.import_table(home / "slopes.csv", tmp_path, terms=1536)
    again = llr_mpi.analyze(tmp_path).specific_heat_peak.beta
    assert again.value == pytest.approx(peak.value, abs=0.1 * peak.error)
    assert again.error == pytest.approx(peak.error, rel=0.1)


@pytest.mark.parametrize("page", ["tutorial.md", "usage.md", "observables.md"])
def test_the_python_in_the_docs_runs(tmp_path, monkeypatch, page):
    monkeypatch.chdir(tmp_path)
    text, names = (DOCS / page).read_text(), {}
    if page == "tutorial.md":
        Path("job.yaml").write_text(re.search(r"```yaml\n(.*?)```", text, re.S)[1])
    for code in re.findall(r"```python\n(.*?)```", text, re.S):
        exec(code, names)
    if page == "tutorial.md":  # what the page says of its result
        fits = names["limit"].series["specific_heat_peak.beta"].fits
        assert [fit.value for fit in fits] == pytest.approx([1.0111331] * 3, abs=0.003)
        assert max(fit.error for fit in fits) < 1e-3
    else:
        assert names["results"].couplings[0].energy
