"""Files that are whole or absent, and that say which format and job they belong to.

Nothing is written in place, and nothing is locked: cluster file systems often have no locks.
"""

import contextlib
import io
import json
import os
import reprlib
import secrets
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import h5py
from numpy.typing import NDArray

from llr_mpi.errors import InputError, LlrError
from llr_mpi.job import Job

FORMAT_VERSION = 1


class Damaged(LlrError):
    """A stored file is missing or cannot be read."""


def temporary(path: Path) -> Path:
    """A hidden name beside `path` that no other process will choose."""
    return path.with_name(f".{path.name}.{secrets.token_hex(8)}.tmp")


def sync_folder(path: Path) -> None:
    """Make the renames in a folder survive a power cut."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextlib.contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn a failure to write into a message that names the place and the cause."""
    try:
        yield
    except OSError as error:
        cause = error.strerror or error
        raise LlrError(f"cannot write {path}: {cause}") from None


class _Draft(io.FileIO):
    """A new file that keeps a failure to itself: HDF5 crashes some time after a write fails."""

    failure: OSError | None = None

    def write(self, data: Any) -> int:
        rest = whole = memoryview(data).cast("B")
        with self._noting_failure():
            while rest and not self.failure:
                rest = rest[super().write(rest) :]
        return len(whole)

    def truncate(self, size: int | None = None) -> int:
        with self._noting_failure():
            super().truncate(size)
        return size or 0

    @contextlib.contextmanager
    def _noting_failure(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self.failure = self.failure or error


@contextlib.contextmanager
def new_file(path: Path, replace: bool = True) -> Iterator[io.FileIO]:
    """A stream whose content appears at `path` once it is whole and on the disk.

    Without `replace` nothing appears if the file exists, or if there are no hard links.
    """
    draft = temporary(path)
    with writing(path):
        try:
            with _Draft(draft, "x+") as stream:
                try:
                    yield stream
                finally:
                    if stream.failure:
                        raise stream.failure
                os.fsync(stream.fileno())
            if replace:
                draft.replace(path)
            else:
                with contextlib.suppress(OSError):
                    os.link(draft, path)
            sync_folder(path.parent)
        finally:
            draft.unlink(missing_ok=True)


def write_all(folder: Path, contents: dict[str, bytes]) -> None:
    """Make a folder if need be, and write these files into it."""
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
    for name, content in contents.items():
        with new_file(folder / name) as stream:
            stream.write(content)


def write_output(folder: Path, contents: dict[str, bytes]) -> None:
    """As `write_all`, but replace only files that this function wrote; it keeps a list of them."""
    ledger = folder / ".llr-mpi-output"
    ours = set(ledger.read_text().splitlines()) if os.path.exists(ledger) else set()
    if foreign := [name for name in contents if name not in ours and os.path.exists(folder / name)]:
        raise InputError(
            f"{folder / foreign[0]} is not from llr-mpi: move it, or use another --out"
        )
    write_all(folder, {ledger.name: "\n".join(sorted({*ours, *contents})).encode(), **contents})


@contextlib.contextmanager
def new_hdf5(path: Path, job: Job, **details: Any) -> Iterator[h5py.File]:
    """An HDF5 file with the format version, the job, and `details` as JSON attributes."""
    # This layout of HDF5 has checksums on its metadata; datasets add their own.
    with new_file(path) as stream, h5py.File(stream, "w", libver=("v110", "v110")) as file:
        file.attrs["format_version"] = FORMAT_VERSION
        for name, value in {"job": job.model_dump(mode="json"), **details}.items():
            file.attrs[name] = json.dumps(value)
        yield file


def new_dataset(file: h5py.File, name: str, row: NDArray, rows: int) -> h5py.Dataset:
    """Room for `rows` arrays like `row`, in checksummed chunks of about 256 kB or one row."""
    chunk = (max(1, min(rows, 2**18 // row.nbytes)), *row.shape)
    return file.create_dataset(name, (rows, *row.shape), row.dtype, chunks=chunk, fletcher32=True)


def detail(file: h5py.File, name: str) -> Any:
    return json.loads(file.attrs[name])


@contextlib.contextmanager
def open_hdf5(path: Path, job: Job) -> Iterator[h5py.File]:
    """Open a stored file of this job. A failure to read it, then or later, is `Damaged`."""
    try:
        with h5py.File(path, "r", locking=False) as file:
            check_version(path, int(file.attrs["format_version"]))
            check_identity(path, detail(file, "job"), job)
            yield file
    except FileNotFoundError:
        raise Damaged(f"{path} is missing") from None
    except (OSError, KeyError, RuntimeError, ValueError) as error:
        raise Damaged(f"{path} is damaged: {error}") from None


def check_version(path: Path, version: int) -> None:
    if version > FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {version}, from a newer llr-mpi; "
            f"this one reads up to {FORMAT_VERSION}. Upgrade llr-mpi"
        )


def check_identity(path: Path, stored: dict[str, Any], job: Job) -> None:
    """A key that a stored job lacks is newer than that job, and its default is what was done."""
    stored = {key: info.default for key, info in Job.model_fields.items()} | stored
    differences = [
        f"{key} is {reprlib.repr(stored.get(key))} there, and {reprlib.repr(value)} here"
        for key, value in job.identity().items()
        if stored.get(key) != value
    ]
    if differences:
        raise InputError(f"{path} holds another job: {'; '.join(differences)}. Use a new folder")
