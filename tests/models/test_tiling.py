import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from llr_mpi.models.tiling import Tiling


@pytest.mark.parametrize(
    ("extents", "lanes"),
    [((8, 8, 8, 8), 16), ((4, 6, 6, 8), 16), ((5, 5, 5, 5), 1), ((16, 16), 16), ((9, 10), 15)],
)
def test_lane_counts(extents, lanes):
    assert Tiling(extents).lanes == lanes


@given(st.lists(st.integers(2, 12), min_size=2, max_size=4))
def test_cells_cover_the_lattice_and_their_sites_are_never_neighbours(extents):
    sites = Tiling(tuple(extents)).sites()
    assert sorted(sites.ravel()) == list(range(math.prod(extents)))
    for a, b in itertools.combinations(np.transpose(np.unravel_index(sites[-1], extents)), 2):
        assert np.minimum((a - b) % extents, (b - a) % extents).max() >= 2
