"""Stopping, resuming and growing a run never changes a bit."""

import itertools
import random
import shutil
import signal

import pytest

import llr_mpi
from llr_mpi.storage import records
from llr_mpi.storage.folder import Folder
from tests.support.commands import (
    SMALL,
    cli,
    finish,
    snapshot,
    start,
    stored_bits,
    wait_for,
    write_job,
)
from tests.support.killing import kill_once


def stops(job, out, **options):
    try:
        llr_mpi.run(job, out, max_time=1e-6, quiet=True, **options)
    except llr_mpi.Stopped:
        return True
    return False


def test_a_stop_after_every_round_repeats_and_skips_nothing(tmp_path, monkeypatch):
    job = SMALL | {"repeats": 1, "sweeps": 300, "thermalisation": 400}
    llr_mpi.run(job, tmp_path / "whole", quiet=True)
    monkeypatch.setattr(records, "PIECE_ROWS", 9 * 4)  # so that the journal files several pieces
    threads = itertools.cycle([1, 2, 3])
    count = sum(1 for _ in iter(lambda: stops(job, tmp_path / "cut", threads=next(threads)), False))
    assert count == 69
    assert stored_bits(tmp_path / "cut") == stored_bits(tmp_path / "whole")
    assert llr_mpi.analyze(tmp_path / "cut").updates == llr_mpi.analyze(tmp_path / "whole").updates


def test_a_run_resumes_on_any_number_of_ranks(tmp_path, small_run):
    arguments = ("run", write_job(tmp_path), "--out", tmp_path / "out")
    for ranks in (3, 2, None, 4):
        cli(*arguments, "--max-time", 0.001, ranks=ranks, status=75)
    assert "resumes at" in cli(*arguments, ranks=2)[1]
    assert stored_bits(tmp_path / "out") == stored_bits(small_run)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGUSR1])
def test_a_signal_stops_cleanly_and_status_follows(tmp_path, number):
    out = tmp_path / "out"
    process = start("run", write_job(tmp_path, sweeps=10**7), "--out", out)
    wait_for(lambda: any(out.glob("checkpoints/*/progress.h5")))
    running = llr_mpi.status(out)
    assert [repeat.state for repeat in running.repeats] == ["running", "waiting"]
    assert running.repeats[0].seconds_left > 10
    process.send_signal(number)
    assert "Traceback" not in finish(process, status=75)[1]
    stopped = llr_mpi.status(out)
    assert stopped.repeats[0].state == "stopped"
    assert stopped.repeats[0].progress > 0
    assert "resumes" in stopped.advice[-1]


def test_kills_at_random_moments_change_nothing(tmp_path):
    """Checkpoints are so frequent that kills fall into them, and between swaps and them."""
    job, rng = write_job(tmp_path, sweeps=30000, checkpoint_seconds=0.02), random.Random(1)
    kills = sum(kill_once(job, tmp_path / "killed", rng) for _ in range(8))
    assert kills >= 4
    cli("run", job, "--out", tmp_path / "killed", ranks=2)
    cli("run", write_job(tmp_path, sweeps=30000), "--out", tmp_path / "whole")
    assert stored_bits(tmp_path / "killed") == stored_bits(tmp_path / "whole")


def test_two_tasks_on_one_repeat_cannot_damage_it(tmp_path):
    job = write_job(tmp_path, sweeps=30000, checkpoint_seconds=0.02)
    tasks = [start("run", job, "--out", tmp_path / "both", "--repeat", 1) for _ in range(2)]
    for task in tasks:
        finish(task)
    llr_mpi.run(SMALL | {"sweeps": 30000}, tmp_path / "alone", repeat=1, quiet=True)
    assert stored_bits(tmp_path / "both") == stored_bits(tmp_path / "alone")


def test_a_finished_job_does_nothing(tmp_path, small_run):
    out = shutil.copytree(small_run, tmp_path / "out")
    before = snapshot(out)
    llr_mpi.run(SMALL | {"slurm": {"partition": "other"}, "checkpoint_seconds": 5}, out)
    assert snapshot(out) == before


def test_more_repeats_leave_the_finished_ones_alone(tmp_path, small_run):
    llr_mpi.run(SMALL | {"repeats": 1}, tmp_path, quiet=True)
    first = snapshot(tmp_path)[tmp_path / "repeat-0000.h5"]
    llr_mpi.run(SMALL, tmp_path, quiet=True)
    assert snapshot(tmp_path)[tmp_path / "repeat-0000.h5"] == first
    assert stored_bits(tmp_path) == stored_bits(small_run)


@pytest.mark.parametrize("keep", [True, False])
def test_more_sweeps_give_the_longer_run(tmp_path, small_run, capsys, keep):
    llr_mpi.run(SMALL | {"sweeps": 450, "keep_configurations": keep}, tmp_path, quiet=True)
    assert any(tmp_path.rglob("chains-*.h5")) == keep
    short = stored_bits(tmp_path)
    assert stops(SMALL, tmp_path)
    assert stored_bits(tmp_path) == short
    llr_mpi.run(SMALL, tmp_path)
    assert ("repeat 1 resumes at 64%" if keep else "it starts again") in capsys.readouterr().err
    assert stored_bits(tmp_path) == stored_bits(small_run)


@pytest.mark.parametrize(
    "change", [{"start": "hot"}, {"intervals": 8}, {"thermalisation": 800}, {"overrelaxation": 2}]
)
def test_other_changes_are_refused_by_name(small_run, change):
    with pytest.raises(llr_mpi.InputError, match=next(iter(change))):
        llr_mpi.run(SMALL | change, small_run)


def test_too_many_sweeps_can_be_taken_back(tmp_path, small_run):
    llr_mpi.run(SMALL | {"sweeps": 500}, tmp_path, quiet=True)
    with pytest.raises(llr_mpi.Stopped):
        llr_mpi.run(SMALL | {"sweeps": 10**7}, tmp_path, max_time=1, quiet=True)
    assert any("times the job's sweeps" in note for note in llr_mpi.analyze(tmp_path).notes)
    llr_mpi.run(SMALL, tmp_path, quiet=True)
    assert stored_bits(tmp_path) == stored_bits(small_run)


def test_of_two_jobs_that_claim_a_folder_at_once_one_is_refused(tmp_path, monkeypatch):
    folder, write = Folder(tmp_path), Folder._write

    def overtaken(self, *arguments, **content):
        monkeypatch.undo()
        folder.claim(llr_mpi.load_job(SMALL | {"seed": 2}))
        write(self, *arguments, **content)

    monkeypatch.setattr(Folder, "_write", overtaken)
    with pytest.raises(llr_mpi.InputError, match="another job"):
        folder.claim(llr_mpi.load_job(SMALL))
    assert folder.job().seed == 2
