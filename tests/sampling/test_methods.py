"""The other models and methods: right, repeatable, and frank when they fall short.

`validate` holds each of them against exact energies; see `test_validate`.
"""

import json

import h5py
import numpy as np
import pytest
from scipy.special import logsumexp, softmax

import llr_mpi
from llr_mpi.validation import exact
from tests.support.commands import cli, stored_bits, write_job
from tests.support.statistics import limit, pull

REPEATS = 16
ISING = {"model": "ising", "lattice": [4, 4], "repeats": REPEATS, "sweeps": 20000, "seed": 1}
POTTS = ISING | {"model": "potts", "states": 10, "lattice": [16, 16], "repeats": 4}
WHOLE = {"energy_range": [-1, 1], "intervals": 3}
METHODS = {
    "llr": WHOLE,
    "multicanonical": WHOLE | {"method": "multicanonical", "intervals": 1},
    "wang-landau": WHOLE | {"method": "wang-landau"},
    "canonical": {"method": "canonical", "betas": [-0.3, 0.0, 0.4]},
}


def run(out, job, betas=(), **keys):
    llr_mpi.run(job | keys, out, quiet=True)
    return llr_mpi.analyze(out, betas)


def failed(results):
    return [verdict.check for verdict in results.health if not verdict.passed]


def level_pulls(results, levels, log_counts, largest_error=0.03):
    table = results.levels
    assert results.normalised
    assert table.energy == pytest.approx(levels)
    assert max(table.log_rho_error) < largest_error
    return np.abs(table.log_rho - log_counts) / (np.array(table.log_rho_error) + 1e-9)


@pytest.mark.parametrize("method", METHODS)
def test_ising_agrees_with_an_enumeration(tmp_path, method):
    results = run(tmp_path, ISING | METHODS[method], [-0.3, 0.4], iteration_sweeps=20)
    spins = 1 - 2 * np.indices([2] * 16).reshape(4, 4, -1)
    e = sum((spins * np.roll(spins, 1, mu)).mean(axis=(0, 1)) for mu in (0, 1)) / 2
    m = np.abs(spins.mean(axis=(0, 1)))
    for found in results.couplings:
        p = softmax(32 * found.beta * e)
        known = {"energy": p @ e, "binder": 1 - p @ e**4 / (3 * (p @ e**2) ** 2)}
        known |= {"magnetisation": p @ m, "magnetic_susceptibility": 16 * (p @ m**2 - (p @ m) ** 2)}
        if method != "canonical":
            known["free_energy"] = -logsumexp(32 * found.beta * e) / 32
        for name, value in known.items():
            assert found.estimates[name].error < 0.03, name
            assert abs(pull(found.estimates[name], value)) < limit(REPEATS, 40), name
    if method != "canonical":
        levels, counts = np.unique(e, return_counts=True)
        assert level_pulls(results, levels, np.log(counts)).max() < limit(REPEATS, 45)
        assert results.specific_heat_peak.beta.value > 0  # not its mirror image
        assert results.latent_heat is None


@pytest.mark.parametrize(
    ("states", "lattice", "keys"),
    [
        (2, [3, 5], {"update": "metropolis"}),  # it passes a = 0, and ends above e = 0
        (2, [2, 2, 2, 2], {"order": "random"}),
        (2, [4, 4], {"energy_range": [0.75, 1], "intervals": 1}),  # stripes lie at its wall
        (3, [2, 2, 3], {"method": "wang-landau"}),
        (4, [3, 3], {"energy_range": [0.4, 1], "intervals": 2}),  # the ground state normalises it
    ],
)
def test_potts_levels_agree_with_an_enumeration(tmp_path, states, lattice, keys):
    job = ISING | {"model": "potts", "states": states, "lattice": lattice}
    job |= {"energy_range": [0, 1], "intervals": 3, **keys}
    pairs, log_counts = exact.equal_pairs(states, tuple(lattice))
    e = pairs / (len(lattice) * np.prod(lattice))
    held = e >= job["energy_range"][0]
    assert level_pulls(run(tmp_path, job), e[held], log_counts[held], 0.05).max() < limit(
        REPEATS, 60
    )


