"""The spin kernel's bookkeeping. `test_convergence` checks its transition probabilities."""

import numpy as np
import pytest

from llr_mpi.models.base import BINS, CONTROLS, COUNTED, TALLIES, WEIGHTS, Moves, Tables
from llr_mpi.models.potts.theory import IsingTheory, PottsTheory
from llr_mpi.validation.exact import equal_pairs

THEORIES = {
    "ising 16x16": IsingTheory((16, 16)),
    "ising 3x6x2x5": IsingTheory((3, 6, 2, 5)),
    "potts 6x10x9": PottsTheory((6, 10, 9), 10),
    "potts 4x4x4x4": PottsTheory((4, 4, 4, 4), 3),
}


@pytest.fixture(params=THEORIES.values(), ids=THEORIES)
def theory(request):
    return request.param


def energy_of(theory, spins):
    if isinstance(theory, IsingTheory):
        return sum(np.sum(spins * np.roll(spins, 1, mu), dtype=int) for mu in range(spins.ndim))
    return sum(np.sum(spins == np.roll(spins, 1, mu)) for mu in range(spins.ndim))


@pytest.mark.parametrize("a", [-0.2, 0.2])
def test_the_running_energy_is_true_and_every_visit_is_counted_between_the_walls(theory, a):
    model, spins = theory.model(Moves("heat-bath")), theory.disordered(np.random.default_rng(0))
    batch, tallies, width = model.cold(range(1)), np.zeros(1, TALLIES), theory.levels.spacing
    model.restore(batch, 0, spins)
    np.testing.assert_array_equal(model.export(batch, 0), spins)
    model.measure(batch)
    centre = batch.state["energy"][0]
    assert centre == energy_of(theory, spins)

    weights = np.array([(a, centre, centre - 2.5 * width, centre + 2.5 * width)], WEIGHTS)
    tables = Tables(COUNTED, np.zeros((1, 5), BINS), np.array([(width, 0, 0)], CONTROLS))
    for round_ in range(20):
        model.advance(batch, weights, tallies, 1, round_, 3, tables)
        assert batch.state["energy"][0] == energy_of(theory, model.export(batch, 0))
    visits, x = tables.bins["visits"][0], width * np.arange(-2, 3)
    assert visits.min() > 0
    assert [visits @ x**k for k in range(3)] == [tallies[n][0] for n in ("count", "x", "xx")]


def test_the_magnetisation_follows_the_commonest_state(theory):
    model, rng = theory.model(Moves("heat-bath")), np.random.default_rng(1)
    spins = np.where(rng.random(theory.extents) < 0.4, theory.values[-1], theory.disordered(rng))
    model.restore(batch := model.cold(range(1)), 0, spins)
    share, q = np.mean(spins == theory.values[-1]), theory.states
    expected = abs(spins.mean()) if q == 2 else (q * share - 1) / (q - 1)
    assert model.measure(batch)["magnetisation"][0] == pytest.approx(expected, abs=1e-6)


def test_cold_starts_are_the_ends_of_the_spectrum(theory):
    ends = [energy_of(theory, theory.ordered(e)) / theory.terms for e in (-1, 1)]
    assert ends == pytest.approx(theory.spectrum)


@pytest.mark.parametrize(("states", "extents"), [(2, (3, 5)), (2, (2, 3, 3)), (3, (3, 3))])
def test_the_spectrum_is_that_of_a_full_enumeration(states, extents):
    theory, (levels, _) = PottsTheory(extents, states), equal_pairs(states, extents)
    assert levels[[0, -1]] / theory.terms == pytest.approx(theory.spectrum)
    assert not np.any((theory.terms - levels) % theory.levels.spacing)


def test_baxters_latent_heat():
    assert PottsTheory((8, 8), 10).first_order.latent_heat == pytest.approx(0.696049432 / 2)
    assert PottsTheory((8, 8), 4).first_order is None
