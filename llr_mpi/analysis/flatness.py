"""Checks on multicanonical and Wang–Landau chains. Each marks the windows that it spoils."""

import numpy as np

from llr_mpi.analysis.averages import BLOCKS, Averages
from llr_mpi.analysis.slopes import Check

FEWEST_CROSSINGS = 8  # in a repeat, on average
MORE = "Raise sweeps, or cut the range into more intervals"


def checks(averages: Averages) -> list[Check]:
    return [weights(averages), tunnelling(averages)]


def weights(averages: Averages) -> Check:
    """Sweeps count only once the weights are found, and that may outlast the thermalisation."""
    counted = averages.mean("counted")
    figure = f"{counted.mean():.0%} of the sweeps came after they were found"
    empty = counted < 1 / BLOCKS**2  # such a repeat adds nothing to the error bar
    where = (counted.mean(axis=0) < 0.25) | (empty.mean(axis=0) > 0.25)
    return Check("weights", "a search for weights that has not ended in time", where, MORE, figure)


def tunnelling_time(averages: Averages) -> tuple[float, float]:
    """Sweeps for a passage between the outer eighths of the slowest window, and how many it had."""
    iterations = np.array(averages.lengths)
    crossings = iterations @ averages.mean("counted_crossings")
    sweeps = iterations @ averages.mean("counted") * averages.iteration_sweeps
    times = sweeps / np.maximum(crossings, 1)
    return float(times.max()), float(crossings[np.argmax(times)])


def tunnelling(averages: Averages) -> Check:
    """A histogram is only as good as the number of times that its chain has crossed it."""
    crossings = np.array(averages.lengths) @ averages.mean("counted_crossings") / averages.repeats
    time, count = tunnelling_time(averages)
    figure = f"a passage takes {time:.3g} sweeps, from {count:.0f} in all" if count else "none seen"
    fault = f"a chain with fewer than {FEWEST_CROSSINGS} passages from wall to wall"
    return Check("tunnelling", fault, crossings < FEWEST_CROSSINGS, MORE, figure)
