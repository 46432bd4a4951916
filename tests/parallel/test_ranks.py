"""Runs under a real launcher."""

import signal

import h5py
import pytest

from tests.support.commands import cli, finish, start, stored_bits, wait_for, write_job
from tests.support.killing import ranks_of


@pytest.mark.parametrize(
    ("ranks", "threads"), [(None, 2), (None, 5), (1, 1), (2, 1), (2, 2), (3, 1), (8, 1)]
)
def test_ranks_and_threads_store_the_same_bits(tmp_path, small_run, ranks, threads):
    arguments = ("run", write_job(tmp_path), "--out", tmp_path / "out", "--threads", threads)
    out, _ = cli(*arguments, ranks=ranks)
    assert out.count("The transition") == 1
    assert stored_bits(tmp_path / "out") == stored_bits(small_run)


def test_those_runs_swap_across_every_boundary(small_run):
    with h5py.File(small_run / "repeat-0000.h5") as file:
        assert file["swaps"][...].sum(axis=0)[:-1].min() > 3
        assert sorted(file["walker"][-1]) == list(range(9)) != list(file["walker"][-1])


def test_more_ranks_than_intervals_take_different_repeats(tmp_path):
    job = write_job(tmp_path, intervals=2, repeats=3)
    cli("run", job, "--out", tmp_path / "one")
    _, err = cli("run", job, "--out", tmp_path / "five", ranks=5)
    assert "2 groups" in err
    assert "1 rank(s) have no work" in err
    assert stored_bits(tmp_path / "five") == stored_bits(tmp_path / "one")


def test_bad_input_gets_one_message(tmp_path):
    _, err = cli("run", write_job(tmp_path, seed=-1), "--out", tmp_path / "out", ranks=3, status=2)
    assert err.count("seed:") == 1
    assert "Traceback" not in err


def test_a_wrong_option_gets_one_message(tmp_path):
    _, err = cli("run", write_job(tmp_path), "--out", tmp_path, "--threads", "x", ranks=3, status=2)
    assert err.count("Usage:") == 1


def test_a_signal_while_mpi_starts_is_not_lost(tmp_path):
    early = (
        "import os, signal; os.environ['OPENBLAS_NUM_THREADS'] = '1'\n"  # as `main` has it
        "from llr_mpi import cli; from llr_mpi.parallel import launcher\n"
        "def connect(real=launcher.connect): os.kill(os.getpid(), signal.SIGUSR1); return real()\n"
        "launcher.connect = connect; cli.main()"
    )
    arguments = ("run", write_job(tmp_path), "--out", tmp_path / "out")
    assert "checkpoint" in cli(*arguments, ranks=2, program=("-c", early), status=75)[1]


def test_an_exception_on_one_rank_ends_them_all(tmp_path):
    sabotage = (
        "from mpi4py import MPI; from llr_mpi import cli; from llr_mpi.sampling import chains\n"
        "if MPI.COMM_WORLD.rank == 1: chains.Chains._end_iteration = lambda self: 1 / 0\n"
        "cli.main()"
    )
    arguments = ("run", write_job(tmp_path), "--out", tmp_path / "out")
    _, err = cli(*arguments, ranks=3, program=("-c", sabotage), status=(1, 9))
    assert "ZeroDivisionError" in err


def test_a_launcher_that_does_not_match_is_caught_before_any_file(tmp_path):
    """As after `srun --mpi=none`: each of four tasks is alone in its world."""
    arguments = ("run", write_job(tmp_path), "--out", tmp_path / "out")
    _, err = cli(*arguments, env={"SLURM_STEP_NUM_TASKS": "4"}, status=2)
    assert "does not match" in err
    assert not (tmp_path / "out").exists()


def test_a_plain_batch_script_is_no_launcher(tmp_path, small_run):
    cli("run", write_job(tmp_path), "--out", tmp_path / "out", env={"SLURM_NTASKS": "4"})
    assert stored_bits(tmp_path / "out") == stored_bits(small_run)


@pytest.mark.parametrize("whom", ["launcher", "last rank"])
def test_sigusr1_stops_all_ranks_with_a_checkpoint(tmp_path, whom):
    out = tmp_path / "out"
    process = start("run", write_job(tmp_path, sweeps=10**7), "--out", out, ranks=3)
    wait_for(lambda: any(out.glob("checkpoints/*/progress.h5")))
    (process if whom == "launcher" else ranks_of(process)[-1]).send_signal(signal.SIGUSR1)
    _, err = finish(process, status=75)
    assert err.count("stopped with a checkpoint") == 1
    assert len(list(out.glob("checkpoints/repeat-0000/round-*/chains-*.h5"))) == 3
