"""The command line. It parses and prints; the work is done by the Python interface."""

import contextlib
import io
import json
import os
import re
import signal
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import llr_mpi
from llr_mpi.errors import STOP_SIGNALS, InputError, LlrError

if TYPE_CHECKING:
    from llr_mpi.parallel.world import World

app = typer.Typer(
    help="The density of states of lattice models, by the LLR method.",
    epilog="Exit status: 0 done; 2 bad input, or a question that the data cannot answer; "
    "75 stopped early, run again to resume; 1 anything else.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)

JobPath = Annotated[Path, typer.Argument(metavar="JOB", help="A job file; see `example`.")]
Out = Annotated[Path, typer.Option("--out", metavar="DIR", help="The folder for the results.")]
RunPath = Annotated[Path, typer.Argument(metavar="DIR", help="The folder of a run.")]
RunPaths = Annotated[list[Path], typer.Argument(metavar="DIR...", help="The folders of runs.")]
OtherOut = Annotated[Path | None, typer.Option("--out", metavar="DIR", help="Write here instead.")]
Betas = Annotated[list[float] | None, typer.Option(help="Give results at this β; repeatable.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON and nothing else.")]


def _print_json(content: dict[str, Any]) -> None:
    print(json.dumps(content, allow_nan=False))


def _repeats(text: str) -> range:
    first, *last = map(int, text.split("-", 1))
    return range(first, (last or [first])[0] + 1)


@contextlib.contextmanager
def _ranks() -> Iterator[World]:
    """The launcher's ranks, of which only the first reports an error."""
    from llr_mpi.parallel.launcher import connect

    sys.stderr = sys.__stderr__  # see `main`
    world = connect()
    try:
        yield world
    except LlrError as error:
        if world.rank == 0:
            _complain(error)
        world.gather(None)  # a launcher may end all ranks when the first one exits
        world.broadcast(None)
        raise typer.Exit(error.exit_status) from None


@app.command()
def run(
    job: JobPath,
    out: Out,
    threads: Annotated[
        int | None,
        typer.Option(help="For each rank. Default: all cores, or one under a launcher."),
    ] = None,
    repeat: Annotated[
        range | None,
        typer.Option(metavar="K", parser=_repeats, help="Only repeat K, from 0; or K-L."),
    ] = None,
    max_time: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="Stop in time, with a checkpoint.")
    ] = None,
) -> None:
    """Run a job, or resume it, and print the summary."""
    with _ranks() as world:
        llr_mpi.run(job, out, threads=threads, repeat=repeat, max_time=max_time, world=world)
    if world.rank == 0:
        from llr_mpi.report.summary import summary

        print(summary(llr_mpi.analyze(out), every_interval=False))


@app.command()
def plan(
    job: JobPath,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Keep the pilot here, for `run` to use.")
    ] = None,
    ranks: Annotated[int | None, typer.Option(help="For the wall time. Default: as now.")] = None,
    write: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Save the explicit job as a new file.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Print a job's intervals, time, memory and disk. For a target_error, run its pilot first."""
    from llr_mpi.report.plan import describe

    with _ranks() as world:
        found = llr_mpi.plan(job, out, ranks=ranks, write=write, world=world)
    if world.rank == 0:
        print(json.dumps(found.as_dict()) if as_json else describe(found))


