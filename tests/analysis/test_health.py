"""Each check fires on data made bad on purpose, and withholds only what it spoils."""

from dataclasses import replace

import numpy as np
import pytest

from llr_mpi.analysis import health
from tests.support.synthetic import Synthetic, noisy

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


def wrong_sampler(blocks):
    blocks["a"][..., ORDERED] += 2e-3


def slow_mode(blocks):
    blocks["a_a"][..., 32:37] = blocks["a"][..., 32:37] ** 2


def repeats_apart(blocks):
    blocks["a"][::2, :, ORDERED] += 3e-3
    blocks["a"][1::2, :, ORDERED] -= 3e-3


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
        (wrong_sampler, "second estimate"),
        (slow_mode, "τ of over half"),
        (repeats_apart, "1/√n"),
    ],
)
def test_a_fault_withholds_the_estimates_that_reach_it(spoil, reason):
    averages = replace(TRUTH.averages(), thermalisation=600)
    within = averages.blocks["a_a"] - averages.blocks["a"] ** 2
    spoil(averages.blocks)
    if spoil is not slow_mode:
        averages.blocks["a_a"] = averages.blocks["a"] ** 2 + within
    results = TRUTH.analysis(averages).results([1.02])
    assert results.couplings[0].energy is None
    assert results.intervals.a[34] is results.intervals.log_rho[34] is None
    assert any("β = 1.02" in note and reason in note for note in results.notes)
    assert not all(verdict.passed for verdict in results.health)
    assert results.intervals.a[3] is not None


def test_a_fault_out_of_reach_withholds_nothing_else():
    averages = TRUTH.averages()
    averages.blocks["flux"][:, :, -1, 0] = 0.8
    results = TRUTH.analysis(averages).results()
    assert results.specific_heat_peak.height
    assert results.intervals.a.count(None) == 1


def test_flux_in_the_confined_phase_is_no_fault():
    averages = TRUTH.averages()
    averages.blocks["flux"][:, :, :25] = 0.8
    assert TRUTH.analysis(averages).results().notes == []


def test_a_nan_is_reported_and_never_printed():
    averages = TRUTH.averages()
    averages.blocks["a"][2, 4:, 20] = np.nan
    results = TRUTH.analysis(averages).results([1.0])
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


@pytest.mark.parametrize("repeats", [2, 20])
def test_healthy_runs_of_512_intervals_raise_no_alarm(repeats):
    clean = TRUTH.averages(count=512, repeats=repeats, noise=0)
    for seed in range(10):
        results = TRUTH.analysis(noisy(clean, 1.5e-3, seed), resamples=50).results()
        assert [verdict.check for verdict in results.health if not verdict.passed] == []
        assert all(results.transition().values())


def test_the_table_of_systematics_shows_the_shift_from_a_mild_drift():
    averages = TRUTH.averages(noise=0)
    averages.blocks["a"][:, :4] += 2e-5
    budget = TRUTH.analysis(noisy(averages, 1e-3, 0)).results().systematics[0]
    quiet = TRUTH.analysis(noisy(TRUTH.averages(noise=0), 1e-3, 0)).results().systematics[0]
    assert budget.shifts["drift"] - quiet.shifts["drift"] == pytest.approx(1e-5, rel=0.01)
    assert budget.error_of_error == pytest.approx(budget.error / np.sqrt(38))
