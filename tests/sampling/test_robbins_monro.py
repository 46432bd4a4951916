"""The iteration on Gaussian densities of states, whose averages are known exactly."""

import numpy as np
import pytest
from scipy.special import softmax

from llr_mpi.intervals import Intervals
from llr_mpi.sampling.robbins_monro import RobbinsMonro


@pytest.mark.parametrize(
    ("half_width", "curvature", "start"),
    [(1, 1e-4, 0.0), (80, 1e-5, -0.9), (80, -1e-4, -0.99), (1e4, 1e-6, -0.95), (1e4, 1e-6, -1.1)],
)
def test_a_finds_its_root_in_narrow_and_wide_intervals(half_width, curvature, start):
    method = RobbinsMonro(Intervals(np.zeros(1), np.full(1, half_width)), np.full(1, start), 20)
    x = np.linspace(-half_width, half_width, 20001)
    for iteration in range(30):
        p = softmax(-x - curvature * x**2 / 2 - method.weights["a"] * x)
        method.update(iteration, {"x": p @ x[:, None], "xx": p @ x[:, None] ** 2})
    assert method.weights["a"][0] == pytest.approx(-1, abs=1e-5)


def test_without_thermalisation_the_step_is_that_of_the_paper_with_a_plus_sign():
    method = RobbinsMonro(Intervals(np.zeros(1), np.full(1, 10.0)), np.full(1, -1.0), 0)
    for iteration, x in enumerate((0.5, -0.2)):
        method.update(iteration, {"x": np.array([x]), "xx": np.array([33.0])})
    assert method.weights["a"][0] == pytest.approx(-1 + 3 * 0.5 / 100 - 3 * 0.2 / 200)