@app.command()
def analyze(
    folder: RunPath,
    beta: Betas = None,
    energy: Annotated[
        list[float] | None, typer.Option(help="Give microcanonical results at this e; repeatable.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Print a(E), ln ρ and the thermodynamics, from the finished repeats."""
    from llr_mpi.report.summary import summary

    results = llr_mpi.analyze(folder, beta or (), energy or ())
    if as_json:
        _print_json(results.as_dict())
    else:
        print(summary(results, every_interval=True))
    if beta or energy:
        results.require_answers()


@app.command()
def example(name: Annotated[str | None, typer.Argument(metavar="[NAME]")] = None) -> None:
    """List the bundled job files, or print one."""
    if name:
        print(llr_mpi.example(name), end="")
        return
    for title, text in llr_mpi.examples().items():
        print(f"{title:<16}{text.splitlines()[0].lstrip('# ')}")


@app.command()
def status(folder: RunPath, as_json: Json = False) -> None:
    """Show a run's progress and health. This is safe while it runs."""
    from llr_mpi.report.status import describe

    found = llr_mpi.status(folder)
    if as_json:
        _print_json(found.as_dict())
    else:
        print(describe(found))


@app.command()
def submit(
    job: JobPath,
    out: Out,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only print the script.")] = False,
) -> None:
    """Submit a job as a SLURM array, with the analysis to follow."""
    print(llr_mpi.submit(job, out, dry_run=dry_run))


@app.command()
def report(folders: RunPaths, out: OtherOut = None) -> None:
    """Write report.html, and each figure as a PDF. Several runs share the plots."""
    print(llr_mpi.write_report(*folders, out=out))


@app.command()
def extrapolate(folders: RunPaths, as_json: Json = False) -> None:
    """Fit runs to infinite volume, or to zero interval width."""
    from llr_mpi.report.limits import describe

    found = llr_mpi.extrapolate(folders)
    if as_json:
        _print_json(found.as_dict())
    else:
        print(describe(found))
    if not any(found.limits.values()):
        raise InputError(f"there is no limit to give. {found.notes[0]}")


@app.command()
def export(
    folder: RunPath,
    beta: Betas = None,
    out: OtherOut = None,
    configurations: Annotated[
        bool, typer.Option("--configurations", help="Save the last ones too, as .npy files.")
    ] = False,
) -> None:
    """Write CSV tables, the bootstrap samples and a LaTeX table to DIR/export."""
    print(llr_mpi.export(folder, beta or (), out=out, configurations=configurations))


@app.command()
def validate(
    seed: Annotated[int, typer.Option(min=0, help="Another one gives other samples.")] = 1,
    as_json: Json = False,
) -> None:
    """Check every model and method against exact results. Start it as you would a job."""
    from llr_mpi.report.progress import Display, News
    from llr_mpi.report.validation import describe

    with _ranks() as world:
        found = llr_mpi.validate(
            seed=seed, world=world, say=(Display if world.rank else News)(0, 0).say
        )
        if world.rank == 0:
            print(json.dumps(found.as_dict()) if as_json else describe(found), flush=True)
        if not found.passed:
            raise LlrError("the validation has failed")


def _count(text: str) -> int:
    if not float(text).is_integer():
        raise ValueError(text)
    return int(float(text))


@app.command("import")
def import_(
    table: Annotated[Path, typer.Argument(metavar="TABLE", help="energy or plaq; a or beta.")],
    terms: Annotated[int, typer.Option(metavar="N", parser=_count, help="Plaquettes or bonds.")],
    out: Out,
    lattice: Annotated[
        str, typer.Option(metavar="4x20x20x20", help="For the interface tension.")
    ] = "",
) -> None:
    """Take in a table of slopes from another LLR code, and print its summary."""
    from llr_mpi.report.summary import summary

    if not re.fullmatch(r"([0-9]+([x,][0-9]+)+)?", lattice):
        raise InputError(f"lattice must be like 4x20x20x20, not {lattice!r}")
    extents = [int(extent) for extent in re.findall("[0-9]+", lattice)]
    llr_mpi.import_table(table, out, terms=terms, lattice=extents)
    print(summary(llr_mpi.analyze(out), every_interval=False))


def _complain(error: LlrError) -> None:
    print(f"llr-mpi: {error}", file=sys.stderr, flush=True)


def main() -> None:
    # BLAS would start a thread for each core in every rank, and has little to do here.
    for variable in ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ.setdefault(variable, "1")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a batch job's locale may have no ρ
    if sys.argv[1:2] == ["run"]:
        # A signal waits until `run` can act on it. While MPI starts, it would be lost.
        signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
        if any(os.environ.get(name, "0") != "0" for name in ("PMI_RANK", "PMIX_RANK")):
            sys.stderr = io.StringIO()  # until the options are read: rank 0 names a wrong one
    try:
        app(prog_name="llr-mpi")
    except LlrError as error:
        _complain(error)
        sys.exit(error.exit_status)
    finally:
        if isinstance(sys.stderr, io.StringIO):
            time.sleep(1)  # a launcher may end rank 0 when this one exits
