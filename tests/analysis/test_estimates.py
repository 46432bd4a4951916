"""The analysis of synthetic data, whose answers are known."""

import json
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from llr_mpi.analysis.averages import BLOCKS, block_means
from llr_mpi.analysis.bootstrap import resampling_weights
from tests.support.statistics import limit, pull
from tests.support.synthetic import Synthetic, coverage

TRUTH = Synthetic()


def analyze(betas=(), truth=TRUTH, **keys):
    return truth.analysis(truth.averages(**keys)).results(betas)


@pytest.mark.parametrize(("extent", "count"), [(8, 40), (8, 512), (20, 128), (40, 512)])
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
    assert all(verdict.passed for verdict in results.health)
    assert extent > 8 or results.notes == []


def test_error_bars_cover_the_truth_as_often_as_students_t_says():
    """`benchmarks/coverage.py` is the long form."""
    sets, expected = 200, 2 * stats.t.cdf(1, 7) - 1
    allowed = limit(10**6, 11) * np.sqrt(expected * (1 - expected) / sets)
    for name, (covered, given_share) in coverage(8, sets, resamples=100).items():
        assert covered == pytest.approx(expected, abs=allowed), name
        assert given_share > 0.9, name


def test_the_bootstrap_error_of_a_mean_is_its_standard_error():
    values = np.array([1.0, 2.0, 4.0])
    spread = np.std(resampling_weights(3, 10**5) @ values)
    assert spread == pytest.approx(stats.sem(values), rel=0.01)


def test_an_observable_is_corrected_for_the_width_and_reweighted():
    for found in analyze([1.003, 1.0072, 1.012], count=40, noise=5e-4).couplings:
        assert found.wave.error < 6e-3
        assert abs(pull(found.wave, TRUTH.mean_wave(found.beta))) < limit(20, 3)


def test_the_microcanonical_coupling_has_its_loop():
    found = TRUTH.analysis(TRUTH.averages(noise=1e-4)).results(energies=[0.618, 0.642, 0.8])
    for point in found.microcanonical[:2]:
        assert abs(pull(point.beta, -TRUTH.slope(point.energy * TRUTH.terms))) < limit(20, 2)
        assert point.free_energy.value == pytest.approx(
            -point.entropy.value - point.beta.value * point.energy
        )
    assert found.microcanonical[0].beta.value > found.microcanonical[1].beta.value
    assert found.microcanonical[2].beta is None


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
    assert suggested_range([n for n in results.notes if "1.0065" in n])[0] < 0.61


@pytest.mark.parametrize("beta", [-1e6, 0.0, 0.5, 3.0, 1e6])
def test_a_far_coupling_is_answered_with_a_range(beta):
    results = analyze([beta])
    assert results.couplings[0].energy is None
    low, high = suggested_range(results.notes)
    assert -1 <= low < high <= 1


def test_noise_does_not_pass_for_a_peak():
    for seed in range(10):
        results = analyze(low=0.5, high=0.58, count=200, repeats=4, noise=0.02, seed=seed)
        assert not any(results.transition().values())


@pytest.mark.parametrize("count", [6, 8, 12, 16, 24])
@pytest.mark.parametrize("noise", [1e-3, 1e-4, 1e-5, 1e-6])
def test_the_bias_of_wide_intervals_never_exceeds_the_error_given(count, noise):
    averages = TRUTH.averages(count=count, noise=noise)
    exact = TRUTH.averages(count=count, noise=0).blocks
    for name in ("a", "g"):  # no noise is left in the mean, so a pull is all bias
        averages.blocks[name] += exact[name] - averages.blocks[name].mean(axis=(0, 1))
    averages.blocks["a_a"] = averages.blocks["a"] ** 2 + 9 * noise**2
    results = TRUTH.analysis(averages).results()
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
