"""Several repeats on one group of ranks: in turn, or side by side on threads."""

import copy
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from llr_mpi.cost import Meter
from llr_mpi.errors import LlrError, Stopped
from llr_mpi.parallel.world import World
from llr_mpi.report.progress import Aside
from llr_mpi.sampling.driver import Driver, Setting


def run_in_turn(setting: Setting, repeats: list[int], loud: bool = False) -> None:
    """With `loud`, a failure is told at once, as other groups may go on for hours."""
    world = setting.place.world
    for repeat in repeats:
        if repeat != repeats[0] and any(world.broadcast(world.gather(setting.pacer.must_stop()))):
            raise Stopped(f"stopped before repeat {repeat}. Run the same command to resume")
        try:
            Driver(setting, repeat).run()
        except LlrError as error:
            if loud and not isinstance(error, Stopped):
                setting.display.say(f"repeat {repeat} has failed: {error}")
            raise


def run_abreast(setting: Setting, repeats: list[int], threads: int) -> None:
    """The first thread shows the progress. If one fails, the others stop with a checkpoint."""

    def work(thread: int) -> None:
        place = replace(setting.place, world=World(), meter=Meter(time.thread_time))
        display = Aside(setting.display) if thread else setting.display
        own = replace(setting, place=place, pacer=copy.copy(setting.pacer), display=display)
        try:
            run_in_turn(own, repeats[thread::threads])
        except BaseException:
            setting.pacer.signalled.set()
            raise

    with ThreadPoolExecutor(threads) as pool:
        outcomes = [pool.submit(work, thread) for thread in range(threads)]
    failures = [failure for outcome in outcomes if (failure := outcome.exception())]
    if failures:
        raise min(failures, key=lambda failure: isinstance(failure, Stopped))
