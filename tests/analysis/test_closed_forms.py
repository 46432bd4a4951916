"""Every quantity, on Gaussians for which it has a closed form."""

import numpy as np
import pytest
from scipy import optimize, special

import llr_mpi
from tests.support.gaussians import BETA, gaussians, imported


@pytest.mark.parametrize("terms", [10**3, 10**6, 10**9])
def test_one_gaussian(tmp_path, terms):
    heat, (e, a) = 0.7, gaussians(terms, [0.6], [0.7], [1], rows=101)
    shift = 1 / np.sqrt(terms * heat)  # of β, which moves P_β by one standard deviation
    run = llr_mpi.load(imported(tmp_path / "out", e, [a], terms))
    results = run.results([BETA, BETA + shift])
    assert not any(results.transition().values())
    assert any("no double peak" in note for note in results.notes)

    here, there = ({name: x.value for name, x in c.estimates.items()} for c in results.couplings)
    mean, variance = 0.6 + heat * shift, heat / terms
    fourth = mean**4 + 6 * mean**2 * variance + 3 * variance**2
    assert there["energy"] == pytest.approx(mean, abs=1e-6 * heat * shift)
    assert there["specific_heat"] == pytest.approx(heat, rel=1e-6)
    binder = 1 - fourth / (3 * (mean**2 + variance) ** 2)
    assert 2 / 3 - there["binder"] == pytest.approx(2 / 3 - binder, rel=1e-5)
    log_z = 0.6 * shift + heat * shift**2 / 2
    assert here["free_energy"] - there["free_energy"] == pytest.approx(log_z, rel=1e-7)
    entropy = log_z - (BETA + shift) * mean + BETA * 0.6
    assert there["entropy"] - here["entropy"] == pytest.approx(entropy, rel=1e-6)

    x, p, _ = run.distribution(BETA)
    gaussian = np.exp(-((x - 0.6) ** 2) / (2 * variance)) / np.sqrt(2 * np.pi * variance)
    np.testing.assert_allclose(p, gaussian, rtol=1e-5)


@pytest.mark.parametrize("extent", [10, 20, 114])
def test_two_gaussians(tmp_path, extent):
    terms, heats, weights = 6 * extent**4, np.array([1.0, 0.5]), np.array([0.3, 0.7])
    gap = 14 / np.sqrt(terms)
    means = np.array([0.6, 0.6 + gap])
    e, a = gaussians(terms, means, heats, weights, rows=2001)
    out = imported(tmp_path / "out", e, [a], terms, lattice=[extent] * 4)
    found = {name: x.value for name, x in llr_mpi.analyze(out).transition().items()}
    scale = 1 / (terms * gap)  # the width of the transition in β

    def log_weights(t):  # at β + t × scale, each Gaussian keeps its shape
        return np.log(weights) + terms * t * scale * (means - 0.6 + heats * t * scale / 2)

    def moment(t, power, about=0.0):
        x, w = np.polynomial.hermite_e.hermegauss(4)
        at = (means + heats * t * scale)[:, None] + np.sqrt(heats / terms)[:, None] * x
        return special.softmax(log_weights(t)) @ (at - about) ** power @ w / w.sum()

    def heat(t):
        return terms * moment(t, 2, moment(t, 1))

    def binder(t):
        return 1 - moment(t, 4) / (3 * moment(t, 2) ** 2)

    def where(name):
        return (found[name] - BETA) / scale

    peak = optimize.minimize_scalar(lambda t: -heat(t), bounds=(-4, 4))
    minimum = optimize.minimize_scalar(binder, bounds=(-4, 4))
    height = optimize.brentq(lambda t: np.diff(log_weights(t) - np.log(heats) / 2)[0], -4, 4)
    assert where("specific_heat_peak.beta") == pytest.approx(peak.x, abs=1e-3)
    assert found["specific_heat_peak.height"] == pytest.approx(-peak.fun, rel=1e-4)
    assert where("binder_minimum.beta") == pytest.approx(minimum.x, abs=1e-3)
    assert 2 / 3 - found["binder_minimum.height"] == pytest.approx(2 / 3 - minimum.fun, rel=1e-4)
    assert where("equal_height.beta") == pytest.approx(height, abs=1e-3)
    weight = optimize.brentq(lambda t: np.diff(log_weights(t))[0], -4, 4)
    assert where("equal_weight.beta") == pytest.approx(weight, abs=1e-3)

    centres = means + heats * height * scale
    assert found["latent_heat"] == pytest.approx(np.diff(centres)[0], rel=1e-4)
    x = np.linspace(*centres, 10**5)[:, None]
    barrier = -special.logsumexp(-terms * (x - centres) ** 2 / (2 * heats), axis=1).min()
    assert found["interface_tension"] == pytest.approx(barrier / (2 * extent**3), rel=1e-4)


@pytest.mark.parametrize("repeats", [1, 2, 10])
def test_noise_does_not_pass_for_a_double_peak(tmp_path, repeats):
    """The noise makes a(E) rise and fall hundreds of times, about a flat top."""
    z = np.linspace(-3, 3, 400)
    for seed in range(5):
        a = np.random.default_rng(seed).normal(-BETA - 1e-3 * z**3, 2e-3, (repeats, len(z)))
        results = llr_mpi.analyze(imported(tmp_path / str(seed), 0.6 + 0.01 * z, a, 10**5))
        assert results.latent_heat is results.equal_height is results.equal_weight is None


@pytest.mark.parametrize(("terms", "rows"), [(10**4, 6), (10**9, 8)])
def test_few_rows_give_a_constant_heat_and_no_peak(tmp_path, terms, rows):
    e = np.linspace(0.4, 0.6, rows)
    results = llr_mpi.analyze(imported(tmp_path / "out", e, [-0.5 - e], terms), [1.0, 1.02])
    assert [c.specific_heat.value for c in results.couplings] == pytest.approx([1, 1], rel=1e-5)
    assert not any(results.transition().values())


def test_uneven_rows_are_not_taken_for_noise(tmp_path):
    x = np.sort(np.random.default_rng(0).uniform(-2, 2, 200))
    out = imported(tmp_path / "out", 0.6 + 0.02 * x, [-BETA - 0.005 * x * (x**2 - 1)], 10**5)
    results = llr_mpi.analyze(out)
    assert results.equal_height.beta.value == pytest.approx(BETA, abs=1e-7)
    assert results.latent_heat.value == pytest.approx(0.04, rel=1e-3)
