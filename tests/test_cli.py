import json
import os
import pty
import shutil
import subprocess

import pytest

import llr_mpi
from llr_mpi.report.summary import with_error
from tests.support.commands import ENVIRONMENT, cli, command, snapshot, write_job


def test_an_example_runs_and_json_is_what_python_returns(tmp_path):
    assert "u1-2d" in cli("example")[0]
    job = tmp_path / "job.yaml"
    job.write_text(cli("example", "u1-2d")[0].replace("5000", "500"))
    out, err = cli("run", job, "--out", tmp_path / "out")
    assert "16 repeat(s)" in out
    assert "\x1b" not in err

    printed = json.loads(cli("analyze", tmp_path / "out", "--beta", 1, "--json")[0])
    assert printed == llr_mpi.analyze(tmp_path / "out", [1]).as_dict()
    assert printed["updates"] > 16 * 24 * 900 * 512
    assert printed["cpu_seconds"] > 0
    assert printed["couplings"][0]["energy"]["value"] == pytest.approx(0.4464, abs=0.003)
    assert {len(column) for column in printed["intervals"].values()} == {24}


def test_an_unsupported_beta_gets_nulls_a_range_and_status_2(small_run):
    out, err = cli("analyze", small_run, "--beta", 0.5, "--json", status=2)
    assert json.loads(out)["couplings"][0]["energy"] is None
    assert "energy_range: [" in err


def test_a_terminal_gets_a_bar_with_the_time_left(tmp_path):
    screen, terminal = pty.openpty()
    arguments = command("run", write_job(tmp_path), "--out", tmp_path / "out")
    subprocess.run(arguments, stderr=terminal, env=ENVIRONMENT | {"TERM": "xterm"}, check=True)
    os.close(terminal)
    shown = os.read(screen, 10**5).decode(errors="ignore")
    os.close(screen)
    assert "━" in shown
    assert " left" in shown


@pytest.mark.parametrize(
    ("changes", "options", "message"),
    [
        ({"sweps": 1}, [], "did you mean sweeps"),
        ({"lattice": [100] * 4, "intervals": 16000}, [], "of memory"),
        ({"sweeps": 10**10, "repeats": 10**4}, [], "of disk"),
        ({}, ["--repeat", 2], "0 to 1"),
        ({}, ["--threads", 0], "threads"),
        ({}, ["--max-time", "nan"], "max-time"),
    ],
)
def test_bad_input_leaves_no_folder(tmp_path, changes, options, message):
    job = write_job(tmp_path, **changes)
    _, err = cli("run", job, "--out", tmp_path / "out", *options, status=2)
    assert message in err
    assert len(err.splitlines()) == 1
    assert not (tmp_path / "out").exists()


def test_an_unwritable_folder_is_refused(tmp_path):
    job = write_job(tmp_path)
    assert "cannot write" in cli("run", job, "--out", job / "out", status=2)[1]


def test_the_folder_of_another_job_is_left_alone(tmp_path, small_run):
    out = shutil.copytree(small_run, tmp_path / "out")
    before = snapshot(out)
    _, err = cli("run", write_job(tmp_path, seed=2), "--out", out, status=2)
    assert "seed is 1 there, and 2 here" in err
    assert snapshot(out) == before


@pytest.mark.parametrize("name", ["analyze", "status"])
def test_a_folder_without_a_run_is_refused(tmp_path, name):
    assert "holds no run" in cli(name, tmp_path, status=2)[1]


@pytest.mark.parametrize(
    ("code", "absent"),
    [
        ("import llr_mpi.cli", ["numpy", "pydantic"]),
        (
            "llr_mpi.analyze(sys.argv[1]); llr_mpi.status(sys.argv[1])",
            ["numba", "mpi4py", "matplotlib"],
        ),
        ("llr_mpi.run(sys.argv[2], sys.argv[2] + '.out')", ["mpi4py"]),
    ],
)
def test_heavy_libraries_load_only_when_needed(tmp_path, small_run, code, absent):
    program = ("-c", f"import sys, llr_mpi; {code}; print(*sys.modules)")
    assert not set(cli(small_run, write_job(tmp_path), program=program)[0].split()) & set(absent)


@pytest.mark.parametrize(
    ("value", "error", "text"),
    [(1.007412, 1.9e-5, "1.007412(19)"), (-2.5, 0.0996, "-2.50(10)"), (1234.6, 250, "1235(250)")],
)
def test_errors_are_in_units_of_the_last_digit(value, error, text):
    assert with_error(value, error) == text
