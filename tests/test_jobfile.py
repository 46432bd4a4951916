import time

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from llr_mpi import InputError, examples, load_job
from llr_mpi.intervals import Intervals
from llr_mpi.jobfile import load_request
from llr_mpi.schedule import Schedule
from tests.support.commands import SMALL

CLEAN = """\
model: u1
lattice: [8, 8, 8, 8]
energy_range: [0.55, 0.69]
intervals: 40
repeats: 10
sweeps: 100000
seed: 1
"""


@pytest.fixture
def load(tmp_path):
    def load_text(text):
        (tmp_path / "job.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
        return load_job(tmp_path / "job.yaml")

    return load_text


@pytest.mark.parametrize(
    "typed",
    [
        CLEAN.replace("100000", "1e5"),
        CLEAN.replace("100000", "1.0E+5"),
        CLEAN.replace("100000", "100_000"),
        CLEAN.replace("0.55", "550e-3"),
        CLEAN.replace("repeats: 10", "repeats: 010"),
        CLEAN.replace("u1", "U1"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "  # β\n"),
        CLEAN.replace(": ", ":\xa0"),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
    ],
)
def test_files_as_people_type_them(load, typed):
    assert load(typed).model_dump() == load(CLEAN).model_dump()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("sweeps", "sweps", r"sweps: unknown key \(did you mean sweeps"),
        ("seed: 1\n", "", "seed: this is missing"),
        ("energy_range: [0.55, 0.69]\n", "", "energy_range: this key is missing"),
        ("seed: 1", "seed: 1\nrepeats: 3", "repeats: given twice, on lines 5 and 8"),
        ("0.55, 0.69", "0.69, 0.55", "energy_range: .* reversed"),
        ("0.55, 0.69", "0.55, 1.2", "energy_range: .* unreachable"),
        ("0.55, 0.69", "0.55, nan", "energy_range, item 2: .* finite"),
        ("0.55, 0.69", "0,55, 0,69", "energy_range"),
        ("0.55, 0.69", "0.6, 0.60001", "intervals: too narrow"),
        ("40", "0", "intervals: .* greater than or equal to 1"),
        ("40", "1e9", "intervals: .* 16384"),
        ("40", "[[0.55, 0.6], [0.61, 0.69]]", "intervals: there is a gap"),
        ("40", "[[0.55, 0.69], [0.6, 0.61]]", "within the other"),
        ("40", "[[0.55, 0.6], [0.58, 0.65]]", "the listed intervals cover"),
        ("100000", "2.5", "sweeps: .* integer"),
        ("100000", "yes", "sweeps"),
        ("100000", "1e999999999", "sweeps"),
        ("100000", "", "sweeps"),
        ("8, 8, 8, 8", "8, 1", "lattice, item 2"),
        ("8, 8, 8, 8", "8", "lattice: .* at least 2"),
        ("8, 8, 8, 8", "999, 999, 999, 999", "lattice: .* past the limit"),
        ("u1", "su3", "model: 'su3' is not a model"),
        ("seed: 1", "seed: 1\nslurm: {partiton: a}", "did you mean partition"),
        ("seed: 1", "seed: 1\nslurm: {time: soon}", "slurm, time"),
        ("seed: 1", 'seed: 1\nslurm: {account: "a\\nb"}', "slurm, account"),
        ("seed: 1", "seed: [1", "line 7"),
        (CLEAN, "", "key: value"),
        (CLEAN, "#" * 2**21, "at most"),
    ],
    ids=lambda text: text[:30],
)
def test_bad_input_names_its_cause(load, old, new, message):
    with pytest.raises(InputError, match=message):
        load(CLEAN.replace(old, new))


def test_an_odd_lattice_cannot_reach_minus_one():
    with pytest.raises(InputError, match=r"-0\.939693"):
        load_job(SMALL | {"lattice": [3, 3], "energy_range": [-0.95, 0.5]})


def test_nested_aliases_are_refused_quickly(load):
    nest = "".join(f"k{i + 1}: &k{i + 1} [{f'*k{i}, ' * 9}]\n" for i in range(12))
    start = time.process_time()
    with pytest.raises(InputError):
        load("k0: &k0 [1]\n" + nest + CLEAN.replace("40", "*k12").replace("100000", "*k12"))
    assert time.process_time() - start < 30  # hours, if they were expanded


def test_listed_intervals_are_sorted_and_give_the_range():
    job = load_job({**SMALL, "energy_range": None, "intervals": [[0.55, 0.7], [0.5, 0.6]]})
    assert job.energy_range == (0.5, 0.7)
    np.testing.assert_allclose(job.grid().half_width / 1536, [0.05, 0.075])


def test_no_default_depends_on_the_length_of_the_run():
    assert load_job(SMALL).identity() == load_job(SMALL | {"sweeps": 9, "repeats": 99}).identity()


def test_every_example_is_a_valid_job(load):
    jobs = {name: load(text) for name, text in examples().items() if "target_error" not in text}
    assert [job.intervals for name, job in jobs.items() if "paper" in name] == [512] * 7
    assert all(load_request(f"jobs/{name}.yaml").target_error for name in {*examples()} - {*jobs})


@given(st.integers(1, 600), st.floats(0, 0.9))
def test_even_intervals_cover_the_range_with_the_overlap_asked(count, overlap):
    grid = Intervals.even(-3.0, 5.0, count, overlap)
    assert (grid.lower[0], grid.upper[-1]) == pytest.approx((-3, 5))
    shared = (grid.upper[:-1] - grid.lower[1:]) / (2 * grid.half_width[0])
    np.testing.assert_allclose(shared, overlap, atol=1e-9)


@given(st.integers(0, 5000), st.integers(1, 5000), st.integers(10, 300), st.integers(1, 40))
def test_a_schedule_has_at_least_the_sweeps_asked(thermalisation, sweeps, iteration, exchange):
    keys = {"thermalisation": thermalisation, "sweeps": sweeps, "exchange_sweeps": exchange}
    schedule = Schedule.of(load_job(SMALL | keys | {"iteration_sweeps": iteration}))
    thermal = schedule.rounds_before(schedule.thermal)
    assert thermal * exchange >= thermalisation
    assert sweeps <= (schedule.rounds - thermal) * exchange < sweeps + iteration + exchange
