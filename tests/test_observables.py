import numpy as np
import pytest

import llr_mpi
from llr_mpi.validation.exact import u1_plane
from tests.support import reference
from tests.support.commands import SMALL, cli, stored_bits, write_job
from tests.support.statistics import limit, pull

PLANE = SMALL | {"lattice": [8, 8], "energy_range": [0.1, 0.9], "intervals": 16, "repeats": 16}


def wilson_loop(u):
    """1×2, averaged over the plane."""
    p = u[..., 0] * np.roll(u[..., 1], -1, 0) * np.conj(np.roll(u[..., 0], -1, 1) * u[..., 1])
    return (p * np.roll(p, -1, 1)).real.mean()


def test_a_users_wilson_loop_obeys_the_area_law(tmp_path):
    llr_mpi.run(PLANE | {"sweeps": 4000}, tmp_path, observables={"loop": wilson_loop}, quiet=True)
    loop = llr_mpi.analyze(tmp_path, [1.3]).couplings[0].loop
    assert loop.error < 2e-3
    assert abs(pull(loop, u1_plane(64, 1.3)[0] ** 2)) < limit(16)
    with pytest.raises(llr_mpi.InputError, match="observables"):
        llr_mpi.run(PLANE | {"sweeps": 5000}, tmp_path)


def test_a_job_file_names_an_observable_and_ranks_agree_on_it(tmp_path, small_run):
    (tmp_path / "mine.py").write_text("def corner(u):\n    return u[0, 0, 0, 0, 1].real\n")
    job, env = (
        write_job(tmp_path, observables={"corner": "mine:corner"}),
        {"PYTHONPATH": str(tmp_path)},
    )
    cli("run", job, "--out", tmp_path / "one", env=env)
    cli("run", job, "--out", tmp_path / "three", env=env, ranks=3)
    assert stored_bits(tmp_path / "one") == stored_bits(tmp_path / "three")
    assert stored_bits(tmp_path / "one").items() > stored_bits(small_run).items()
    assert "mine:corner" in cli("run", job, "--out", tmp_path / "none", status=2)[1]


@pytest.mark.parametrize(
    ("observables", "message"),
    [({"energy": np.size}, "taken"), ({"a b": np.size}, "no name"), ({"mine": np.mean}, "real")],
)
def test_a_bad_observable_is_refused_before_any_work(tmp_path, observables, message):
    with pytest.raises(llr_mpi.InputError, match=message):
        llr_mpi.run(SMALL, tmp_path / "out", observables=observables)
    assert not (tmp_path / "out").exists()


def test_configurations_are_plain_arrays_that_can_be_measured(tmp_path, small_run):
    home = llr_mpi.export(small_run, out=tmp_path, configurations=True)
    links = np.load(home / "configurations" / "repeat-0001-interval-0004.npy")
    np.testing.assert_array_equal(links, llr_mpi.configuration(small_run, 1, 4))
    theta = np.angle(links.astype(complex))
    assert reference.energy(theta) / 1536 == pytest.approx(0.6, abs=0.01)
    for form in (links, theta):
        found = llr_mpi.measure(form)
        assert found["energy"] == pytest.approx(reference.energy(theta) / 1536, abs=1e-6)
        assert found["monopole_density"] == pytest.approx(reference.monopole_density(theta))
    with pytest.raises(llr_mpi.InputError, match="mu"):
        llr_mpi.measure(links[0])
