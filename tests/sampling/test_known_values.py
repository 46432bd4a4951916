"""Whole runs against exact and independently simulated values."""

from dataclasses import replace

import numpy as np
import pytest

import llr_mpi
from llr_mpi.analysis.pipeline import Analysis
from llr_mpi.models.u1.model import U1Model
from llr_mpi.results import Repeats
from llr_mpi.storage.folder import Folder
from llr_mpi.validation.exact import u1_plane
from tests.support.statistics import limit, pull

REPEATS = 16


def run(out, lattice, energy_range, intervals, sweeps, betas=(), **keys):
    job = {"model": "u1", "lattice": lattice, "energy_range": energy_range, "seed": 1}
    job |= {"intervals": intervals, "sweeps": sweeps, "repeats": REPEATS, **keys}
    llr_mpi.run(job, out, quiet=True)
    return llr_mpi.analyze(out, betas)


def test_the_exact_solution_has_the_published_values():
    assert u1_plane(4, 1.0) == pytest.approx((0.505196540, 0.444947321), abs=1e-9)
    assert u1_plane(16, 2.0) == pytest.approx((0.699251927, 0.168172478), abs=1e-9)


def pulls_2d(out, lattice, energy_range, intervals, beta, largest_error):
    found = run(out, lattice, energy_range, intervals, 5000, [beta]).couplings[0]
    energy, heat = u1_plane(np.prod(lattice), beta)
    assert found.energy.error < largest_error
    assert found.specific_heat.error < 0.015 * heat
    return np.abs([pull(found.energy, energy), pull(found.specific_heat, heat)])


@pytest.mark.parametrize(
    "case",
    [
        ([16, 16], [0.2, 0.7], 24, 1.0, 3e-4),
        ([16, 16], [-0.7, -0.2], 8, -1.0, 4e-4),
        ([32, 32], [-0.976, -0.954], 10, -14.5, 3e-5),  # a start at e = 1 would freeze in flux
        ([4, 4], [-0.2, 1.0], 24, 2.0, 1.5e-3),  # P_β reaches the end of the spectrum
        ([8, 8], [0.82, 0.99], 20, 8.0, 2e-4),  # only the winding move changes the topology
    ],
    ids=str,
)
def test_two_dimensions_agree_with_the_exact_solution(tmp_path, case):
    assert pulls_2d(tmp_path, *case).max() < limit(REPEATS, 8)


def test_a_sampler_with_a_wrong_weight_does_not_and_is_caught(tmp_path, monkeypatch):
    advance = U1Model.advance

    def one_per_cent_off(self, batch, weights, *rest):
        weights = weights.copy()
        weights["a"] *= 1.01
        advance(self, batch, weights, *rest)

    monkeypatch.setattr(U1Model, "advance", one_per_cent_off)
    results = run(tmp_path, [16, 16], [0.2, 0.7], 24, 5000, [1.0])
    assert [verdict.check for verdict in results.health if not verdict.passed] == [
        "second_estimate"
    ]
    assert results.couplings[0].energy is None

    unchecked = Analysis(replace(llr_mpi.load(tmp_path).slopes, checks=[])).couplings([1.0])[0]
    assert abs(pull(unchecked.energy, u1_plane(256, 1.0)[0])) > limit(REPEATS, 8)


# From benchmarks/yardstick.c: β → (value, error) of each of QUANTITIES.
QUANTITIES = {
    "energy": 0.003,
    "specific_heat": 0.03,
    "monopole_density": 0.02,
    "polyakov_loop": 0.04,
}
FOUR_DIMENSIONS = [
    (
        ([4, 4, 4, 4], [0.35, 0.79], 32, 5000),
        {
            0.9: [(0.46962, 11e-5), (0.7916, 41e-4), (0.194420, 93e-6), (0.13878, 13e-5)],
            0.98: [(0.59423, 48e-5), (3.643, 0.017), (0.09174, 42e-5), (0.3267, 13e-4)],
            1.05: [(0.694387, 63e-6), (0.5837, 33e-4), (0.021118, 35e-6), (0.54239, 18e-5)],
        },
    ),
    (
        ([4, 6, 6, 8], [0.46, 0.61], 16, 2000),
        {0.96: [(0.52488, 15e-5), (1.157, 0.013), (0.15142, 13e-5), (0.08611, 24e-5)]},
    ),
    (
        ([5, 5, 5, 5], [0.44, 0.71], 14, 1000),
        {0.97: [(0.53734, 19e-5), (1.316, 0.013), (0.14143, 17e-5), (0.10847, 24e-5)]},
    ),
]


