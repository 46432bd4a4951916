"""Reading job files, the bundled ones too, with errors that name the key."""

import difflib
import os
import reprlib
from collections.abc import Mapping
from importlib import resources
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from llr_mpi.errors import InputError
from llr_mpi.goal import Goal
from llr_mpi.job import Job
from llr_mpi.parallel.site import Slurm

MAX_BYTES = 2**20
_FORMS = {"time": "like 12:00:00 or 2-00:00:00", "options": "like --name or --name=value"}

JobSource = Job | Goal | Mapping[str, Any] | str | os.PathLike[str]


class _Loader(yaml.BaseLoader):
    """Leaves scalars as text for `Job` to read. YAML itself takes 010 for 8, and 1e5 for text."""

    def construct_scalar(self, node: Any) -> Any:
        text = super().construct_scalar(node)
        return None if node.style is None and text.lower() in ("null", "~") else text

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        lines: dict[str, int] = {}
        for key, _ in node.value:
            name, line = self.construct_scalar(key), key.start_mark.line + 1
            if name in lines:
                raise yaml.YAMLError(f"{name}: given twice, on lines {lines[name]} and {line}")
            lines[name] = line
        return super().construct_mapping(node, deep)


def load_request(source: JobSource) -> Job | Goal:
    """A validated job or goal, from the path of a job file or from a mapping of its keys."""
    if isinstance(source, Job | Goal):
        return source
    if isinstance(source, Mapping):
        name, keys = "job", dict(source)
    else:
        name, keys = os.fspath(source), _read(Path(source))
    try:
        return Goal.of(keys) if "target_error" in keys else Job.model_validate(keys)
    except ValidationError as error:
        faults = "; ".join(_explain(fault) for fault in error.errors()[:8])
        raise InputError(f"{name}: {faults}") from None
    except ValueError as error:
        raise InputError(f"{name}: {error}") from None


def load_job(source: JobSource) -> Job:
    """As `load_request`, for a job that states its range, intervals and length."""
    if isinstance(job := load_request(source), Goal):
        raise InputError("target_error: such a job has no intervals yet; `plan` finds them")
    return job


def job_text(keys: Mapping[str, Any]) -> str:
    """A job file with these keys."""
    given = {key: value for key, value in keys.items() if value is not None}
    return yaml.safe_dump(given, sort_keys=False, default_flow_style=None)


def _read(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as stream:
            content = stream.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise InputError(f"{path}: a job file is at most {MAX_BYTES:,} bytes")
        # Text pasted from a web page has no-break spaces, which look like any other.
        keys = yaml.load(content.replace("\xa0".encode(), b" "), _Loader)
    except OSError as error:
        raise InputError(f"{path}: cannot read the job file: {error.strerror}") from None
    except yaml.reader.ReaderError as error:
        raise InputError(
            f"{path}: not plain text at byte {error.position}; save as UTF-8"
        ) from None
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{path}: {error}".replace('in "<byte string>", ', "at ")) from None
    if not isinstance(keys, dict):
        raise InputError(f"{path}: a job file has `key: value` lines; see `llr-mpi example`")
    return keys


def _explain(fault: Mapping[str, Any]) -> str:
    parts = [p if isinstance(p, str) else f"item {p + 1}" for p in fault["loc"]]
    key = ", ".join(part for part in parts if part not in ("", "list"))
    if fault["type"] == "extra_forbidden":
        known = [*Slurm.model_fields] if len(parts) > 1 else [*Job.model_fields, "target_error"]
        close = difflib.get_close_matches(parts[-1].lower(), known, 1)
        return f"{key}: unknown key" + (f" (did you mean {close[0]}?)" if close else "")
    if fault["type"] == "missing":
        return f"{key}: this is missing"
    if fault["type"] == "value_error":
        return f"{key}: {fault['ctx']['error']}".removeprefix(": ")
    if fault["input"] == "":
        return f"{key}: the value is missing"
    wanted = fault["msg"].lower().replace("a valid decimal", "a number")
    if fault["type"] == "string_pattern_mismatch":
        wanted = f"input should be {_FORMS.get(parts[1], 'one line of text')}"
    return f"{key}: {wanted}, but is {reprlib.repr(fault['input'])}"


def examples() -> dict[str, str]:
    """The text of each bundled job file, by name."""
    files = sorted(resources.files("llr_mpi.jobs").iterdir(), key=lambda file: file.name)
    return {f.name[:-5]: f.read_text("utf-8") for f in files if f.name.endswith(".yaml")}


def example(name: str) -> str:
    """The text of one bundled job file."""
    texts = examples()
    if name.removesuffix(".yaml") not in texts:
        raise InputError(f"there is no example {name!r}; choose from: {', '.join(texts)}")
    return texts[name.removesuffix(".yaml")]
