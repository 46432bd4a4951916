import json

import numpy as np
import pytest

import llr_mpi
from llr_mpi import extrapolation
from llr_mpi.analysis.fits import all_fits, preferred
from llr_mpi.analysis.reduction import slopes_of
from llr_mpi.results import Run, Source
from llr_mpi.storage.folder import Folder
from tests.support.commands import SMALL, cli
from tests.support.gaussians import BETA, imported
from tests.support.statistics import limit, pull
from tests.support.synthetic import Synthetic


def test_the_published_couplings_give_the_published_limit():
    """Arnold, Lippert, Schilling and Neuhaus; β_c is from Arnold, Bunk, Lippert and Schilling."""
    x = 1 / np.arange(8, 19, 2.0) ** 4
    beta = np.array([1.00741, 1.00938, 1.01023, 1.01063, 1.01084, 1.010943])
    fits = all_fits(x, beta, np.array([10, 20, 10, 10, 10, 8]) * 1e-6)
    fit = preferred(fits)
    assert (fit.order, fit.points, fit.freedom) == (2, 6, 3)
    assert fit.chi_squared == pytest.approx(1.3, abs=0.05)
    assert fit.error < 1e-5
    assert abs(pull(fit, 1.0111331, 2.1e-6)) < 2
    assert abs(pull(fits[0], 1.0111331, 2.1e-6)) > 10  # the straight line


def first_order(folder, extent):
    """Two phases, at e = 0.6 and 0.7, whose weights are 1 : 3 at BETA. So β = BETA + O(1/V)."""
    terms, e = 6 * extent**4, np.linspace(0.55, 0.75, 201)
    x = (e - 0.65) / 0.05
    a = -BETA + np.log(3) / (0.1 * terms) - 0.01 * x * (x**2 - 1)
    a = np.random.default_rng(extent).normal(a, 5e-5, (16, len(e)))
    return imported(folder / str(extent), e, a, terms, lattice=[extent] * 4)


def test_volumes_go_to_the_known_limit(tmp_path):
    folders = [first_order(tmp_path, extent) for extent in (8, 10, 12, 14, 16)]
    found = json.loads(cli("extrapolate", *folders, "--json")[0])
    assert found["beta_c"]["error"] < 3e-6
    assert abs(found["beta_c"]["value"] - BETA) < limit(16) * found["beta_c"]["error"]
    assert found["latent_heat"]["value"] == pytest.approx(0.1, abs=1e-4)
    assert len(found["series"]["equal_height.beta"]["fits"]) == 9
    assert "chosen" in cli("extrapolate", *folders[:3])[0]
    assert "scaling_specific_heat_peak" in llr_mpi.figures(*folders[:3])

    assert llr_mpi.extrapolate(folders[:2]).beta_c is None
    for wrong in (folders[:1], [folders[0], *folders]):
        with pytest.raises(llr_mpi.InputError):
            llr_mpi.extrapolate(wrong)


def test_widths_go_to_the_known_limit(monkeypatch):
    truth = Synthetic()

    def load(count):
        slopes = slopes_of(truth.averages(count=count, noise=3e-5, seed=count), truth.theory)
        job, cost = llr_mpi.load_job(SMALL), {"cpu_seconds": 1, "updates": 1}
        return Run(slopes, Source(Folder(str(count)), "", [8] * 4, job, cost))

    monkeypatch.setattr(extrapolation, "load", load)
    found, height = llr_mpi.extrapolate([20, 28, 40, 80]), truth.peak()[1]
    series = found.series["specific_heat_peak.height"]
    assert abs(pull(series.y[0], height)) > 20
    assert series.limit.error < 0.005
    assert abs(pull(series.limit, height)) < limit(20)
    assert found.beta_c is None