@pytest.mark.parametrize("update", ["metropolis", "heat-bath"])
def test_u1_at_fixed_couplings_agrees_with_the_exact_solution(tmp_path, update):
    job = ISING | {"model": "u1", "lattice": [8, 8], "method": "canonical", "update": update}
    for found in run(tmp_path, job | {"betas": [-2, 0, 0.2, 2, 60]}).couplings:
        energy, heat = exact.u1_plane(64, found.beta)
        assert found.energy.error < 4e-4
        assert found.specific_heat.error < 0.02 * heat
        assert abs(pull(found.energy, energy)) < limit(REPEATS, 20)
        assert abs(pull(found.specific_heat, heat)) < limit(REPEATS, 20)


@pytest.mark.parametrize("method", ["multicanonical", "canonical"])
def test_four_dimensions_agree_with_plain_c(tmp_path, method):
    keys = {"betas": [0.98]} if method == "canonical" else {"energy_range": [0.38, 0.77]}
    job = ISING | {"model": "u1", "lattice": [4] * 4, "method": method, "update": "heat-bath"}
    (found,) = run(tmp_path, job | keys, [0.98], sweeps=30000, iteration_sweeps=20).couplings
    known = {"energy": (0.59423, 48e-5), "specific_heat": (3.643, 0.017)}
    known |= {"monopole_density": (0.09174, 42e-5), "polyakov_loop": (0.3267, 13e-4)}
    for name, reference in known.items():
        assert found.estimates[name].error < 0.02 * reference[0]
        assert abs(pull(found.estimates[name], *reference)) < limit(REPEATS, 8), name


def test_tau_is_that_of_the_time_series(tmp_path):
    """The reference sums the autocorrelation function of the stored iterations."""
    job = ISING | {"lattice": [32, 32], "method": "canonical", "betas": [0.44], "sweeps": 40000}
    tau = run(tmp_path, job, iteration_sweeps=10).couplings[0].tau
    sums = []
    for path in tmp_path.glob("repeat-*.h5"):
        with h5py.File(path) as file:
            x, xx = file["x"][20:, 0], file["xx"][20:, 0]
        lags = [np.mean((x[k:] - x.mean()) * (x[: len(x) - k] - x.mean())) for k in range(100)]
        sums.append(10 * (sum(lags) - lags[0] / 2) / (xx.mean() - x.mean() ** 2))
    assert 10 < tau.value < 200
    assert tau.error < 0.15 * tau.value
    assert abs(pull(tau, np.mean(sums), np.std(sums) / 4)) < 3.5


@pytest.mark.parametrize(
    ("keys", "beta", "reason"),
    [
        ({"lattice": [64, 64], "thermalisation": 500}, 1.426, "stuck in one phase"),
        ({"lattice": [64, 64], "thermalisation": 500, "repeats": 1}, 1.427, "stuck in one phase"),
        ({"states": 4, "sweeps": 800}, 1.09, "too short for its τ"),
        ({}, 9.0, "hardly ever changed"),
        ({"states": 30, "lattice": [20, 20]}, 1.8501, "stuck in one phase"),  # q shifts it down
        ({"states": 2, "lattice": [4, 256]}, 2.4, "domain walls"),
    ],
)
def test_a_canonical_run_that_falls_short_says_so(tmp_path, keys, beta, reason):
    job = POTTS | {"method": "canonical", "betas": [0.5, beta], "sweeps": 4000, **keys}
    results = run(tmp_path, job)
    assert results.couplings[0].energy.error > 0
    assert results.couplings[1].energy is None
    assert reason in results.notes[0]
    with pytest.raises(llr_mpi.InputError, match="not one of the job's betas"):
        llr_mpi.analyze(tmp_path, [0.6]).require_answers()


