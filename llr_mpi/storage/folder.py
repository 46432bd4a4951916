"""The output folder: its job, and where each repeat's files are."""

import json
import os
from pathlib import Path

from llr_mpi.errors import InputError, LlrError
from llr_mpi.job import Job
from llr_mpi.schedule import Schedule
from llr_mpi.storage import files


class Folder:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        self.job_path = self.path / "run.json"

    def result_path(self, repeat: int) -> Path:
        return self.path / f"repeat-{repeat:04d}.h5"

    def work_path(self, repeat: int) -> Path:
        return self.path / "checkpoints" / f"repeat-{repeat:04d}"

    def progress_path(self, repeat: int) -> Path:
        return self.work_path(repeat) / "progress.h5"

    def stored_repeats(self) -> list[int]:
        paths = self.path.glob("repeat-[0-9][0-9][0-9][0-9].h5")
        return sorted(int(path.stem.removeprefix("repeat-")) for path in paths)

    def is_finished(self, job: Job, repeat: int) -> bool:
        """Whether the repeat is stored, with as many sweeps as the job asks for."""
        if not self.result_path(repeat).exists():
            return False
        with files.open_hdf5(self.result_path(repeat), job) as file:
            return len(file["a"]) >= Schedule.of(job).iterations

    def unfinished(self, job: Job, repeats: range) -> list[int]:
        stored = set(self.stored_repeats())
        return [k for k in repeats if not (k in stored and self.is_finished(job, k))]

    def job(self) -> Job:
        try:
            stored = json.loads(self.job_path.read_bytes())
            files.check_version(self.job_path, stored["format_version"])
            return Job.model_validate(stored["job"])
        except OSError as error:
            reason = f"cannot read {self.job_path.name}: {error.strerror}"
            raise InputError(f"{self.path} holds no run ({reason})") from None
        except (ValueError, KeyError, TypeError):
            raise InputError(
                f"{self.job_path} is damaged, or not from llr-mpi. "
                "Move it away and run the job again"
            ) from None

    def admit(self, job: Job) -> None:
        """Refuse a job that is neither the stored one nor a longer form of it. Writes nothing."""
        if not os.path.exists(self.job_path):
            for repeat in self.stored_repeats():
                self.is_finished(job, repeat)  # which refuses the file of another job
            return
        stored = self.job()
        files.check_identity(self.path, stored.identity(), job)
        if job.sweeps < stored.sweeps:
            raise InputError(
                f"{self.path} holds this job with sweeps: {stored.sweeps}, and sweeps can only "
                f"grow, not fall to {job.sweeps}. Restore the key or use a new folder"
            )

    def claim(self, job: Job) -> None:
        """Make this the job's folder, which also shows that it can be written."""
        self.admit(job)
        stored = {"format_version": files.FORMAT_VERSION, "job": job.model_dump(mode="json")}
        try:
            with files.writing(self.path):
                self.path.mkdir(parents=True, exist_ok=True)
            with files.new_file(self.job_path) as stream:
                stream.write(json.dumps(stored, indent=1).encode())
        except LlrError as error:
            raise InputError(str(error)) from None
