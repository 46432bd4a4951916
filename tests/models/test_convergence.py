"""Why the chains converge: exact transition matrices, and that the kernels follow them."""

import numpy as np
import pytest
from scipy import sparse, stats
from scipy.sparse.csgraph import connected_components

from llr_mpi.models.base import (
    BINS,
    CONTROLS,
    NO_TABLES,
    STATE,
    TABULATED,
    TALLIES,
    WEIGHTS,
    Moves,
    Tables,
)
from llr_mpi.models.potts.theory import IsingTheory, PottsTheory
from llr_mpi.sampling.exchange import swap_pairs
from llr_mpi.vector.compile import entry_point
from tests.support.master_equation import NO_WALLS, Pair, Sweeps
from tests.support.statistics import limit

# All three have two lanes. On 4×2, Ising's E is 0, ±4, ±8 or ±16.
ISING, ODD, POTTS = IsingTheory((4, 2)), IsingTheory((4, 3)), PottsTheory((4, 2), 3)
A, LOWER, UPPER = -0.3, (-4, 8), (0, 16)
UPDATES, ORDERS = ("heat-bath", "metropolis"), ("fixed", "random")

KEY, CHAINS = 7, 2**18
LIMIT = limit(CHAINS, 20)  # for all the comparisons of this file together
WRONG = 1.1  # times the coupling, in a broken sampler

each_update = pytest.mark.parametrize("update", UPDATES)
each_order = pytest.mark.parametrize("order", ORDERS)
each_interval = pytest.mark.parametrize("walls", [NO_WALLS, LOWER], ids=["free", "walls"])


def imbalance(process, matrix):
    """The largest |P_eq(l) W(l → m) − P_eq(m) W(m → l)|."""
    flow = sparse.diags_array(process.equilibrium) @ matrix
    return abs(flow - flow.T).max()


def assert_converges(process):
    """P_eq is kept, there is a gap, and from the rarest state G falls at every step to 0."""
    np.testing.assert_allclose(process.step(process.equilibrium), process.equilibrium, rtol=1e-12)
    gap = process.gap()
    assert gap > 0.1
    g = process.distances(process.equilibrium.argmin(), 300)
    assert np.all(np.diff(g)[g[:-1] > 1e-20] < 0)  # below that, G is rounding
    assert g[-1] < 1e-20


def classes(process):
    """The sizes of the sets of states that never reach one another."""
    return sorted(np.bincount(connected_components(process.matrix() > 0)[1]))


def pair(moves):
    return Pair(Sweeps.of(ISING, moves, -0.1, LOWER), Sweeps.of(ISING, moves, A, UPPER))