@pytest.mark.parametrize("method", ["multicanonical", "wang-landau"])
def test_too_few_passages_withhold_everything_until_sweeps_has_grown(tmp_path, method):
    job = POTTS | {"method": method, "energy_range": [0.2, 1], "thermalisation": 0}
    for sweeps in (100, 6000):
        results = run(tmp_path, job, [1.41], sweeps=sweeps)
        assert "tunnelling" in failed(results)
        assert results.specific_heat_peak is results.couplings[0].energy is None
    results = run(tmp_path, job, sweeps=60000)
    assert not failed(results)
    assert 500 < results.tunnelling_time.value < 5000
    assert results.latent_heat.value == pytest.approx(0.42, abs=0.06)


def test_histograms_that_do_not_meet_are_not_joined(tmp_path):
    job = ISING | {"lattice": [64, 64], "energy_range": [-0.4, 0.4], "intervals": 2, "overlap": 0}
    results = run(tmp_path, job, [0.0], repeats=2, sweeps=200)
    assert failed(results) == ["joins"]
    assert not results.normalised
    assert results.couplings[0].energy is None


def test_the_ends_of_a_range_that_no_chain_reaches_are_named(tmp_path):
    job = ISING | {"lattice": [32, 32], "energy_range": [0, 1], "intervals": 8}
    results = run(tmp_path, job, [0.9], repeats=2, sweeps=2000)
    assert results.couplings[0].energy is None
    for words in ("at β = 0.9, as P_β needs levels that no", "to 1.0000, which no chain reached"):
        assert any(words in note for note in results.notes)


def test_windows_of_a_few_levels_reach_the_ground_state(tmp_path):
    job = ISING | {"lattice": [8, 8], "energy_range": [0, 1], "intervals": 24, "sweeps": 5000}
    results = run(tmp_path, job, [0.6], method="multicanonical")
    assert not failed(results)
    assert results.couplings[0].energy.error < 1e-3
    assert abs(pull(results.couplings[0].energy, exact.ising_plane(8, 8, 0.6)[0])) < limit(REPEATS)


def test_potts_has_no_mirror_image_of_its_transition(tmp_path):
    assert not failed(run(tmp_path, POTTS | {"betas": [-1.42]}, method="canonical", sweeps=2000))


def test_a_range_that_ends_between_two_phases_gives_no_result(tmp_path):
    job = POTTS | {"lattice": [32, 32], "energy_range": [0.28, 0.68], "intervals": 12}
    results = run(tmp_path, job, [1.38, 1.425], sweeps=5000, thermalisation=2000)
    assert results.couplings[0].energy
    assert results.couplings[1].energy is results.specific_heat_peak is None


def test_weights_come_from_an_llr_run_and_outlive_it(tmp_path):
    span = {"lattice": [8, 8], "energy_range": [0, 1]}
    run(tmp_path / "llr", ISING | span, intervals=6, repeats=2)
    job = ISING | span | {"method": "multicanonical", "weights": str(tmp_path / "llr")}
    for wrong, reason in (
        ({"lattice": [4, 16]}, "another model"),
        ({"energy_range": [-1, 1]}, "covers only"),
    ):
        with pytest.raises(llr_mpi.InputError, match=f"weights: .* {reason}"):
            run(tmp_path / "refused", job | wrong)
    run(tmp_path / "out", job, sweeps=1000)
    (tmp_path / "llr").rename(tmp_path / "gone")
    results = run(tmp_path / "out", job, [0.44])
    assert results.health[0].figure.startswith("100%")
    assert results.couplings[0].energy.error < 3e-3
    assert abs(pull(results.couplings[0].energy, exact.ising_plane(8, 8, 0.44)[0])) < limit(REPEATS)
    with h5py.File(tmp_path / "out" / "repeat-0000.h5") as file:
        visits = file["totals/visits"][0]
    assert visits.max() < 2 * visits[visits > 0].min()


