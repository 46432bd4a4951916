"""The vector kernel against the float64 reference."""

import numpy as np
import pytest

from llr_mpi.models.base import TALLIES, WEIGHTS, Moves
from llr_mpi.models.u1.model import U1Model
from llr_mpi.models.u1.theory import U1Theory
from tests.support import reference

SHAPES = [(4, 6, 6, 8), (2, 3, 5, 3), (8, 4, 4), (6, 4, 3), (8, 8), (4, 4)]
KEY = 12345


class Chain:
    """One chain, in a smooth random field, with walls at ±half_width."""

    def __init__(self, extents, half_width=3.0, overrelaxation=1, spread=0.35, update="metropolis"):
        self.model = U1Model(extents, Moves(update, overrelaxation=overrelaxation))
        self.batch = self.model.cold(range(1))
        self.set(np.random.default_rng(1).normal(0, spread, (*extents, len(extents))))
        centre = self.energy
        self.weights = np.array([(-1.0, centre, centre - half_width, centre + half_width)], WEIGHTS)

    def set(self, theta):
        self.model.restore(self.batch, 0, np.exp(1j * theta))
        self.batch.state["energy"] = reference.energy(self.theta)

    @property
    def theta(self):
        return np.angle(self.model.export(self.batch, 0).astype(complex))

    @property
    def energy(self):
        return self.batch.state["energy"][0]

    def advance(self, sweeps, round_=0):
        tallies = np.zeros(1, TALLIES)
        self.model.advance(self.batch, self.weights, tallies, KEY, round_, sweeps)
        return tallies[0]


@pytest.fixture(params=SHAPES, ids=lambda shape: "x".join(map(str, shape)))
def extents(request):
    return request.param


def test_sweeps_match_the_reference_link_by_link(extents):
    chain = Chain(extents, half_width=1.0)
    theta, tiling, (a, centre, lower, upper) = chain.theta, chain.model.tiling, chain.weights[0]
    key = reference.branch(reference.branch(reference.branch(KEY, 0), 0), 0)
    step = 0.9 * min(1, np.sqrt((1 - centre / chain.model.terms) / 0.3))
    hit = (a, lower, upper, step, reference.words(key, tiling.lanes, tiling.width))
    x = reference.sweep(theta, tiling.sites(), hit) - centre
    reference.sweep(theta, tiling.sites())

    tallies = chain.advance(2)
    assert np.abs(np.exp(1j * chain.theta) - np.exp(1j * theta)).max() < 1e-3
    assert chain.energy - centre == pytest.approx(x[-1], abs=1e-3)
    assert tallies["count"] == len(x)
    assert tallies["x"] / len(x) == pytest.approx(x.mean(), abs=1e-3)
    assert tallies["xx"] / len(x) == pytest.approx(np.mean(x**2), abs=1e-3)
    assert 0.05 < tallies["acceptance"] / len(x) < 0.95


def test_the_running_energy_is_true_and_stays_in_the_interval(extents):
    chain = Chain(extents, half_width=0.5, overrelaxation=3)
    seen = []
    for round_ in range(50):
        chain.advance(8, round_)
        seen.append(chain.energy - chain.weights["centre"][0])
        assert chain.energy == pytest.approx(reference.energy(chain.theta), abs=0.01)
    assert 0.25 < np.abs(seen).max() <= 0.5
    np.testing.assert_allclose(np.abs(chain.model.export(chain.batch, 0)), 1, atol=1e-6)


def test_a_sweep_commutes_with_a_gauge_transformation(extents):
    plain, turned = Chain(extents), Chain(extents)
    alpha = np.random.default_rng(2).uniform(-np.pi, np.pi, extents)
    turned.set(reference.gauge_transformed(plain.theta, alpha))
    plain.advance(2)
    turned.advance(2)
    expected = reference.gauge_transformed(plain.theta, alpha)
    assert np.abs(np.exp(1j * turned.theta) - np.exp(1j * expected)).max() < 1e-3


def test_a_chain_outside_its_interval_only_comes_closer(extents):
    chain = Chain(extents)
    chain.set(np.zeros((*extents, len(extents))))
    energies = [chain.energy]
    while chain.energy > chain.weights["upper"][0]:
        chain.advance(1, len(energies))
        energies.append(chain.energy)
        assert len(energies) < 100
    assert np.all(np.diff(energies) <= 0)
    assert chain.energy >= chain.weights["lower"][0]


def test_the_survey_measures_flux_and_its_move_changes_it_by_whole_quanta(extents):
    chain = Chain(extents, half_width=1e6, spread=0.1)
    chain.weights["a"] = 0  # so that every move is accepted
    for round_ in range(2):
        before = reference.flux(chain.theta)
        measured = chain.model.survey(chain.batch, chain.weights, KEY, round_)["flux"][0]
        np.testing.assert_allclose(measured, before, atol=1e-3)
        assert chain.energy == pytest.approx(reference.energy(chain.theta), abs=0.01)
        if round_ == 0:
            np.testing.assert_allclose(np.abs(reference.flux(chain.theta)), 1, atol=1e-6)


def test_export_and_restore_keep_every_bit(extents):
    chain, other = Chain(extents), Chain(extents)
    chain.advance(3)
    other.model.restore(other.batch, 0, chain.model.export(chain.batch, 0))
    lanes = chain.model.tiling.lanes
    assert other.batch.fields[..., :lanes].tobytes() == chain.batch.fields[..., :lanes].tobytes()


def test_links_whose_staples_cancel_stay_finite():
    chain = Chain((4, 4), half_width=1e6)
    theta = np.zeros((4, 4, 2))
    theta[:, 0, 0] = np.pi
    chain.set(theta)
    chain.advance(2)
    assert chain.energy == pytest.approx(reference.energy(chain.theta), abs=1e-3)


def test_observables_match_the_reference_and_leave_the_field_alone(extents):
    chain = Chain(extents, spread=1.0)
    theta = chain.theta
    found = chain.model.measure(chain.batch)
    np.testing.assert_array_equal(chain.theta, theta)
    assert found["polyakov_loop"][0] == pytest.approx(reference.polyakov_loop(theta), abs=1e-6)
    if len(extents) > 2:
        assert found["monopole_density"][0] == pytest.approx(reference.monopole_density(theta))
        assert found["monopole_density"][0] > 0.1


def test_cold_starts_are_the_ends_of_the_spectrum(extents):
    theory = U1Theory(extents)
    ends = [reference.energy(np.angle(theory.ordered(e))) / theory.terms for e in (-0.1, 0.1)]
    assert ends == pytest.approx(theory.spectrum, abs=1e-6)