@pytest.mark.parametrize(("job", "known"), FOUR_DIMENSIONS, ids=["4x4x4x4", "4x6x6x8", "5x5x5x5"])
def test_four_dimensions_agree_with_plain_c(tmp_path, job, known):
    """`QUANTITIES` bounds each relative error."""
    results = run(tmp_path, *job, list(known))
    assert all(verdict.passed for verdict in results.health)
    for found in results.couplings:
        for (name, largest), reference in zip(QUANTITIES.items(), known[found.beta], strict=True):
            assert found.estimates[name].error < largest * reference[0], name
            assert abs(pull(found.estimates[name], *reference)) < limit(REPEATS, 20), name


def test_topological_sectors_have_their_exact_weights(tmp_path):
    """In 2D, sector Q weighs ∫ dν cos(2πνQ) f(ν)^V, with f(ν) = ∫ dθ cos(νθ) e^{β cos θ}."""
    found = run(tmp_path, [8, 8], [0.65, 0.97], 20, 5000, [3.5]).couplings[0]
    theta, nu = np.linspace(-np.pi, np.pi, 2001), np.linspace(-3, 3, 1201)
    f = np.trapezoid(np.cos(np.outer(nu, theta)) * np.exp(3.5 * np.cos(theta)))
    weights = np.cos(2 * np.pi * np.outer(range(8), nu)) @ (f / f.max()) ** 64 * [1, *[2] * 7]
    for k in range(3):
        sector = found.estimates[f"flux_sector_{k}"]
        assert sector.error < 0.01
        assert abs(pull(sector, weights[k] / weights.sum())) < limit(REPEATS, 3)


def test_a_hot_start_agrees_where_flux_does_not_freeze(tmp_path):
    found = run(tmp_path, [4] * 4, [0.34, 0.64], 16, 2000, [0.88], start="hot").couplings[0]
    cold = run(tmp_path / "cold", [4] * 4, [0.34, 0.64], 16, 2000, [0.88]).couplings[0]
    assert found.energy != cold.energy
    assert found.energy.error < 5e-4
    assert abs(pull(found.energy, cold.energy.value, cold.energy.error)) < limit(REPEATS)


def test_a_hot_start_deep_in_the_ordered_phase_freezes_flux_and_is_withheld(tmp_path):
    results = run(tmp_path, [8] * 4, [0.79, 0.7905], 6, 200, start="hot")
    assert "frozen_flux" in [verdict.check for verdict in results.health if not verdict.passed]
    assert None in results.intervals.a


def test_three_dimensions_agree_with_the_second_estimate(tmp_path):
    """Integration by parts gives −a = (4E + dG/dE)/G, with no use of the weights."""
    run(tmp_path, [8, 4, 4], [0.55, 0.65], 8, 5000)
    averages = Repeats(Folder(tmp_path), Folder(tmp_path).job()).averages
    energy, g = averages.intervals.centre, averages.mean("g")
    second = -(4 * energy + np.gradient(g, energy, axis=1)) / g
    difference = (averages.slopes.mean(axis=1) - second).mean(axis=1)
    error = difference.std(ddof=1) / np.sqrt(REPEATS)
    assert error < 6e-4
    assert abs(difference.mean()) < limit(REPEATS) * error


def test_a_run_without_thermalisation_is_withheld(tmp_path):
    results = run(tmp_path, [8] * 4, [0.55, 0.69], 24, 80, thermalisation=0, iteration_sweeps=10)
    assert results.specific_heat_peak is None
    assert any("drift" in note and "Raise thermalisation" in note for note in results.notes)
