"""`submit`: a job as a SLURM array whose tasks requeue themselves, and then its analysis."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import jinja2

from llr_mpi import resources
from llr_mpi.errors import InputError, LlrError
from llr_mpi.goal import Goal
from llr_mpi.job import Job
from llr_mpi.jobfile import JobSource, job_text, load_request
from llr_mpi.storage import files
from llr_mpi.storage.folder import Folder
from llr_mpi.weights import with_weights

ANALYSIS_MINUTES = 30


def submit(job: JobSource, out: str | os.PathLike[str], *, dry_run: bool = False) -> str:
    """Submit the unfinished repeats, and say what was done.

    With `dry_run`, return the array's script; nothing is written or submitted.
    """
    request, folder = load_request(job), Folder(Path(out).absolute())
    if re.search(r"[\\\x00-\x1f]", str(folder.path)):
        raise InputError(f"SLURM cannot log to {str(folder.path)!r}: choose a plainer name")
    if isinstance(request, Goal):
        return _submit_stage(request, folder, dry_run)
    return _submit_job(request, folder, dry_run)


def _submit_stage(goal: Goal, home: Folder, dry_run: bool) -> str:
    """The next stage of a `target_error`. The job that follows it submits the one after."""
    from llr_mpi.planning.stages import next_stage  # scipy is slow to import

    if not (stage := next_stage(goal, home)):
        return "All stages are finished: there is nothing to submit."
    if dry_run:
        return _submit_job(stage.job, stage.folder, dry_run)
    _require_sbatch()
    stage.commit(home)
    files.write_all(home.path / "slurm", {"goal.yaml": job_text(goal.as_keys()).encode()})
    text = _submit_job(stage.job, stage.folder, dry_run, None if stage.last else home.path)
    return f"This is {stage.title}{'' if stage.last else '; the next stage follows it'}.\n{text}"


def _require_sbatch() -> None:
    if not shutil.which("sbatch"):
        raise InputError("there is no sbatch on the PATH. Is this a login node?")


def _submit_job(valid: Job, folder: Folder, dry_run: bool, goal: Path | None = None) -> str:
    useful = len(valid.grid()) * valid.slurm.repeats_per_task
    if valid.slurm.ranks > useful:
        raise InputError(
            f"slurm, ranks: a task can use {useful}, one for each interval and repeat, not "
            f"{valid.slurm.ranks}. Lower ranks, or raise repeats_per_task"
        )
    valid = with_weights(valid, folder)
    folder.admit(valid)
    todo = folder.unfinished(valid, range(valid.repeats))
    if not todo:
        return f"All {valid.repeats} repeats are finished: there is nothing to submit."
    tasks = sorted({repeat // valid.slurm.repeats_per_task for repeat in todo})
    scripts = {n: _script(n, valid, folder.path, tasks, goal) for n in ("run.sh", "analyze.sh")}
    if dry_run:
        return scripts["run.sh"]

    _require_sbatch()
    resources.check_disk(valid, folder, todo)
    folder.claim(valid)
    home = folder.path / "slurm"
    # Tasks read this copy, so that editing the job file does not change a queued run.
    texts = {"submitted.yaml": job_text(valid.model_dump(mode="json")), **scripts}
    files.write_all(home, {name: text.encode() for name, text in texts.items()})

    # An earlier array goes first, or both would spend their time on the same repeats.
    earlier = _still_queued(home / "array-id")
    array = _sbatch(home / "run.sh", *([f"--dependency=afterany:{earlier}"] if earlier else []))
    files.write_all(home, {"array-id": array.encode()})
    try:
        analysis = _sbatch(home / "analyze.sh", f"--dependency=afterok:{array}")
    except LlrError as error:
        raise LlrError(
            f"the array is submitted, as {array}, but not its analysis: {error}"
        ) from None
    return (
        f"Submitted {len(tasks)} task(s) as array {array}, and their analysis as job {analysis}.\n"
        + (f"They wait for array {earlier}, which is still in the queue.\n" if earlier else "")
        + f"Scripts and logs are in {home}. Follow the run with `llr-mpi status`."
    )


def _still_queued(record: Path) -> str:
    array = record.read_text() if record.exists() else ""
    listed = array and subprocess.run(["squeue", "-h", "-j", array], capture_output=True).stdout
    return array if listed else ""


def _sbatch(script: Path, *options: str) -> str:
    done = subprocess.run(
        ["sbatch", "--parsable", *options, script], capture_output=True, text=True
    )
    if done.returncode:
        raise LlrError(f"SLURM refused {script}: {done.stderr.strip()}")
    return done.stdout.split()[-1].split(";")[0]


def _directive(text: str) -> str:
    """Quote a word of an #SBATCH line. Unlike the shell, sbatch always honours backslashes."""
    if re.fullmatch(r"[\w%+,./:=@-]+", text):
        return text
    return '"' + re.sub(r'(["\\])', r"\\\1", text) + '"'


def _spans(indices: list[int]) -> str:
    """0, 1, 2, 5 → "0-2,5"."""
    present = set(indices)
    firsts = [i for i in indices if i - 1 not in present]
    lasts = [i for i in indices if i + 1 not in present]
    return ",".join(f"{a}-{b}" if b > a else str(a) for a, b in zip(firsts, lasts, strict=True))


def _script(name: str, job: Job, out: Path, tasks: list[int], goal: Path | None) -> str:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("llr_mpi.parallel", "."),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters.update(shell=shlex.quote, directive=_directive)
    try:
        launcher = shlex.join(shlex.split(job.slurm.launcher))
    except ValueError as error:
        raise InputError(f"slurm, launcher: {error}") from None
    return templates.get_template(f"{name}.j2").render(
        job=job,
        slurm=job.slurm,
        out=str(out),
        goal=goal and str(goal),
        logs=str(out / "slurm").replace("%", "%%"),
        tasks=_spans(tasks),
        launcher=launcher,
        python=sys.executable,
        minutes=min(ANALYSIS_MINUTES, job.slurm.seconds // 60),
    )
