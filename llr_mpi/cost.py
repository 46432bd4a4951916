"""What a repeat has cost. No result depends on these figures."""

import contextlib
import time
from collections import Counter
from collections.abc import Iterator

Cost = dict[str, float]  # updates, cpu_seconds, wall_seconds, and wall seconds by activity


class Meter:
    """One rank's cost since it was last read."""

    def __init__(self) -> None:
        self.updates = 0
        self._seconds = dict.fromkeys(("kernel", "exchange", "waiting", "storage"), 0.0)
        self._cpu, self._wall = time.process_time(), time.perf_counter()

    @contextlib.contextmanager
    def timing(self, activity: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self._seconds[activity] += time.perf_counter() - start

    def read(self) -> Cost:
        """Return the cost, and start again from zero."""
        cpu, wall = time.process_time(), time.perf_counter()
        cost = {f"{activity}_seconds": seconds for activity, seconds in self._seconds.items()}
        cost.update(
            updates=self.updates, cpu_seconds=cpu - self._cpu, wall_seconds=wall - self._wall
        )
        self.updates, self._cpu, self._wall = 0, cpu, wall
        self._seconds = dict.fromkeys(self._seconds, 0.0)
        return cost


def add_costs(*costs: Cost) -> Cost:
    total: Counter[str] = Counter()
    for cost in costs:
        total.update(cost)
    return dict(total)
