"""Each check fires on data made bad on purpose, and withholds only what it spoils."""

import numpy as np
import pytest

from llr_mpi.analysis import health
from llr_mpi.analysis.pipeline import analyze_averages
from tests.support.synthetic import Synthetic

TRUTH = Synthetic()
ORDERED = slice(33, 36)  # e = 0.666 to 0.673


def drift(blocks):
    blocks["a"][:, :2, ORDERED] += 2e-3


def no_acceptance(blocks):
    blocks["acceptance"][3, 5:, ORDERED] = 0


def at_one_wall(blocks):
    blocks["x"][7, :, ORDERED] = 83


def at_both_walls(blocks):
    blocks["xx"][:, :, ORDERED] *= 2


def frozen_flux(blocks):
    blocks["flux"][::2, :, ORDERED, 4] = -0.75


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (drift, "drift"),
        (no_acceptance, "stuck"),
        (at_one_wall, "stuck"),
        (at_both_walls, "both walls"),
        (frozen_flux, "frozen flux"),
    ],
)
def test_a_fault_withholds_the_estimates_that_reach_it(spoil, reason):
    averages = TRUTH.averages(low=0.55)
    spoil(averages.blocks)
    results = analyze_averages(averages, TRUTH.theory, [1.02])
    assert results.couplings[0].energy is None
    assert results.intervals.a[34] is results.intervals.log_rho[34] is None
    assert any("β = 1.02" in note and reason in note for note in results.notes)
    assert results.intervals.a[3] is not None


def test_a_fault_out_of_reach_withholds_nothing_else():
    averages = TRUTH.averages()
    averages.blocks["flux"][:, :, -1, 0] = 0.8
    results = analyze_averages(averages, TRUTH.theory)
    assert results.specific_heat_peak.height
    assert results.intervals.a.count(None) == 1


def test_flux_in_the_confined_phase_is_no_fault():
    averages = TRUTH.averages()
    averages.blocks["flux"][:, :, :25] = 0.8
    assert analyze_averages(averages, TRUTH.theory).notes == []


def test_a_nan_is_reported_and_never_printed():
    averages = TRUTH.averages()
    averages.blocks["a"][2, 4:, 20] = np.nan
    results = analyze_averages(averages, TRUTH.theory, [1.0])
    assert results.specific_heat_peak is results.intervals.a_raw[20] is None
    assert any("stuck" in note for note in results.notes)


@pytest.mark.parametrize("repeats", [1, 2, 4, 20])
def test_noise_in_512_intervals_is_no_drift(repeats):
    rng = np.random.default_rng(repeats)
    alarms = sum(health.drifting(rng.normal(size=(repeats, 8, 512))).any() for _ in range(200))
    assert alarms <= 2


def test_a_drift_too_small_for_one_interval_shows_in_many():
    slopes = np.random.default_rng(0).normal(size=(20, 8, 512))
    slopes[:, 0, 200:300] += 0.3
    assert health.drifting(slopes)[230:270].all()
