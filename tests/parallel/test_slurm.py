import json
import os
import re
import shutil
import subprocess

import pytest

import llr_mpi
from llr_mpi.job import Slurm
from tests.support.commands import SMALL, cli, stored_bits, wait_for, write_job
from tests.support.slurm import cluster


@pytest.mark.parametrize(
    ("time", "seconds"),
    [("90", 5400), ("2:30", 150), ("12:00:00", 43200), ("1-2", 93600), ("1-0:01:05", 86465)],
)
def test_times_are_read_as_slurm_reads_them(time, seconds):
    assert Slurm(time=time).seconds == seconds


def test_a_dry_run_prints_a_valid_script_and_writes_nothing(tmp_path):
    site = {"partition": "a b#c", "account": 'x"$(id)', "ranks": 9, "setup": ["module load mpi"]}
    job = write_job(tmp_path, repeats=7, slurm=site | {"repeats_per_task": 2})
    script, _ = cli("submit", job, "--out", tmp_path / "out", "--dry-run")
    lines = script.splitlines()
    assert '#SBATCH --partition="a b#c"' in lines
    assert '#SBATCH --account="x\\"$(id)"' in lines
    assert {"#SBATCH --array=0-3", "#SBATCH --ntasks=9", "module load mpi"} <= set(lines)
    subprocess.run(["bash", "-n"], input=script, text=True, check=True)
    assert not (tmp_path / "out").exists()


def test_only_unfinished_repeats_are_submitted(tmp_path):
    job = SMALL | {"repeats": 5}
    llr_mpi.run(job, tmp_path, repeat=1, quiet=True)
    assert "--array=0,2-4\n" in llr_mpi.submit(job, tmp_path, dry_run=True)


def test_a_finished_job_is_not_submitted(small_run):
    assert "nothing to submit" in llr_mpi.submit(SMALL, small_run)


def test_without_sbatch_the_message_says_so(tmp_path):
    arguments = ("submit", write_job(tmp_path), "--out", tmp_path / "out")
    assert "no sbatch" in cli(*arguments, env={"PATH": str(tmp_path)}, status=2)[1]
    assert not (tmp_path / "out").exists()


def test_ranks_that_would_idle_are_refused(tmp_path):
    with pytest.raises(llr_mpi.InputError, match="a task can use 9"):
        llr_mpi.submit(SMALL | {"slurm": {"ranks": 10}}, tmp_path, dry_run=True)


needs_slurm = pytest.mark.skipif(
    not (shutil.which("slurmctld") and os.geteuid() == 0) and "REQUIRE_SLURM" not in os.environ,
    reason="SLURM is not installed, or this is not root",
)


@needs_slurm
def test_the_stages_of_a_target_error_submit_each_other(tmp_path):
    keys = {"model": "u1", "lattice": [4] * 4, "target_error": 1e-3}
    site = {"partition": "p", "ranks": 2, "time": "20", "repeats_per_task": 16}
    job, out = tmp_path / "job.yaml", tmp_path / "it's $x"
    job.write_text(json.dumps(keys | {"slurm": site}))
    with cluster() as slurm:
        assert "pilot 1" in cli("submit", job, "--out", out, env=slurm.env)[0]
        wait_for(lambda: not slurm("squeue", "-h"), 240)
    assert json.loads((out / "slurm/results.json").read_text())["specific_heat_peak"]
    llr_mpi.run(job, tmp_path / "plain", quiet=True)
    assert stored_bits(out) == stored_bits(tmp_path / "plain")


@needs_slurm
def test_an_array_requeues_finishes_and_is_analysed_on_a_real_slurm(tmp_path):
    site = {"partition": "p", "ranks": 2, "time": "20", "repeats_per_task": 2}
    site |= {"setup": ["echo set up by $SLURM_JOB_NAME"], "options": ['--comment=a "b" #c']}
    job, out = write_job(tmp_path, repeats=3, sweeps=60000, slurm=site), tmp_path / "it's 100%a $x"
    with cluster() as slurm:
        array = re.search(r"array (\d+)", cli("submit", job, "--out", out, env=slurm.env)[0])[1]
        assert 'Comment=a "b" #c' in slurm("scontrol", "show", "job", array)
        wait_for((out / "checkpoints/repeat-0002/progress.h5").exists)
        slurm("scancel", "--batch", "--signal=USR1", f"{array}_1")  # as before the time limit
        wait_for(lambda: not slurm("squeue", "-h"), 240)
        log = (out / "slurm/task-1.log").read_text()
        restarts = re.findall(r"Restarts=(\d+)", slurm("scontrol", "show", "job", array))

        twice = (
            "submit",
            write_job(tmp_path, "long.yaml", sweeps=10**7),
            "--out",
            tmp_path / "long",
        )
        cli(*twice, env=slurm.env)
        assert "still in the queue" in cli(*twice, env=slurm.env)[0]

    assert sorted(restarts) == ["0", "1"]
    assert log.count("set up by llr-mpi") == 2
    assert "repeat 2 resumes" in log
    assert json.loads((out / "slurm/results.json").read_text())["repeats"] == 3
    llr_mpi.run(job, tmp_path / "plain", quiet=True)
    assert stored_bits(out) == stored_bits(tmp_path / "plain")
