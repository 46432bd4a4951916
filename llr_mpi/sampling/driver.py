"""Runs one repeat on the ranks that it is given: resume, sample, checkpoint, store."""

import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from llr_mpi.cost import add_costs
from llr_mpi.errors import LlrError, Stopped
from llr_mpi.job import Job
from llr_mpi.parallel.world import block
from llr_mpi.provenance import provenance
from llr_mpi.report.progress import Display
from llr_mpi.sampling.chains import Chains, Workplace
from llr_mpi.sampling.pacer import Pacer
from llr_mpi.storage import checkpoints, files, records
from llr_mpi.storage.folder import Folder
from llr_mpi.storage.heartbeat import Heartbeat
from llr_mpi.storage.journal import Journal

PENDING_ITERATIONS = 2000  # bounds the memory of records that rank 0 has not yet collected


@dataclass
class Setting:
    """What all repeats of one call of `run` share."""

    job: Job
    folder: Folder
    place: Workplace
    pacer: Pacer
    display: Display


class Driver:
    def __init__(self, setting: Setting, repeat: int) -> None:
        self.setting, self.repeat = setting, repeat
        self.job, self.world, self.meter = setting.job, setting.place.world, setting.place.meter
        self.chains = Chains(self.job, repeat, setting.place)
        self.work = setting.folder.work_path(repeat)
        self.progress = setting.folder.progress_path(repeat)
        self.checkpoints = checkpoints.Checkpoints(self.work)
        self.journal = Journal(self.work, self.job)
        self.crowded = min(PENDING_ITERATIONS, self.journal.piece_length)  # the same on all ranks
        self.pending: list[records.Records] = []

    def run(self) -> None:
        """Finish the repeat, or raise `Stopped` after a checkpoint."""
        try:
            self._start()
            self._sample()
            self._finish()
        except LlrError:
            # A second task on this repeat may have finished it, and cleared our files away.
            if not self.world.on_root(self._is_finished):
                raise

    def _is_finished(self) -> bool:
        return self.setting.folder.is_finished(self.job, self.repeat)

    def _start(self) -> None:
        found = self.world.on_root(self._prepare)
        faults = []
        for checkpoint in found:
            try:
                self._resume(checkpoint)
            except files.Damaged as error:
                faults.append(error)
                continue
            for fault, damaged in zip(faults, found, strict=False):
                self.setting.display.say(f"{fault}; going back to the checkpoint before it")
                self.world.on_root(partial(self.checkpoints.set_aside, damaged))
            return
        if faults:
            raise LlrError(
                f"{faults[0]}, and no earlier checkpoint can be read. Restore the file, or remove "
                f"{self.work} to run repeat {self.repeat} from its start, with the same result"
            )
        self.world.together(self.chains.enter)

    def _prepare(self) -> list[Path]:
        with files.writing(self.work):
            self.work.mkdir(parents=True, exist_ok=True)
        found = self.checkpoints.newest_first()
        if not found and self.setting.folder.result_path(self.repeat).exists():
            self.setting.display.say(
                f"repeat {self.repeat} kept no configurations: it starts again"
            )
        return found

    def _resume(self, checkpoint: Path) -> None:
        def read_journal() -> list[int]:
            position = self.journal.load(checkpoint / "records.h5", "round", "ranks")
            for _ in self.journal.pieces():  # find damage now, not at the end of the repeat
                pass
            return [*position, len(self.journal)]

        chains = self.chains
        chains.round, ranks, chains.iteration = self.world.on_root(read_journal)
        writers = [block(len(self.job.grid()), rank, ranks) for rank in range(ranks)]
        self.world.together(lambda: checkpoints.read_chains(checkpoint, self.job, chains, writers))

    def _sample(self) -> None:
        chains, pacer, total = self.chains, self.setting.pacer, self.chains.schedule.rounds
        pacer.begin(len(self.job.grid()) * chains.theory.field_bytes)
        self.setting.display.begin(self.repeat, min(chains.round, total))
        while rounds := min(pacer.stride, max(0, total - chains.round)):
            for _ in range(rounds):
                if record := chains.step():
                    self.pending.append(record)
            self.setting.display.advance(chains.round)
            if chains.round == total:
                break
            with self.meter.timing("waiting"):
                orders = pacer.poll(self.world, rounds, self.job.checkpoint_seconds)
            if orders.stop or orders.checkpoint:
                self._checkpoint()
            if orders.stop or orders.heartbeat:
                self._heartbeat(running=not orders.stop)
            if orders.stop:
                raise Stopped(
                    f"stopped with a checkpoint, {chains.round / total:.0%} of the way through "
                    f"repeat {self.repeat}. Run the same command again to resume"
                )
            if len(self.pending) >= self.crowded:
                self._collect()

    def _collect(self) -> None:
        """Move new records and costs to rank 0's journal."""
        rows, self.pending = self.pending, []
        mine = {name: np.stack([row[name] for row in rows]) for name in (rows[0] if rows else ())}
        parts = self.world.gather((mine, self.meter.read()))
        self.journal.cost = add_costs(self.journal.cost, *(cost for _, cost in parts))
        with self.meter.timing("storage"):
            self.world.on_root(lambda: self.journal.extend(records.join((p for p, _ in parts), 1)))

    def _checkpoint(self) -> None:
        start, world, round_ = time.monotonic(), self.world, self.chains.round
        draft = world.on_root(lambda: self.checkpoints.draft(round_))
        try:
            with self.meter.timing("storage"):
                world.together(lambda: checkpoints.write_chains(draft, self.job, self.chains))
            self._collect()
            world.on_root(
                lambda: self.journal.save(draft / "records.h5", round=round_, ranks=world.size)
            )
            world.on_root(lambda: self.checkpoints.commit(draft, round_))
        except LlrError:
            world.on_root(lambda: self.checkpoints.discard(draft))
            raise
        self.setting.pacer.saved(time.monotonic() - start)

    def _heartbeat(self, running: bool) -> None:
        self._collect()
        beat = Heartbeat.now(self.chains.round, self.setting.pacer.round_seconds, running)
        with self.meter.timing("storage"):
            self.world.on_root(lambda: self.journal.save(self.progress, heartbeat=beat._asdict()))

    def _finish(self) -> None:
        if self.job.keep_configurations:
            self._checkpoint()
        self._collect()
        totals = self.chains.method.totals
        parts = self.world.gather(totals.arrays if totals else {})
        self.world.on_root(lambda: self._store(records.join(parts, axis=0)))

    def _store(self, totals: records.Records) -> None:
        if not self._is_finished():
            schedule, journal = self.chains.schedule, self.journal
            records.write(
                *(self.setting.folder.result_path(self.repeat), self.job),
                # If sweeps has fallen, the journal has more. Totals cannot be cut back.
                *(journal.pieces(), len(journal) if totals else schedule.iterations),
                totals=totals,
                repeat=self.repeat,
                thermal_iterations=schedule.thermal,
                cost=journal.cost,
                provenance=provenance(self.world, self.setting.place.threads),
            )
        if self.setting.folder.job().sweeps > self.job.sweeps:
            return  # a longer form of the job has begun since, and may be using these files
        if self.job.keep_configurations:
            self.progress.unlink(missing_ok=True)
            self.checkpoints.prune(keep=1, drafts_older_than=0)
        else:
            self.checkpoints.discard(self.work)
