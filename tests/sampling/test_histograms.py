"""Bins, and the totals that are summed in them."""

import itertools

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import llr_mpi
from llr_mpi.analysis.histograms import Histogram, bin_correction, joined
from llr_mpi.intervals import Bins, Intervals
from llr_mpi.models.base import COUNTED
from llr_mpi.sampling.totals import SLOTS, Totals


@given(
    st.sampled_from([{"model": "ising"}, {"model": "potts", "states": 3}, {"model": "u1"}]),
    st.lists(st.integers(2, 7), min_size=2, max_size=3),
    st.tuples(st.floats(0, 0.5), st.floats(0.6, 1)),
    st.integers(1, 12),
    st.floats(0, 0.9),
)
def test_intervals_cover_all_bins_and_neighbours_share_one(model, lattice, span, count, overlap):
    keys = {"lattice": lattice, "energy_range": span, "intervals": count, "overlap": overlap}
    keys |= {"method": "wang-landau", "repeats": 1, "sweeps": 1, "seed": 1}
    try:
        job = llr_mpi.load_job(model | keys)
    except llr_mpi.InputError:
        assume(False)
    spans = job.bins().spans(job.grid())
    assert (spans[0].start, spans[-1].stop) == (0, job.bins().count)
    assert all(left.stop > right.start for left, right in itertools.pairwise(spans))
    assert llr_mpi.load_job(job.model_dump(mode="json")).identity() == job.identity()


@given(st.integers(1, 150), st.integers(0, 40))
def test_totals_lose_nothing_and_keep_equal_stretches_of_time(iterations, late):
    totals = Totals(COUNTED, Intervals(np.zeros(2), np.ones(2)), Bins(-1, 1, 2), 2)
    for iteration in range(iterations):
        totals.tables.bins["visits"] = [3, 0]
        totals.add(np.array([True, iteration >= late]), np.full((2, 2), 1000.0))
    for chain, count in enumerate((iterations, max(0, iterations - late))):
        sizes = np.round(np.exp(totals.log_sum[chain, :, 0] + 1000) / 3)
        assert (sizes.sum(), totals.visits[chain, 0]) == (count, 3 * count)
        assert np.count_nonzero(sizes) > min(count - 1, SLOTS // 2)
        assert len(set(sizes[sizes > 0][:-1])) <= 1
    assert np.isneginf(totals.log_sum[..., 1]).all()


def test_the_correction_turns_bins_into_values_at_their_centres():
    def log_rho(energy):
        return -energy - 0.03 * energy**2 + 0.001 * energy**3

    centre, x, beta = np.arange(-8.0, 9), (np.arange(1000) - 499.5) / 1000, 0.7
    binned = np.log(np.mean(np.exp(log_rho(centre[:, None] + x) + beta * x), axis=1))
    assert np.abs(binned - log_rho(centre)).max() > 0.01
    corrected = binned + bin_correction(binned, np.full(17, beta))
    assert corrected[1:-1] == pytest.approx(log_rho(centre)[1:-1], abs=2e-4)


def test_repeats_that_saw_only_part_of_a_steep_spectrum_are_pooled_rightly():
    log_rho, repeats = -40 * np.arange(50.0) - 0.1 * np.arange(50.0) ** 2, []
    for first, offset in ((0, 0), (20, 5000), (35, -300)):
        log_sum = np.full((1, SLOTS, 50), -np.inf)
        log_sum[0, :8, first:] = log_rho[first:] + offset
        visits = 100.0 * np.isfinite(log_sum[:, 0])
        repeats.append(Histogram.of({"log_sum": log_sum, "visits": visits}))
    _, rise, _ = joined(repeats, [slice(0, 50)], np.zeros(50, bool))
    excess = rise.mean(axis=(0, 1)).cumsum() - log_rho
    assert np.exp(excess[[19, 34, 49]]) == pytest.approx([1, 2, 3], rel=0.25)  # as the visits
