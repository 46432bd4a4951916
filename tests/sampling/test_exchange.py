"""The swap rule where ρ is flat, so that each chain's distribution is a cut exponential."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from llr_mpi.models.base import NO_TABLES, STATE, WEIGHTS
from llr_mpi.sampling.exchange import swap_pairs
from llr_mpi.vector.compile import entry_point
from tests.support.statistics import limit

CHAINS = np.array([(-2.0, 1, 0, 2), (1.5, 2, 1, 3), (-1.0, 3, 2, 4), (0.5, 4, 3, 5)], WEIGHTS)


def swap(energies, weights, round_, first=0):
    state = np.array([(energy, i, i) for i, energy in enumerate(energies)], STATE)
    swaps = np.zeros(len(state), np.int32)
    entry_point(swap_pairs)(state, weights, NO_TABLES.weighing, swaps, np.uint64(7), first, round_)
    return state, swaps


def largest_pull(sign):
    """Draw exact energies, swap once, and compare each chain's mean with the exact one."""
    a, lower, samples = CHAINS["a"], CHAINS["lower"], 20000
    uniform = np.random.default_rng(0).random((samples, 4))
    energies = lower - np.log1p(uniform * np.expm1(-2 * a)) / a
    weights = CHAINS.copy()
    weights["a"] *= sign
    after = np.array([swap(row, weights, n)[0]["energy"] for n, row in enumerate(energies)])
    error = after.std(axis=0) / np.sqrt(samples)
    assert error.max() < 0.005
    assert np.mean(after != energies) > 0.1
    return np.abs((after.mean(axis=0) - (lower + 1 / a - 2 / np.expm1(2 * a))) / error).max()


def test_swaps_leave_the_distributions_alone():
    assert largest_pull(+1) < limit(20000, 4)


def test_a_flipped_sign_does_not():
    assert largest_pull(-1) > 2 * limit(20000, 4)


@pytest.mark.parametrize(("round_", "expected"), [(0, [1, 0, 3, 2]), (1, [0, 2, 1, 3])])
def test_even_and_odd_pairs_take_turns(round_, expected):
    same = np.array([(0.0, 1, 0, 2)] * 4, WEIGHTS)
    assert list(swap([1.0] * 4, same, round_)[0]["walker"]) == expected


@given(st.lists(st.floats(-1, 1), min_size=4, max_size=4), st.integers(0, 10**9))
def test_a_pair_decides_alone_as_it_does_in_a_batch(offsets, round_):
    energies = CHAINS["centre"] + offsets
    state, swaps = swap(energies, CHAINS, round_)
    assert np.all((CHAINS["lower"] <= state["energy"]) & (state["energy"] <= CHAINS["upper"]))
    np.testing.assert_array_equal(state["energy"], energies[state["slot"]])
    for i in range(3):
        assert swap(energies[i : i + 2], CHAINS[i : i + 2], round_, first=i)[1][0] == swaps[i]
