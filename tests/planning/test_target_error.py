"""A job that names only the error it wants."""

import json
import shutil

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize_scalar

import llr_mpi
from llr_mpi.analysis import consistency
from llr_mpi.models.u1.theory import U1Theory
from llr_mpi.planning import layout
from llr_mpi.planning.sensitivity import Peak
from llr_mpi.schedule import Schedule
from llr_mpi.validation import exact
from tests.support.commands import SMALL, cli, snapshot, stored_bits
from tests.support.statistics import limit, pull

GOAL = {"model": "u1", "lattice": [4] * 4, "target_error": 2e-4}


def written(folder, keys):
    (folder / "job.yaml").write_text(json.dumps(keys))
    return folder / "job.yaml"


@pytest.fixture(scope="module")
def reached(tmp_path_factory):
    llr_mpi.run(GOAL, out := tmp_path_factory.mktemp("goal"), quiet=True)
    return out


def test_u1_meets_its_target_and_agrees_with_plain_c(reached):
    results, pilot = llr_mpi.analyze(reached, [0.98]), llr_mpi.analyze(reached / "pilot-1")
    assert 0.5 < results.specific_heat_peak.beta.error / GOAL["target_error"] < 1.5
    assert abs(pull(results.couplings[0].energy, 0.59423, 48e-5)) < limit(results.repeats, 2)
    assert abs(pull(results.couplings[0].specific_heat, 3.643, 0.017)) < limit(results.repeats, 2)
    schedule, widths = Schedule.of(llr_mpi.load_job(results.job)), results.intervals.half_width
    sweeps = results.repeats * len(widths) * schedule.rounds * schedule.round_sweeps
    assert results.updates - pilot.updates == pytest.approx(1024 * sweeps, rel=0.02)
    assert min(widths[0], widths[-1]) > 2 * min(widths)


def test_ising_finds_the_peak_of_kaufmans_solution(tmp_path):
    llr_mpi.run({"model": "ising", "lattice": [12, 12], "target_error": 3e-4}, tmp_path, quiet=True)
    results = llr_mpi.analyze(tmp_path)
    peak = minimize_scalar(lambda beta: -exact.ising_plane(12, 12, beta)[1], bounds=(0.38, 0.44))
    assert results.specific_heat_peak.beta.error < 1.5 * 3e-4
    assert abs(pull(results.specific_heat_peak.beta, peak.x)) < limit(results.repeats)


def test_the_response_of_the_peak_is_its_derivative(reached):
    run = llr_mpi.load(reached)
    peak, density, quadrature = Peak.of(run), run.bootstrap.mean, run.bootstrap.quadrature
    bump = 1e-5 * np.exp(-(((density.intervals.centre - peak.energy) / 60) ** 2))
    moved = density.through(density.a + np.outer([0, 1], bump))
    before, after = quadrature.spectrum(moved).heat_peak(peak.energy, peak.beta)[:, 0]
    change = np.diff(moved.slope(quadrature.energy), axis=0)[0] * quadrature.width
    assert after - before == pytest.approx(-peak.response(quadrature.energy) @ change, rel=0.03)


def test_the_same_bits_after_stops_a_plan_and_on_more_ranks(tmp_path, reached):
    out = tmp_path / "out"
    with pytest.raises(llr_mpi.Stopped):
        llr_mpi.run(GOAL, out, max_time=1e-6, quiet=True)
    assert "a pilot" in llr_mpi.status(out).advice[0]
    with pytest.raises(llr_mpi.InputError, match="only a pilot"):
        llr_mpi.analyze(out)
    llr_mpi.plan(GOAL, out, quiet=True)
    assert not list(out.glob("repeat-*"))
    with pytest.raises(llr_mpi.Stopped):
        llr_mpi.run(GOAL, out, max_time=1, quiet=True)
    cli("run", written(tmp_path, GOAL), "--out", out, ranks=3)
    assert stored_bits(out) == stored_bits(reached)


def test_a_finished_goal_rests_until_its_target_is_lowered(tmp_path, reached):
    out = shutil.copytree(reached, tmp_path / "out")
    before, sweeps = snapshot(out), llr_mpi.analyze(out).job["sweeps"]
    for target in (2e-4, 1e-3):
        llr_mpi.run(GOAL | {"target_error": target}, out)
    assert "nothing to submit" in llr_mpi.submit(GOAL, out)
    for change in ({"seed": 2}, {"lattice": [6] * 4}, {"overrelaxation": 1}):
        with pytest.raises(llr_mpi.InputError, match=f"another job: {next(iter(change))}"):
            llr_mpi.run(GOAL | change, out)
    assert snapshot(out) == before
    llr_mpi.run(GOAL | {"target_error": 1.4e-4}, out, quiet=True)
    assert 1.2 < llr_mpi.analyze(out).job["sweeps"] / sweeps < 3.5


