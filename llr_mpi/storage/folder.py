"""The output folder: its job, and where each repeat's files are."""

import contextlib
import glob
import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from llr_mpi.errors import InputError, LlrError
from llr_mpi.goal import Pursuit
from llr_mpi.job import Job
from llr_mpi.schedule import Schedule
from llr_mpi.storage import files
from llr_mpi.table import Table


class Folder:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        self.job_path = self.path / "run.json"
        self.goal_path = self.path / "goal.json"

    def pilot(self, number: int) -> Folder:
        return Folder(self.path / f"pilot-{number}")

    def current(self) -> Folder:
        """This folder or, until the main run of a `target_error` begins, its latest pilot."""
        pilots = [] if os.path.exists(self.job_path) else self._find("pilot-[0-9]/run.json")
        return self.pilot(len(pilots)) if pilots else self

    def result_path(self, repeat: int) -> Path:
        return self.path / f"repeat-{repeat:04d}.h5"

    def work_path(self, repeat: int) -> Path:
        return self.path / "checkpoints" / f"repeat-{repeat:04d}"

    def progress_path(self, repeat: int) -> Path:
        return self.work_path(repeat) / "progress.h5"

    def _find(self, pattern: str) -> list[str]:
        return sorted(glob.glob(pattern, root_dir=self.path))

    def stored_repeats(self) -> list[int]:
        names = self._find("repeat-[0-9][0-9][0-9][0-9].h5")
        return [int(name.removeprefix("repeat-").removesuffix(".h5")) for name in names]

    def bytes_of(self, repeat: int) -> int:
        total = 0
        for name in self._find(f"repeat-{repeat:04d}.h5") + self._find(
            f"*/repeat-{repeat:04d}/*/*.h5"
        ):
            with contextlib.suppress(FileNotFoundError):  # another task may be clearing up
                total += (self.path / name).stat().st_size
        return total

    def is_finished(self, job: Job, repeat: int) -> bool:
        """Whether the repeat is stored, with as many sweeps as the job asks for."""
        if not self.result_path(repeat).exists():
            return False
        with files.open_hdf5(self.result_path(repeat), job) as file:
            return len(file["a"]) >= Schedule.of(job).iterations

    def unfinished(self, job: Job, repeats: range) -> list[int]:
        stored = set(self.stored_repeats())
        return [k for k in repeats if not (k in stored and self.is_finished(job, k))]

    def _read[T](self, path: Path, parse: Callable[[dict[str, Any]], T]) -> T:
        try:
            stored = json.loads(path.read_bytes())
            files.check_version(path, stored["format_version"])
            return parse(stored)
        except OSError as error:
            if self.current() is not self:
                raise InputError(f"{self.path} has only a pilot so far; run the job") from None
            reason = f"cannot read {path.name}: {error.strerror}"
            raise InputError(f"{self.path} holds no run ({reason})") from None
        except ValueError, KeyError, TypeError:
            raise InputError(
                f"{path} is damaged, or not from llr-mpi. Move it away and run the job again"
            ) from None

    def _content(self) -> Job | Table:
        def parse(stored: dict[str, Any]) -> Job | Table:
            if "table" in stored:
                return Table.model_validate(stored["table"])
            return Job.model_validate(stored["job"])

        return self._read(self.job_path, parse)

    def pursuit(self) -> Pursuit | None:
        if not os.path.exists(self.goal_path):
            return None
        return self._read(self.goal_path, Pursuit.model_validate)

    def store_pursuit(self, pursuit: Pursuit) -> None:
        self._write(self.goal_path, **pursuit.model_dump())

    def job(self) -> Job:
        if isinstance(content := self._content(), Table):
            raise InputError(f"{self.path} holds an imported table, not a job")
        return content

    def table(self) -> Table | None:
        return content if isinstance(content := self._content(), Table) else None

    def admit(self, job: Job) -> None:
        """Refuse a job whose identity is not that of the stored one. Writes nothing."""
        if os.path.exists(self.job_path):
            files.check_identity(self.path, self.job().identity(), job)
            return
        for name in self._find("repeat-*.h5")[:1] + self._find("checkpoints/*/round-*/*.h5")[:1]:
            with contextlib.suppress(files.Damaged), files.open_hdf5(self.path / name, job):
                pass

    def claim(self, job: Job) -> None:
        """Make this the job's folder, which also shows that it can be written."""
        self.admit(job)
        self._write(self.job_path, replace=False, job=job.model_dump(mode="json"))
        self.admit(job)  # another job may have come at the same moment, and been first
        self._write(self.job_path, job=job.model_dump(mode="json"))

    def store_table(self, table: Table) -> None:
        if self.stored_repeats() or (os.path.exists(self.job_path) and self.table() != table):
            raise InputError(f"{self.path} holds another run or table. Use a new folder")
        self._write(self.job_path, table=table.model_dump())

    def _write(self, path: Path, replace: bool = True, **content: Any) -> None:
        stored = {"format_version": files.FORMAT_VERSION, **content}
        try:
            files.write_all(self.path, {})
            with files.new_file(path, replace) as stream:
                stream.write(json.dumps(stored, indent=1).encode())
        except LlrError as error:
            raise InputError(str(error)) from None
