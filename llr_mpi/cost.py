"""What a repeat has cost. No result depends on these figures."""

import contextlib
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator

# Summed over ranks: updates, messages and message_bytes of exchanges, cpu_seconds, wall_seconds,
# and the wall time in kernel_, exchange_, waiting_ and storage_seconds.
Cost = dict[str, float]


class Meter:
    """One rank's cost since it was last read."""

    def __init__(self, cpu_clock: Callable[[], float] = time.process_time) -> None:
        self._cpu_clock = cpu_clock
        self.cost: Cost = defaultdict(int)
        self._timed = 0.0
        self._cpu, self._wall = self._cpu_clock(), time.perf_counter()

    @contextlib.contextmanager
    def timing(self, activity: str) -> Iterator[None]:
        """Book the time of a block, less that of timed blocks within it."""
        start = time.perf_counter() - self._timed
        yield
        seconds = time.perf_counter() - self._timed - start
        self.cost[f"{activity}_seconds"] += seconds
        self._timed += seconds

    def read(self) -> Cost:
        """Return the cost, and start again from zero."""
        cpu, wall = self._cpu_clock(), time.perf_counter()
        cost = {**self.cost, "cpu_seconds": cpu - self._cpu, "wall_seconds": wall - self._wall}
        self.cost.clear()
        self._cpu, self._wall = cpu, wall
        return cost


def add_costs(*costs: Cost) -> Cost:
    total: Counter[str] = Counter()
    for cost in costs:
        total.update(cost)
    return dict(total)
