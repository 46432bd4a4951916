"""Checkpoints of one repeat. Each is a folder, and one rename makes it count for all ranks."""

import contextlib
import shutil
import time
from pathlib import Path
from typing import Protocol

from numpy.typing import NDArray

from llr_mpi.job import Job
from llr_mpi.storage import files

ABANDONED_SECONDS = 3600  # a younger draft may belong to another task on the same repeat


class Saved(Protocol):
    """One rank's chains, as a checkpoint sees them."""

    mine: range

    @property
    def arrays(self) -> dict[str, NDArray]: ...
    def export(self, chain: int) -> NDArray: ...
    def restore(self, chain: int, configuration: NDArray) -> None: ...


def _chains_path(checkpoint: Path, chains: range) -> Path:
    return checkpoint / f"chains-{chains.start}-{chains.stop}.h5"


def write_chains(checkpoint: Path, job: Job, chains: Saved) -> None:
    with files.new_hdf5(_chains_path(checkpoint, chains.mine), job) as file:
        for name, values in chains.arrays.items():
            files.new_dataset(file, name, values[0], len(values))[...] = values
        stored = files.new_dataset(file, "configurations", chains.export(0), len(chains.mine))
        for chain in range(len(chains.mine)):
            stored[chain] = chains.export(chain)


def read_chains(checkpoint: Path, job: Job, chains: Saved, writers: list[range]) -> None:
    """Fill this rank's chains from the files of the ranks that held them."""
    mine = chains.mine
    for theirs in writers:
        shared = range(max(mine.start, theirs.start), min(mine.stop, theirs.stop))
        if not shared:
            continue
        here, there = (slice(shared.start - r.start, shared.stop - r.start) for r in (mine, theirs))
        with files.open_hdf5(_chains_path(checkpoint, theirs), job) as file:
            for name, values in chains.arrays.items():
                values[here] = file[name][there]
            stored = file["configurations"]
            for chain in shared:
                chains.restore(chain - mine.start, stored[chain - theirs.start])


def read_configuration(checkpoint: Path, job: Job, chain: int) -> NDArray:
    for path in checkpoint.glob("chains-*.h5"):
        held = range(*map(int, path.stem.split("-")[1:]))
        if chain in held:
            with files.open_hdf5(path, job) as file:
                return file["configurations"][chain - held.start]
    raise files.Damaged(f"{checkpoint} has no file with interval {chain}")


class Checkpoints:
    def __init__(self, work: Path) -> None:
        self.work = work

    def newest_first(self) -> list[Path]:
        return sorted(self.work.glob("round-" + "[0-9]" * 12), reverse=True)

    def newest_round(self) -> int:
        return max(
            (int(path.name.removeprefix("round-")) for path in self.newest_first()), default=0
        )

    def _path(self, round_: int) -> Path:
        return self.work / f"round-{round_:012d}"

    def draft(self, round_: int) -> Path:
        draft = files.temporary(self._path(round_))
        with files.writing(draft):
            draft.mkdir(parents=True)
        return draft

    def commit(self, draft: Path, round_: int) -> None:
        """Keep the checkpoint before this one too, in case this one is damaged later."""
        with files.writing(self._path(round_)):
            try:
                draft.rename(self._path(round_))
            except OSError:
                if not self._path(round_).exists():  # if it does, it holds the same bits
                    raise
                self.discard(draft)
            files.sync_folder(self.work)
        self.prune(keep=2, drafts_older_than=ABANDONED_SECONDS)

    def prune(self, keep: int, drafts_older_than: float) -> None:
        for old in self.newest_first()[keep:]:
            self.discard(old)
        for draft in self.work.glob(".*.tmp"):
            with contextlib.suppress(FileNotFoundError):
                if time.time() - draft.stat().st_mtime >= drafts_older_than:
                    self.discard(draft) if draft.is_dir() else draft.unlink()

    @staticmethod
    def set_aside(checkpoint: Path) -> None:
        """It is not deleted, as the file system may have failed for a moment only."""
        with contextlib.suppress(OSError):
            checkpoint.rename(
                checkpoint.with_name(f"unreadable-{time.time_ns()}-{checkpoint.name}")
            )

    @staticmethod
    def discard(folder: Path) -> None:
        """Rename first, so that a kill cannot leave half a checkpoint under a valid name."""
        with contextlib.suppress(OSError):
            shutil.rmtree(folder.rename(files.temporary(folder.with_name("discarded"))))
