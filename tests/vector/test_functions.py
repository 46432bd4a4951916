import numpy as np
from numba import njit

from llr_mpi.vector import functions, random
from llr_mpi.vector.lanes import Cuts, load, store
from tests.support import reference

CUTS = Cuts((4, 4))


def test_log_is_accurate_for_every_threshold_that_the_kernel_draws():
    @njit
    def logs(x, out, cuts):
        for row in range(len(x) // 16):
            store(out, row, functions.log(load(x, row, cuts)))

    u = (np.arange(1, 2**23, 2) / 2**23).astype(np.float32)
    out = np.empty_like(u)
    logs(u, out, CUTS)
    exact = np.log(u.astype(float))
    np.testing.assert_allclose(out, exact, rtol=3e-7, atol=1e-7)
    assert abs(np.mean(out - exact)) < 1e-8


def test_angle_covers_the_circle():
    @njit
    def angles(x, y, out, cuts):
        for row in range(len(x) // 16):
            store(out, row, functions.angle((load(x, row, cuts), load(y, row, cuts))))

    theta = np.linspace(-3.1415, 3.1415, 4096, dtype=np.float32)
    out = np.empty_like(theta)
    angles(np.cos(theta), np.sin(theta), out, CUTS)
    np.testing.assert_allclose(out, theta, atol=1e-4)


def test_each_lane_is_a_xoshiro_stream():
    @njit
    def draw(key, out, cuts):
        state = random.generator(key, cuts)
        for row in range(len(out)):
            words, state = random.next_words(state)
            store(out, row, words)

    out = np.empty((50, 16), np.uint32)
    draw(np.uint64(2**63 + 5), out, CUTS)
    stream = reference.words(2**63 + 5, 16, 16)
    np.testing.assert_array_equal(out, [next(stream) for _ in out])


def test_seeds_stages_and_repeats_have_their_own_keys():
    keys = {random.repeat_key(*triple) for triple in np.ndindex(10, 2, 10)}
    assert len(keys) == 200