def misfit(counts, chances):
    """Pearson's χ² of counts[start, end], in σ. One forbidden transition makes it infinite."""
    if counts[chances == 0].any():
        return np.inf
    chi2 = freedom = 0
    for seen, p in zip(counts, chances, strict=True):
        # χ² needs large counts, so the rarest ends share bins that expect about 40.
        order = np.argsort(-p, kind="stable")[: np.count_nonzero(p)]
        expected = seen.sum() * p[order]
        rest = np.cumsum(expected[::-1])[::-1]
        bins = np.unique(np.maximum(rest // 40, 1), return_inverse=True)[1]
        seen, expected = np.bincount(bins, seen[order]), np.bincount(bins, expected)
        chi2, freedom = chi2 + np.sum((seen - expected) ** 2 / expected), freedom + len(seen) - 1
    return stats.norm.isf(max(stats.chi2.sf(chi2, freedom), 1e-300))


def count(ends, states):
    """counts[start, end], from ends[start, trial]."""
    return np.array([np.bincount(row, minlength=states) for row in ends])


def kernel_ends(chain, starts, a, walls, sweeps=1, tables=NO_TABLES):
    """The code of the configuration in which the shipped kernel leaves each of `starts`."""
    model, sites = chain.model, chain.model.tiling.sites()
    batch = model.cold(range(len(starts)))
    batch.fields[:], batch.state["energy"] = chain.spins[:, sites][starts], chain.energy[starts]
    weights = np.full(len(starts), np.array((a, 0, *walls), WEIGHTS))
    model.advance(batch, weights, np.zeros(len(starts), TALLIES), KEY, 0, sweeps, tables)
    codes = np.tensordot(batch.fields.astype(int), chain.places[sites])
    np.testing.assert_array_equal(batch.state["energy"], chain.energy_of_code[codes])
    return codes


def kernel_misfit(chain, a=None, walls=None):
    """One sweep from 32 states, against W. The kernel may be given another a or other walls."""
    starts = np.random.default_rng(0).choice(len(chain.codes), 32, replace=False)
    given = chain.a if a is None else a, walls or chain.walls
    ends = kernel_ends(chain, starts.repeat(CHAINS // 32), *given).reshape(32, -1)
    chances = np.zeros((32, len(chain.energy_of_code)))
    chances[:, chain.codes] = chain.step(chain.point(starts))
    return misfit(count(ends, chances.shape[1]), chances)


@each_update
@pytest.mark.parametrize(
    ("theory", "walls"),
    [(ISING, NO_WALLS), (ISING, LOWER), (ODD, LOWER), (POTTS, (3, 9))],
    ids=["free", "walls", "odd", "potts"],
)
def test_each_block_move_has_detailed_balance(theory, walls, update):
    chain = Sweeps.of(theory, Moves(update), A, walls)
    assert chain.model.tiling.lanes == 2
    for block in chain.blocks:
        assert block.min() >= 0
        np.testing.assert_allclose(block.sum(axis=1), 1, rtol=1e-14)
        assert imbalance(chain, block) < 1e-16


@each_update
@each_interval
def test_a_sweep_has_detailed_balance_in_random_order_but_not_in_fixed(update, walls):
    fixed, random = (Sweeps.of(ISING, Moves(update, order), A, walls) for order in ORDERS)
    assert imbalance(random, random.matrix()) < 1e-16
    assert imbalance(fixed, fixed.matrix()) > 1e-4


@each_update
def test_the_swap_has_detailed_balance(update):
    both = pair(Moves(update))
    np.testing.assert_allclose(both.swap.sum(axis=1), 1, rtol=1e-14)
    assert both.equilibrium @ both.swap.diagonal() < 0.9
    assert imbalance(both, both.swap) < 1e-18


@each_update
@each_order
@each_interval
@pytest.mark.parametrize("a", [A, 0, -A])
def test_the_shipped_moves_converge_even_at_zero_coupling(update, order, walls, a):
    assert_converges(Sweeps.of(ISING, Moves(update, order), a, walls))


@each_update
@each_order
@pytest.mark.parametrize("theory", [ODD, POTTS], ids=["odd", "potts"])
def test_an_odd_extent_and_three_states_converge(theory, update, order):
    assert_converges(Sweeps.of(theory, Moves(update, order), A, LOWER))


@each_update
@each_order
def test_two_intervals_that_swap_converge(update, order):
    assert_converges(pair(Moves(update, order)))


@each_update
def test_walls_can_cut_off_states_that_swaps_join_again(update):
    """E ≥ 8 parts the two magnetisations, and the four states of two stripes."""
    cut = Sweeps.of(ISING, Moves(update), A, (8, 16))
    assert classes(cut) == [1, 1, 1, 1, 13, 13]
    assert Pair(Sweeps.of(ISING, Moves(update), A, LOWER), cut).gap() > 0.01


@each_order
@each_interval
def test_plain_metropolis_has_no_gap_at_zero_coupling(order, walls):
    chain = Sweeps.of(ISING, Moves("metropolis", order), 0, walls, eagerness=1)
    assert abs(chain.gap()) < 1e-7
    assert chain.distances(0, 100)[-1] > 1


def test_the_plain_kernel_only_turns_the_lattice_over_at_zero_coupling():
    chain = Sweeps.of(ISING, Moves("metropolis"), 0, eagerness=1)
    np.testing.assert_array_equal(chain.matrix(), np.eye(256)[::-1])
    np.testing.assert_array_equal(kernel_ends(chain, chain.codes, 0, NO_WALLS), 255 - chain.codes)


@pytest.mark.parametrize("a", [-1, A, -A])
def test_plain_metropolis_in_fixed_order_is_reducible_at_other_couplings_too(a):
    """In four states each flip of the sweep has ΔE = 0, so they form two cycles."""
    chain = Sweeps.of(ISING, Moves("metropolis"), a, eagerness=1)
    assert classes(chain) == [2, 2, 252]
    trapped = np.flatnonzero(np.diagonal(chain.matrix() @ chain.matrix()) == 1).repeat(100)
    assert len(trapped) == 400
    np.testing.assert_array_equal(kernel_ends(chain, trapped, a, NO_WALLS, 100), trapped)


@each_update
@each_order
@each_interval
def test_the_ising_kernel_follows_the_matrix_and_a_wrong_coupling_does_not(update, order, walls):
    chain = Sweeps.of(ISING, Moves(update, order), A, walls)
    assert kernel_misfit(chain) < LIMIT < kernel_misfit(chain, a=WRONG * A)


@each_update
@pytest.mark.parametrize(
    ("theory", "a", "walls"),
    [(ODD, A, LOWER), (POTTS, -1, (3, 9)), (POTTS, 1, (3, 9))],
    ids=["odd", "potts", "antiferromagnetic-potts"],
)
def test_the_kernel_follows_the_matrix_with_an_odd_extent_or_three_states(theory, a, walls, update):
    chain = Sweeps.of(theory, Moves(update), a, walls)
    assert kernel_misfit(chain) < LIMIT < kernel_misfit(chain, a=WRONG * a)


@each_order
@each_interval
def test_the_shipped_metropolis_kernel_follows_its_matrix_at_zero_coupling(order, walls):
    assert kernel_misfit(Sweeps.of(ISING, Moves("metropolis", order), 0, walls)) < LIMIT


def test_a_wall_in_the_wrong_place_shows_as_a_forbidden_transition():
    assert kernel_misfit(Sweeps.of(ISING, Moves(), A, LOWER), walls=(-4, 16)) == np.inf


def swap_misfit(both, scale):
    """One swap of each pair of levels, against its matrix. `slot` carries the configuration."""
    levels = [np.unique(chain.energy, return_index=True)[1] for chain in both.chains]
    starts = np.stack(np.meshgrid(*levels), axis=-1).reshape(-1, 2)
    shape = len(starts), CHAINS // len(starts), 2
    state, weights = np.zeros(shape, STATE), np.zeros(shape, WEIGHTS)
    for side, chain in enumerate(both.chains):
        own = starts[:, [side]]
        state["energy"][..., side], state["slot"][..., side] = chain.energy[own], chain.codes[own]
        weights[..., side] = (scale * chain.a, 0, *chain.walls)
    rows = both.swap[both.state(*state["slot"][:, 0].T)].toarray()
    swaps = np.zeros(state.size, np.int32)
    entry_point(swap_pairs)(
        state.ravel(), weights.ravel(), NO_TABLES.weighing, swaps, np.uint64(KEY), 0, 0
    )
    for side, chain in enumerate(both.chains):
        assert np.isin(state["slot"][..., side], chain.codes).all()
    ends = both.state(state["slot"][..., 0], state["slot"][..., 1])
    return misfit(count(ends, rows.shape[1]), rows)


def test_the_shipped_swap_follows_the_matrix_and_wrong_couplings_do_not():
    both = pair(Moves())
    assert swap_misfit(both, 1) < LIMIT < swap_misfit(both, WRONG)


def tabulated_misfit(scale):
    """200 sweeps from a cold start under w = ρ^−scale, against P ∝ 1/ρ, which is flat in E."""
    chain, chains = Sweeps.of(ISING, Moves("heat-bath"), 0), CHAINS // 8
    _, level, rho = np.unique(chain.energy, return_inverse=True, return_counts=True)
    centres = np.arange(-16, 17, 4)
    log_w = -scale * np.interp(centres, np.unique(chain.energy), np.log(rho))
    bins = np.zeros((chains, len(centres)), BINS)
    bins["coupling"] = np.gradient(log_w, centres)
    bins["log_weight"] = log_w - bins["coupling"] * centres
    tables = Tables(TABULATED, bins, np.full(chains, np.array((4, 0, 0), CONTROLS)))
    ends = kernel_ends(chain, np.zeros(chains, int), 0, (-18, 18), 200, tables)
    return misfit(count([ends], 256), 1 / (len(rho) * rho[None, level]))


def test_a_tabulated_weight_is_reached_and_a_wrong_table_is_not():
    assert tabulated_misfit(1) < LIMIT < tabulated_misfit(WRONG)
