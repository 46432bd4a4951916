"""The command line. It parses and prints; the work is done by the Python interface."""

import json
import os
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

import llr_mpi
from llr_mpi.errors import InputError, LlrError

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
Json = Annotated[bool, typer.Option("--json", help="Print JSON and nothing else.")]


def _print_json(content: dict[str, Any]) -> None:
    print(json.dumps(content, allow_nan=False))


def _repeats(text: str) -> range:
    first, *last = map(int, text.split("-", 1))
    return range(first, (last or [first])[0] + 1)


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
    from llr_mpi.parallel.launcher import connect

    world = connect()
    try:
        llr_mpi.run(job, out, threads=threads, repeat=repeat, max_time=max_time, world=world)
    except LlrError as error:
        if world.rank == 0:
            _complain(error)
        world.gather(None)  # a launcher may end all ranks when the first one exits
        world.broadcast(None)
        raise typer.Exit(error.exit_status) from None
    if world.rank == 0:
        from llr_mpi.report.summary import summary

        print(summary(llr_mpi.analyze(out), every_interval=False))


@app.command()
def analyze(
    folder: RunPath,
    beta: Annotated[
        list[float] | None, typer.Option(help="Give ⟨e⟩ and C at this coupling; repeatable.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Print a(E), ln ρ and the thermodynamics, from the finished repeats."""
    from llr_mpi.report.summary import summary

    results = llr_mpi.analyze(folder, beta or ())
    if as_json:
        _print_json(results.as_dict())
    else:
        print(summary(results, every_interval=True))
    if unanswered := [str(c.beta) for c in results.couplings if not (c.energy or c.specific_heat)]:
        reasons = [note for note in results.notes if " at β = " in note] or results.notes
        raise InputError(f"no result at β = {', '.join(unanswered)}. {' '.join(reasons)}")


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


def _complain(error: LlrError) -> None:
    print(f"llr-mpi: {error}", file=sys.stderr, flush=True)


def main() -> None:
    # BLAS would start a thread for each core in every rank, and has little to do here.
    for variable in ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ.setdefault(variable, "1")
    try:
        app(prog_name="llr-mpi")
    except LlrError as error:
        _complain(error)
        sys.exit(error.exit_status)
