import json
import shutil
import time

import h5py
import numpy as np

import llr_mpi
from llr_mpi.analysis.mixing import Travel
from llr_mpi.storage.heartbeat import Heartbeat
from tests.support.commands import cli, finish, snapshot, start, wait_for, write_job


def test_a_finished_run_shows_its_rates_and_is_not_touched(small_run):
    before = snapshot(small_run)
    status = json.loads(cli("status", small_run, "--json")[0])
    assert "llr-mpi analyze" in cli("status", small_run)[0].splitlines()[-1]
    assert snapshot(small_run) == before
    assert set(status["checks"].values()) == {"ok"}
    with h5py.File(small_run / "repeat-0001.h5") as file:
        swaps = file["swaps"][20:, :-1].sum(axis=0) / 50  # each pair tries in half of 100 rounds
        acceptance = file["acceptance"][20:].mean()
    np.testing.assert_allclose(status["repeats"][1]["swap_rate"], [swaps.min(), swaps.mean()])
    np.testing.assert_allclose(status["repeats"][1]["acceptance"][1], acceptance)


def test_a_killed_run_is_dead(tmp_path):
    process = start("run", write_job(tmp_path, sweeps=10**7), "--out", tmp_path / "out")
    wait_for(lambda: any(tmp_path.glob("out/checkpoints/*/progress.h5")))
    process.kill()
    finish(process, status=-9)
    status = llr_mpi.status(tmp_path / "out")
    assert status.repeats[0].state == "dead"
    assert "died" in status.advice[-1]


def test_a_run_on_another_node_is_alive_while_it_reports():
    beat = Heartbeat.now(5, 0.1, running=True)._replace(host="elsewhere", pid=2**22 + 1)
    assert beat.alive()
    assert not beat._replace(time=time.time() - 600).alive()


def test_frozen_flux_comes_with_advice(tmp_path):
    job = write_job(tmp_path, energy_range=[0.67, 0.72])
    llr_mpi.run(job, tmp_path / "out", quiet=True)
    out = shutil.copytree(tmp_path / "out", tmp_path / "frozen")
    for path in out.glob("repeat-*.h5"):
        with h5py.File(path, "r+") as file:
            file["flux"][:, 4, 2] = 0.8
    assert llr_mpi.status(tmp_path / "out").checks["frozen_flux"] == "ok"
    assert "1 interval(s)" in llr_mpi.status(out).checks["frozen_flux"]
    assert "frozen flux" in llr_mpi.status(out).advice[0]


def test_travel_follows_each_walker():
    travel = Travel(3)
    list(
        travel.following(
            [{"walker": np.array([[0, 1, 2], [1, 0, 2]])}, {"walker": np.array([[1, 2, 0]])}]
        )
    )
    assert (travel.end_to_end, travel.mean_span) == (1, 7 / 3)
