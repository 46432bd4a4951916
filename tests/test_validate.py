"""`validate`, and the exact solutions on which it rests."""

import json

import numpy as np
import pytest
from scipy.special import softmax

from llr_mpi import cli as command_line
from llr_mpi.errors import LlrError
from llr_mpi.models.potts.model import PottsModel
from llr_mpi.models.u1.model import U1Model
from llr_mpi.validation import checks, exact
from tests.support.commands import cli


@pytest.mark.parametrize(
    ("extent", "energy", "heat"),
    [(8, -1.4915891074, 1.1455592399), (64, -1.4239383898, 2.1922113931)],
)
def test_kaufmans_solution_has_the_published_values(extent, energy, heat):
    e, c = exact.ising_plane(extent, extent, beta := checks.ISING_CRITICAL)
    assert (-2 * e, 2 * beta**2 * c) == pytest.approx((energy, heat), abs=1e-6)


def test_the_transfer_matrix_agrees_with_an_enumeration():
    pairs, log_counts = exact.equal_pairs(3, (3, 4))
    p = softmax(log_counts + 0.9 * pairs)
    expected = p @ pairs / 24, (p @ pairs**2 - (p @ pairs) ** 2) / 24
    assert exact.potts_strip(3, 3, 4, 0.9) == pytest.approx(expected)


def test_the_strong_coupling_series_has_the_known_value():
    assert exact.u1_strong_coupling(0.3)[0] == pytest.approx(0.1486173, abs=1e-7)


def test_every_model_and_method_passes_under_mpi(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    found = json.loads(cli("validate", "--json", ranks=2)[0])
    assert (found["passed"], found["same_bits"], found["ranks"]) == (True, True, 2)
    assert len(found["comparisons"]) == 45
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("model", [U1Model, PottsModel])
def test_a_broken_sampler_fails_under_every_method(tmp_path, monkeypatch, capsys, model):
    """It samples exp(0.02 E) times the weight that it should."""
    advance = model.advance

    def tilted(self, batch, weights, tallies, key, round_, sweeps, *tables):
        weights = weights.copy()
        weights["a"] -= 0.02
        for table in tables:
            table.bins["log_weight"] += tilt(table, 0.02)
        advance(self, batch, weights, tallies, key, round_, sweeps, *tables)
        for table in tables:
            table.bins["log_weight"] -= tilt(table, 0.02)

    def tilt(table, slope):
        return slope * table.controls["bin_width"][:, None] * np.arange(table.bins.shape[1])

    some = checks.cases()[:4] if model is U1Model else checks.cases()[7:11]
    monkeypatch.setattr(checks, "cases", lambda: some)
    monkeypatch.setattr(model, "advance", tilted)
    monkeypatch.chdir(tmp_path)
    with pytest.raises(command_line.typer.Exit) as stop:
        command_line.validate()
    assert stop.value.exit_code == LlrError.exit_status == 1
    energies = [line for line in capsys.readouterr().out.splitlines() if "energy" in line]
    assert [line.split()[-1] for line in energies] == ["FAILED"] * 4
