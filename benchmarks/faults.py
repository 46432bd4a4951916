"""SIGKILL runs at random moments, on changing numbers of ranks. Each must end in the same bits.

python -m benchmarks.faults [KILLS]
"""

import random
import sys
import tempfile
from pathlib import Path

from tests.support.commands import cli, stored_bits, write_job
from tests.support.killing import kill_once


def main(wanted: int) -> None:
    rng, kills, runs = random.Random(0), 0, 0
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        cli("run", write_job(folder, sweeps=20000), "--out", folder / "whole")
        job = write_job(folder, sweeps=20000, checkpoint_seconds=0.02)
        while kills < wanted:
            runs += 1
            while kill_once(job, folder / str(runs), rng):
                kills += 1
            assert stored_bits(folder / str(runs)) == stored_bits(folder / "whole")
            print(
                f"{kills} kills in {runs} runs, all with the bits of a run never stopped",
                flush=True,
            )


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 200)
