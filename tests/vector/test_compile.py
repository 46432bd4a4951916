"""The kernel on other CPUs, and numba's disk cache."""

import platform
import shutil
from pathlib import Path

import pytest
from llvmlite import binding

import llr_mpi
from tests.support.commands import cli, finish, start, stored_bits, write_job

x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="compiles for other x86 CPUs")
PLANE = {"lattice": [8, 8], "energy_range": [0.3, 0.6], "sweeps": 200}


@x86
def test_avx2_gives_the_bits_of_this_cpu(tmp_path, small_run):
    if not binding.get_host_cpu_features()["avx2"]:
        pytest.skip("this CPU has no AVX2")
    haswell = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx2,+fma"}
    cli("run", write_job(tmp_path), "--out", tmp_path / "out", env=haswell)
    assert stored_bits(tmp_path / "out") == stored_bits(small_run)


def test_a_generic_cpu_passes_the_kernel_tests():
    tests = Path(__file__).parents[1] / "models" / "test_u1_kernel.py"
    arguments = (tests, "-q", "-p", "no:cacheprovider", "-k", "4x6x6x8")
    out, _ = cli(*arguments, program=("-m", "pytest"), env={"NUMBA_CPU_NAME": "generic"})
    assert "passed" in out


def test_variants_cached_by_separate_processes_stay_apart(tmp_path):
    """Also: several ranks start on a cold cache."""
    cache = {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    jobs = [write_job(tmp_path, f"{n}.yaml", **PLANE | {"lattice": [n, n]}) for n in (4, 8)]
    first = start("run", jobs[0], "--out", f"{jobs[0]}.apart", env=cache)
    cli("run", jobs[1], "--out", f"{jobs[1]}.apart", env=cache, ranks=3)
    finish(first)
    both = "import llr_mpi, sys; [llr_mpi.run(job, job + '.together') for job in sys.argv[1:]]"
    cli(*jobs, program=("-c", both), env=cache)
    for job in jobs:
        assert stored_bits(f"{job}.together") == stored_bits(f"{job}.apart")


def test_a_read_only_install_runs_and_an_upgraded_one_is_compiled_again(tmp_path):
    package = tmp_path / "site" / "llr_mpi"
    no_cache = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(llr_mpi.__file__).parent, package, ignore=no_cache)
    job, copy = write_job(tmp_path, **PLANE), {"PYTHONPATH": str(package.parent)}
    how = {"program": ("-P", "-m", "llr_mpi")}
    cli("run", job, "--out", tmp_path / "old", env=copy, **how)

    # numba looks only at the file of the function that it caches, which this is not.
    source = package / "vector" / "random.py"
    source.write_text(source.read_text().replace("mixed << 7", "mixed << 8"))
    cli("run", job, "--out", tmp_path / "new", env=copy, **how)
    assert stored_bits(tmp_path / "new") != stored_bits(tmp_path / "old")

    # Files in place of the folders stop root from writing too.
    for cache in list(package.rglob("__pycache__")):
        shutil.rmtree(cache)
        cache.touch()
    homeless = {"HOME": str(job), "XDG_CACHE_HOME": str(job)}
    cli("run", job, "--out", tmp_path / "read-only", env=copy | homeless, **how)
    assert stored_bits(tmp_path / "read-only") == stored_bits(tmp_path / "new")