def test_a_lowered_target_can_be_taken_back(tmp_path, reached):
    out = shutil.copytree(reached, tmp_path / "out")
    with pytest.raises(llr_mpi.InputError, match="suit errors down to"):
        llr_mpi.run(GOAL | {"target_error": 1e-6}, out)
    with pytest.raises(llr_mpi.Stopped):
        llr_mpi.run(GOAL | {"target_error": 5e-5}, out, max_time=1e-6, quiet=True)
    sweeps = llr_mpi.analyze(out).job["sweeps"]
    lower = llr_mpi.plan(GOAL | {"target_error": 4.5e-5}, out).job.sweeps
    assert lower == pytest.approx(sweeps / 0.81, abs=1)
    llr_mpi.run(GOAL | {"target_error": 1e-2}, out, quiet=True)
    assert stored_bits(out) == stored_bits(reached)
    assert llr_mpi.analyze(out).notes == llr_mpi.analyze(reached).notes


def test_noise_in_g_does_not_bias_the_second_estimate(reached):
    measured = llr_mpi.load(reached).bootstrap.mean
    g = -4 * measured.intervals.centre / measured.a
    noisy = consistency.second_slopes(measured, g * np.array([[0.9], [1.1]]))
    assert noisy.mean(axis=0) == pytest.approx(consistency.second_slopes(measured, g)[0], rel=1e-9)


def test_the_estimate_can_be_changed_afterwards(tmp_path, reached):
    out = shutil.copytree(reached, tmp_path / "out")
    combined = llr_mpi.analyze(out).specific_heat_peak.beta
    llr_mpi.run(GOAL | {"estimate": "robbins-monro"}, out)
    plain = llr_mpi.analyze(out).specific_heat_peak.beta
    assert 0 < abs(plain.value - combined.value) < 3 * plain.error
    assert stored_bits(out) == stored_bits(reached)


def test_the_combined_estimate_agrees_with_the_exact_solution(tmp_path):
    job = SMALL | {"lattice": [8, 8], "energy_range": [0.0, 0.85], "intervals": 32, "repeats": 16}
    llr_mpi.run(job | {"estimate": "combined", "sweeps": 10000}, tmp_path, quiet=True)
    found, (energy, heat) = llr_mpi.analyze(tmp_path, [1]).couplings[0], exact.u1_plane(64, 1)
    assert found.energy.error < 2e-4
    assert abs(pull(found.energy, energy)) < limit(16, 2)
    assert abs(pull(found.specific_heat, heat)) < limit(16, 2)


def test_a_pilot_that_misses_the_peak_is_made_again(tmp_path, monkeypatch):
    monkeypatch.setattr(layout, "first_range", lambda theory: (0.62, 0.75))
    job = llr_mpi.plan(GOAL, tmp_path, quiet=True).job
    assert (tmp_path / "pilot-2").exists()
    assert job.energy_range[0] < 0.45 < 0.72 < job.energy_range[1]


def test_pilots_that_find_no_peak_say_so(tmp_path, monkeypatch):
    monkeypatch.setattr(layout, "first_range", lambda theory: (0.1, 0.102))
    monkeypatch.setattr(layout, "PILOT_INTERVALS", 6)
    with pytest.raises(llr_mpi.InputError, match=r"no transition is in reach.*no specific-heat"):
        llr_mpi.run(GOAL, tmp_path, quiet=True)


def test_plan_prints_a_forecast_and_writes_a_job_that_runs(tmp_path, reached):
    explicit = tmp_path / "explicit.yaml"
    out, _ = cli("plan", written(tmp_path, GOAL), "--ranks", 4, "--write", explicit, "--json")
    plan, done = json.loads(out), llr_mpi.analyze(reached).job
    assert np.allclose(plan["intervals"], done["intervals"])
    assert 1 / 2 < plan["job"]["sweeps"] / done["sweeps"] < 2
    assert plan["cpu_seconds"] / 4 <= plan["wall_seconds"] < plan["cpu_seconds"]
    assert llr_mpi.load_job(explicit).identity() == llr_mpi.load_job(done).identity()
    assert "wall time" in cli("plan", explicit)[0]
    assert "exists already" in cli("plan", explicit, "--write", explicit, status=2)[1]


def test_plan_knows_the_disk_of_an_explicit_job(small_run):
    used = sum(size for size, _ in snapshot(small_run).values())
    assert 1 / 1.5 < llr_mpi.plan(SMALL).disk_bytes / used < 1.5


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"lattice": [8, 8, 8]}, "u1 has no transition in 3 dimensions"),
        ({"sweeps": 100}, "sweeps: give either this key or target_error"),
        ({"method": "multicanonical"}, "this key is for method: llr"),
        ({"target_error": 0}, "target_error: input should be greater"),
        ({"target_error": "small"}, "target_error: input should be a number"),
        ({"lattice": None}, "lattice: this is missing"),
        ({"latice": 4}, "did you mean lattice"),
        ({"model": "ising", "estimate": "combined"}, "combined is for u1"),
    ],
)
def test_bad_goals_are_refused_before_any_work(tmp_path, keys, message):
    with pytest.raises(llr_mpi.InputError, match=message):
        llr_mpi.run(GOAL | keys, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_goal_keeps_out_of_an_explicit_jobs_folder(small_run):
    with pytest.raises(llr_mpi.InputError, match="without target_error"):
        llr_mpi.run(GOAL, small_run)


@settings(derandomize=True, deadline=None, max_examples=20)
@given(st.lists(st.integers(2, 32), min_size=4, max_size=4))
def test_the_first_range_holds_both_phases(extents):
    low, high = layout.first_range(U1Theory(tuple(extents)))
    assert 0 <= low < 0.625 < 0.654 < high < 1
