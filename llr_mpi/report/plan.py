"""A plan as plain text."""

import textwrap

from rich.filesize import decimal

from llr_mpi.planning.forecast import Plan
from llr_mpi.report.progress import duration


def describe(plan: Plan) -> str:
    job, intervals = plan.job, plan.as_dict()["intervals"]
    listed = "  ".join(f"[{low:.5f},{high:.5f}]" for low, high in intervals)
    pilot = f", of which the pilot {duration(plan.pilot_cpu_seconds)}" * bool(
        plan.pilot_cpu_seconds
    )
    return "\n".join(
        [
            f"{len(job.grid())} {'couplings' if job.betas else 'intervals'} × {job.repeats} "
            f"repeat(s), with {job.thermalisation} + {job.sweeps} sweeps",
            *textwrap.wrap(listed, 100, initial_indent="  ", subsequent_indent="  "),
            "",
            f"CPU time   {duration(plan.cpu_seconds)}{pilot}",
            f"wall time  {duration(plan.wall_seconds)} on {plan.ranks} rank(s) or thread(s)",
            f"memory     {decimal(plan.memory_bytes)} a rank",
            f"disk       {decimal(plan.disk_bytes)}",
        ]
    )
