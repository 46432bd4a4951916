import json

import numpy as np
import pytest

import llr_mpi
from llr_mpi import extrapolation
from llr_mpi.analysis.fits import fit_series
from llr_mpi.analysis.reduction import slopes_of
from llr_mpi.results import Run, Source
from llr_mpi.storage.folder import Folder
from tests.support.commands import SMALL, cli
from tests.support.gaussians import BETA, imported
from tests.support.statistics import limit, pull
from tests.support.synthetic import Synthetic

# 1/V, the peak's coupling and its error: Arnold, Lippert, Schilling and Neuhaus.
PUBLISHED = np.column_stack(
    [
        1 / np.arange(8, 19, 2.0) ** 4,
        [1.00741, 1.00938, 1.01023, 1.01063, 1.01084, 1.010943],
        np.array([10, 20, 10, 10, 10, 8]) * 1e-6,
    ]
)
BETA_C = 1.0111331, 2.1e-6  # Arnold, Bunk, Lippert and Schilling


def test_the_published_couplings_give_the_published_limit():
    series = fit_series(PUBLISHED)
    fit = series.chosen
    assert (fit.order, fit.points, fit.freedom) == (2, 6, 3)
    assert fit.chi_squared == pytest.approx(1.3, abs=0.05)
    assert series.error < 1.5e-5
    assert abs(pull(fit, *BETA_C)) < 2
    assert abs(pull(series.fits[0], *BETA_C)) > 10  # the straight line


def test_a_line_that_passes_on_few_volumes_carries_the_error_of_its_truncation():
    series = fit_series(PUBLISHED[1:4])
    assert series.chosen.order == 1
    assert 4 * series.chosen.error < abs(series.chosen.value - BETA_C[0]) < 2 * series.error


def first_order(folder, extent, repeats=16):
    """Two phases, at e = 0.6 and 0.7, whose weights are 1 : 3 at BETA. So β = BETA + O(1/V)."""
    terms, e = 6 * extent**4, np.linspace(0.55, 0.75, 201)
    x = (e - 0.65) / 0.05
    a = -BETA + np.log(3) / (0.1 * terms) - 0.01 * x * (x**2 - 1)
    a = np.random.default_rng(extent).normal(a, 5e-5, (repeats, len(e)))
    return imported(folder / str(extent), e, a, terms, lattice=[extent] * 4)


def test_volumes_go_to_the_known_limit(tmp_path):
    folders = [first_order(tmp_path, extent) for extent in (8, 10, 12, 14, 16)]
    found = json.loads(cli("extrapolate", *folders, "--json")[0])
    assert found["beta_c"]["error"] < 1.5e-5
    assert abs(found["beta_c"]["value"] - BETA) < limit(16) * found["beta_c"]["error"]
    assert found["latent_heat"]["value"] == pytest.approx(0.1, abs=1e-4)
    assert len(found["series"]["equal_height.beta"]["fits"]) == 9
    assert "chosen" in cli("extrapolate", *folders[:3])[0]
    assert "scaling_specific_heat_peak" in llr_mpi.figures(*folders[:3])

    assert llr_mpi.extrapolate(folders[:2]).beta_c is None
    for wrong in (folders[:1], [folders[0], *folders]):
        with pytest.raises(llr_mpi.InputError):
            llr_mpi.extrapolate(wrong)


def test_a_distance_of_the_peaks_that_tends_elsewhere_is_withheld(tmp_path, monkeypatch):
    points = extrapolation._points

    def skewed(results):
        found = points(results)
        return found | {"latent_heat": (1.03 * found["latent_heat"][0], found["latent_heat"][1])}

    monkeypatch.setattr(extrapolation, "_points", skewed)
    found = llr_mpi.extrapolate([first_order(tmp_path, extent) for extent in range(8, 17, 2)])
    assert found.limits["latent_heat"] is None
    assert any("distance between the peaks" in note for note in found.notes)
    assert found.latent_heat.value == pytest.approx(0.1, abs=3e-4)


def test_tables_of_one_repeat_give_a_limit_without_an_error(tmp_path):
    found = llr_mpi.extrapolate([first_order(tmp_path, extent, 1) for extent in (8, 10, 12, 14)])
    assert (found.beta_c.value, found.beta_c.error) == (pytest.approx(BETA, abs=3e-5), None)


def test_widths_go_to_the_known_limit(monkeypatch):
    truth = Synthetic()

    def load(count):
        slopes = slopes_of(truth.averages(count=count, noise=3e-5, seed=count), truth.theory)
        job, cost = llr_mpi.load_job(SMALL), {"cpu_seconds": 1, "updates": 1}
        return Run(slopes, Source(Folder(str(count)), "", [8] * 4, job, cost))

    monkeypatch.setattr(extrapolation, "load", load)
    found, height = llr_mpi.extrapolate([20, 28, 40, 80]), truth.peak()[1]
    series = found.series["specific_heat_peak.height"]
    assert abs(series.y[0] - height) > 20 * series.y_error[0]
    assert found.limits["specific_heat_peak.height"].error < 0.005
    assert abs(pull(found.limits["specific_heat_peak.height"], height)) < limit(20)
    assert found.beta_c is None