@pytest.mark.parametrize(
    "keys",
    [
        *METHODS.values(),
        {"model": "u1", "method": "multicanonical", **WHOLE, "energy_range": [0.2, 0.7]},
    ],
    ids=[*METHODS, "u1"],
)
def test_the_same_bits_on_any_ranks_and_after_stops_and_growth(tmp_path, keys):
    job = ISING | keys | {"lattice": [8, 8], "repeats": 2, "sweeps": 4000}
    llr_mpi.run(job, tmp_path / "plain", threads=1, quiet=True)
    for _ in range(3):
        with pytest.raises(llr_mpi.Stopped):
            llr_mpi.run(job, tmp_path / "out", max_time=1e-6, quiet=True)
    llr_mpi.run(job | {"sweeps": 1900}, tmp_path / "out", threads=2, quiet=True)
    absent = dict.fromkeys(("energy_range", "intervals"))
    cli("run", write_job(tmp_path, **absent | job), "--out", tmp_path / "out", ranks=3)
    assert stored_bits(tmp_path / "out") == stored_bits(tmp_path / "plain")


def test_every_command_takes_every_method(tmp_path):
    folders = [tmp_path / name for name in METHODS]
    for folder, keys in zip(folders, METHODS.values(), strict=True):
        results = run(folder, ISING | keys, repeats=4, sweeps=4000)
        json.dumps(results.as_dict(), allow_nan=False)
        assert llr_mpi.status(folder).repeats[3].state == "finished"
        tables = {path.name for path in llr_mpi.export(folder, configurations=True).iterdir()}
        assert "canonical.csv" in tables
        assert ("levels.csv" in tables) == (folder.name != "canonical")
    assert set(np.unique(llr_mpi.configuration(folder, 0, 1))) == {-1, 1}
    page = llr_mpi.write_report(*folders[::-1]).read_text()
    assert page.count("<td>ising on 4×4, canonical</td>") == 6
    assert (folders[-1] / "figures" / "pulls_energy.pdf").exists()
    with pytest.raises(llr_mpi.InputError, match="no density of states"):
        llr_mpi.extrapolate(folders)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"model": "potts"}, "states: this key is missing"),
        ({"states": 3}, "states: this key has no meaning with model: ising"),
        ({"model": "potts", "states": 1}, "states: input should be greater"),
        ({"betas": [1]}, "betas: this key has no meaning with method: llr"),
        ({"method": "canonical", "betas": [1]}, "energy_range: this key has no meaning"),
        ({"method": "canonical"}, "betas: this key is missing"),
        ({"betas": [1, "1.0"]}, "betas: 1 is given twice"),
        ({"method": "canonical", "betas": [6], "energy_range": None, "intervals": None}, "±5"),
        ({"method": "canonical", "betas": [True]}, "betas, item 1: "),
        ({"weights": "llr"}, "weights: this key has no meaning"),
        ({"overrelaxation": 1}, "spins have none"),
        ({"model": "u1", "order": "random"}, "fixed order only"),
        ({"model": "potts", "states": 3}, "unreachable"),
        ({"intervals": 40}, "too narrow"),
        ({"lattice": [1024, 1024]}, "past the limit"),
    ],
)
def test_keys_that_do_not_go_together_are_refused(keys, message):
    with pytest.raises(llr_mpi.InputError, match=message):
        llr_mpi.load_job(ISING | WHOLE | keys)


def test_words_may_be_typed_as_they_are_printed():
    job = llr_mpi.load_job(ISING | WHOLE | {"method": "Wang–Landau", "update": "heat bath"})
    assert (job.method, job.update) == ("wang-landau", "heat-bath")


def test_repeats_of_one_chain_run_side_by_side_and_stop_together(tmp_path, capsys):
    job = ISING | {"lattice": [64, 64], "method": "canonical", "betas": [0.3], "sweeps": 2000}
    llr_mpi.run(job, tmp_path / "plain", threads=1, quiet=True)
    with pytest.raises(llr_mpi.Stopped):
        llr_mpi.run(job, tmp_path / "out", threads=3, max_time=1e-6)
    assert "3 thread(s)" in capsys.readouterr().err
    assert [r.state for r in llr_mpi.status(tmp_path / "out").repeats].count("stopped") == 3
    llr_mpi.run(job, tmp_path / "out", threads=3, quiet=True)
    assert stored_bits(tmp_path / "out") == stored_bits(tmp_path / "plain")
