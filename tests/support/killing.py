"""Killing a run at random moments until it is done."""

import contextlib
import time

import psutil

from tests.support.commands import finish, start


def ranks_of(process):
    family = [psutil.Process(process.pid), *psutil.Process(process.pid).children(recursive=True)]
    ranks = []
    for member in family:
        with contextlib.suppress(psutil.NoSuchProcess):
            if member.cmdline()[1:3] == ["-m", "llr_mpi"]:
                ranks.append(member)
    return ranks


def kill_once(job, out, rng):
    """Start on 1 to 4 ranks and SIGKILL one or all. Return False if the job finished first."""

    def progress():
        return {(p, p.stat().st_mtime_ns) for p in out.glob("checkpoints/*")}

    before, process = progress(), start("run", job, "--out", out, ranks=rng.choice([None, 2, 3, 4]))
    if rng.random() < 0.85:  # most kills come once it samples and saves; the others at start-up
        with contextlib.suppress(FileNotFoundError):
            while process.poll() is None and progress() == before:
                time.sleep(0.01)
    time.sleep(rng.uniform(0.2, 0.8) if progress() == before else rng.uniform(0, 0.4))
    ranks = ranks_of(process) if process.poll() is None else []
    for victim in ranks if rng.random() < 0.5 else rng.sample(ranks, min(1, len(ranks))):
        with contextlib.suppress(psutil.NoSuchProcess):
            victim.kill()
    _, err = finish(process, status=tuple(range(-64, 256)), timeout=120)
    assert "damaged" not in err, err
    assert "is missing" not in err, err
    return process.returncode != 0
