import pytest
from hypothesis import settings

import llr_mpi
from tests.support.commands import SMALL

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def small_run(tmp_path_factory):
    """The folder of the SMALL job, run on one thread and never stopped. Do not change it."""
    out = tmp_path_factory.mktemp("small")
    llr_mpi.run(SMALL, out, threads=1, quiet=True)
    return out
