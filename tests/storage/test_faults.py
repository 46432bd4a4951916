"""Damaged, missing and foreign files, and a full disk."""

import json
import shutil
from pathlib import Path

import h5py
import pytest

import llr_mpi
from llr_mpi.storage.files import FORMAT_VERSION
from tests.support.commands import SMALL, snapshot, stored_bits
from tests.support.limits import full_disk

FORMATS = Path(__file__).parent / "formats"


@pytest.fixture
def stopped(tmp_path):
    """A run with two checkpoints, oldest first."""
    for _ in range(5):
        with pytest.raises(llr_mpi.Stopped):
            llr_mpi.run(SMALL, tmp_path, max_time=1e-6, quiet=True)
    return sorted(tmp_path.glob("checkpoints/*/round-*"))


def flip_a_bit(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)


def truncate(path):
    path.write_bytes(path.read_bytes()[:2000])


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("chains-0-9.h5", flip_a_bit),
        ("chains-0-9.h5", truncate),
        ("chains-0-9.h5", Path.unlink),
        ("records.h5", truncate),
        ("records.h5", Path.unlink),
    ],
)
def test_a_damaged_checkpoint_gives_way_to_the_one_before(
    tmp_path, stopped, small_run, capsys, name, damage
):
    damage(stopped[1] / name)
    llr_mpi.run(SMALL, tmp_path)
    assert f"{stopped[1] / name} is" in capsys.readouterr().err
    assert stored_bits(tmp_path) == stored_bits(small_run)


def test_with_no_readable_checkpoint_nothing_is_thrown_away(tmp_path, stopped):
    for checkpoint in stopped:
        truncate(checkpoint / "chains-0-9.h5")
    before = snapshot(tmp_path / "checkpoints")
    with pytest.raises(llr_mpi.LlrError, match=r"damaged.*remove .*repeat-0000"):
        llr_mpi.run(SMALL, tmp_path)
    assert snapshot(tmp_path / "checkpoints") == before


@pytest.mark.parametrize("room", [2000, 5000, 20000, 60000])
def test_a_full_disk_leaves_the_last_checkpoint(tmp_path, stopped, small_run, room):
    with full_disk(room), pytest.raises(llr_mpi.LlrError, match="cannot write"):
        llr_mpi.run(SMALL, tmp_path, quiet=True)
    assert sorted(tmp_path.glob("checkpoints/*/round-*")) == stopped
    assert not list(tmp_path.rglob("*.tmp"))
    llr_mpi.run(SMALL, tmp_path, quiet=True)
    assert stored_bits(tmp_path) == stored_bits(small_run)


def test_a_damaged_repeat_is_named_and_never_overwritten(tmp_path, small_run):
    out = shutil.copytree(small_run, tmp_path / "out")
    truncate(out / "repeat-0001.h5")
    before = snapshot(out)
    for call in (lambda: llr_mpi.analyze(out), lambda: llr_mpi.run(SMALL, out)):
        with pytest.raises(llr_mpi.LlrError, match=r"repeat-0001\.h5 is damaged"):
            call()
    assert llr_mpi.status(out).repeats[1].state == "damaged"
    assert snapshot(out) == before


def test_a_copied_repeat_does_not_count_twice(tmp_path, small_run):
    out = shutil.copytree(small_run, tmp_path / "out")
    shutil.copy(out / "repeat-0000.h5", out / "repeat-0002.h5")
    with pytest.raises(llr_mpi.InputError, match="a copy of repeat 0"):
        llr_mpi.analyze(out)


def test_a_lost_job_file_is_put_back_for_the_right_job_only(tmp_path, small_run):
    out = shutil.copytree(small_run, tmp_path / "out")
    (out / "run.json").unlink()
    with pytest.raises(llr_mpi.InputError, match="another job"):
        llr_mpi.run(SMALL | {"seed": 2}, out)
    llr_mpi.run(SMALL, out)
    assert llr_mpi.analyze(out).repeats == 2


def test_files_of_a_newer_version_are_refused(tmp_path, stopped):
    with h5py.File(stopped[1] / "chains-0-9.h5", "r+") as file:
        file.attrs["format_version"] = FORMAT_VERSION + 1
    with pytest.raises(llr_mpi.InputError, match="Upgrade llr-mpi"):
        llr_mpi.run(SMALL, tmp_path)
    assert all(checkpoint.exists() for checkpoint in stopped)
    (tmp_path / "run.json").write_text(json.dumps({"format_version": FORMAT_VERSION + 1}))
    with pytest.raises(llr_mpi.InputError, match="Upgrade llr-mpi"):
        llr_mpi.analyze(tmp_path)


@pytest.mark.parametrize("kind", ["", "histograms"])
@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_every_format_opens_resumes_and_grows(tmp_path, version, kind):
    """Each fixture has a finished repeat, and one stopped on two ranks. Never regenerate one."""
    out = shutil.copytree(FORMATS / str(version) / kind, tmp_path / "out")
    assert [repeat.state for repeat in llr_mpi.status(out).repeats] == ["finished", "stopped"]
    expected = json.loads((out / "expected.json").read_text())
    assert llr_mpi.analyze(out).intervals.a_raw == pytest.approx(expected["a_raw"], rel=1e-12)

    with h5py.File(out / "repeat-0000.h5") as file:
        before = file["a"][...]
    llr_mpi.run(out / "job.yaml", out, quiet=True)  # it asks for more sweeps than are stored
    with h5py.File(out / "repeat-0000.h5") as file:
        assert len(file["a"]) > len(before)
        assert file["a"][: len(before)].tobytes() == before.tobytes()
    assert llr_mpi.analyze(out).intervals.a_raw == pytest.approx(expected["a_raw"], abs=0.15)


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_every_format_of_an_imported_table_opens(version):
    """Its coupling is 2e."""
    found = llr_mpi.analyze(FORMATS / str(version) / "table", [1.11]).couplings[0]
    assert (found.energy.value, found.specific_heat.value) == pytest.approx((0.555, 0.5))


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_every_format_of_a_pilot_leads_on_to_its_target(tmp_path, version):
    out = shutil.copytree(FORMATS / str(version) / "goal", tmp_path / "out")
    pilot = snapshot(out / "pilot-1")
    llr_mpi.run(out / "job.yaml", out, quiet=True)
    assert snapshot(out / "pilot-1") == pilot
    assert llr_mpi.analyze(out).specific_heat_peak.beta.error < 0.01
