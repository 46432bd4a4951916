"""The analysis of synthetic data, whose answers are known."""

import json
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from llr_mpi.analysis.averages import BLOCKS, block_means
from llr_mpi.analysis.pipeline import analyze_averages
from tests.support.statistics import limit, pull
from tests.support.synthetic import Synthetic, noisy

TRUTH = Synthetic()


def analyze(betas=(), truth=TRUTH, **keys):
    return analyze_averages(truth.averages(**keys), truth.theory, betas)


@pytest.mark.parametrize(("extent", "count"), [(8, 40), (8, 512), (20, 128), (96, 2048)])
def test_quiet_data_give_the_true_values(extent, count):
    truth = Synthetic(extent)
    results = analyze([1.002, 1.015], truth, count=count, noise=1e-4)
    largest = limit(20, 24)
    if extent == 8:  # the reference grid is too coarse for the narrow peaks of large lattices
        for estimate, value in zip(vars(results.specific_heat_peak).values(), truth.peak()):  # noqa: B905
            assert abs(pull(estimate, value)) < largest
    assert results.specific_heat_peak.beta.error < 4e-6
    assert results.specific_heat_peak.beta.value == pytest.approx(TRUTH.peak()[0], abs=1e-4)
    for found in results.couplings:
        energy, heat = truth.energy_and_heat(found.beta)
        assert abs(pull(found.energy, energy)) < largest
        assert abs(pull(found.specific_heat, heat)) < largest
    table = results.intervals
    energy = truth.terms * np.array(table.energy)
    assert np.abs((table.a - truth.slope(energy)) / table.a_error).max() < limit(20, count)
    rise = truth.log_rho(energy[-1]) - truth.log_rho(energy[0])
    assert abs(table.log_rho[-1] - rise) < largest * table.log_rho_error[-1]
    assert results.notes == []


def test_pulls_of_the_peak_follow_students_t():
    exact, truth, sets = TRUTH.averages(count=32, repeats=4, noise=0), TRUTH.peak()[0], 200
    peaks = [analyze_averages(noisy(exact, 5e-4, seed), TRUTH.theory) for seed in range(sets)]
    pulls = [pull(results.specific_heat_peak.beta, truth) for results in peaks]
    assert stats.kstest(pulls, stats.t(3).cdf).pvalue > 5e-4
    # Without the factor √(4/3), the mean square error would be a quarter less.
    errors = np.array([results.specific_heat_peak.beta.error for results in peaks])
    many = analyze_averages(TRUTH.averages(count=32, repeats=2000, noise=5e-4), TRUTH.theory)
    expected = many.specific_heat_peak.beta.error**2 * 2000 / 4
    assert np.mean(errors**2) / expected == pytest.approx(1, abs=0.2)


def suggested_range(notes):
    return json.loads(re.search(r"energy_range: (\[.*?\])", " ".join(notes))[1])


@pytest.mark.parametrize(("low", "high"), [(0.59, 0.69), (0.55, 0.665)])
def test_a_cut_peak_is_withheld_and_the_suggested_range_gives_it(low, high):
    cut = analyze(low=low, high=high)
    assert cut.specific_heat_peak is None
    low, high = suggested_range(cut.notes)
    assert abs(pull(analyze(low=low, high=high).specific_heat_peak.beta, TRUTH.peak()[0])) < 4.5


def test_no_coupling_gets_a_value_that_the_cut_has_moved():
    results = analyze(np.linspace(0.98, 1.05, 141), noise=2e-4)
    given_ones = [found for found in results.couplings if found.specific_heat]
    assert 30 < len(given_ones) < 100
    for found in given_ones:
        heat = TRUTH.energy_and_heat(found.beta)[1]
        assert abs(pull(found.specific_heat, heat)) < limit(20, 100)


def test_a_phase_beyond_a_deep_dip_counts_as_cut():
    results = analyze([1.0065], Synthetic(20), low=0.64, high=0.69)
    assert results.couplings[0].energy is None
    assert suggested_range(results.notes[-1:])[0] < 0.61


@pytest.mark.parametrize("beta", [-1e6, 0.0, 0.5, 3.0, 1e6])
def test_a_far_coupling_is_answered_with_a_range(beta):
    results = analyze([beta])
    assert results.couplings[0].energy is None
    low, high = suggested_range(results.notes)
    assert -1 <= low < high <= 1


def test_noise_does_not_pass_for_a_peak():
    for seed in range(10):
        results = analyze(low=0.5, high=0.58, count=200, repeats=4, noise=0.02, seed=seed)
        assert results.specific_heat_peak is None


@pytest.mark.parametrize("count", [6, 8, 12, 16, 24])
@pytest.mark.parametrize("noise", [1e-3, 1e-4, 1e-5, 1e-6])
def test_the_bias_of_wide_intervals_never_exceeds_the_error_given(count, noise):
    averages = TRUTH.averages(count=count, noise=noise)
    averages.blocks["a"] += TRUTH.averages(count=count, noise=0).blocks["a"][0, 0] - (
        averages.blocks["a"].mean(axis=(0, 1))
    )
    results = analyze_averages(averages, TRUTH.theory)
    peak = results.specific_heat_peak
    for estimate, value in zip(
        (peak and peak.beta, peak and peak.height), TRUTH.peak(), strict=True
    ):
        if estimate:
            assert abs(pull(estimate, value)) < 1
        else:
            assert any("Use more intervals" in note for note in results.notes)


def test_one_repeat_has_values_but_no_errors():
    results = analyze([1.0], repeats=1)
    assert results.specific_heat_peak.beta.value == pytest.approx(TRUTH.peak()[0], abs=5e-4)
    assert results.specific_heat_peak.beta.error is results.couplings[0].energy.error is None
    assert set(results.intervals.a_error) == {None}


@given(st.integers(0, 5), st.integers(1, 40), st.integers(1, 7))
def test_blocks_average_the_right_iterations_however_they_are_read(thermal, count, size):
    a = np.random.default_rng(count).normal(size=(thermal + count, 3))
    pieces = ({"a": a[i : i + size]} for i in range(0, len(a), size))
    expected = np.repeat(a[thermal:], BLOCKS, axis=0).reshape(BLOCKS, count, 3).mean(axis=1)
    np.testing.assert_allclose(
        block_means(pieces, range(thermal, len(a)))["a"], expected, atol=1e-12
    )
