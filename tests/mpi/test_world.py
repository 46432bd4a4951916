"""Run by `mpiexec -n 3 python -m mpi4py -m pytest --with-mpi tests/mpi`."""

import contextlib

import numpy as np
import pytest

import llr_mpi
from llr_mpi.parallel.launcher import connect
from llr_mpi.parallel.world import World
from tests.support.commands import SMALL, stored_bits
from tests.support.limits import full_disk

pytestmark = pytest.mark.mpi(min_size=3)


@pytest.fixture
def world():
    return connect()


@pytest.fixture
def shared(world, tmp_path):
    return world.broadcast(tmp_path)


def test_trade_swaps_arrays_longer_than_one_message(world):
    array = np.arange(3 * 10**6, dtype=np.float32) + world.rank
    if world.rank < 2:
        world.trade(array, 1 - world.rank)
        np.testing.assert_array_equal(array, np.arange(len(array)) + 1 - world.rank)


def test_an_error_on_one_rank_reaches_all(world):
    def work():
        if world.rank == 2:
            raise llr_mpi.InputError("from rank 2")

    with pytest.raises(llr_mpi.InputError, match="from rank 2"):
        world.together(work)


def test_python_raises_bad_input_on_every_rank(shared):
    with pytest.raises(llr_mpi.InputError, match="repeats"):
        llr_mpi.run(SMALL | {"repeats": 0}, shared)


def test_a_full_disk_on_one_rank_stops_all_and_loses_nothing(world, shared):
    with pytest.raises(llr_mpi.Stopped):
        llr_mpi.run(SMALL, shared / "out", max_time=1e-3, quiet=True)
    saved = list(shared.glob("out/checkpoints/*/round-*"))
    with (
        full_disk(4096) if world.rank == 1 else contextlib.nullcontext(),
        pytest.raises(llr_mpi.LlrError, match=r"cannot write .*chains-3-6\.h5"),
    ):
        llr_mpi.run(SMALL, shared / "out", quiet=True)
    assert list(shared.glob("out/checkpoints/*/round-*")) == saved

    llr_mpi.run(SMALL, shared / "out", quiet=True)
    world.on_root(lambda: llr_mpi.run(SMALL, shared / "alone", quiet=True, world=World()))
    assert stored_bits(shared / "out") == stored_bits(shared / "alone")
