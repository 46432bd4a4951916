"""When to stop, save and report. Clocks and signals decide that, and never a result."""

import contextlib
import signal
import threading
import time
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from llr_mpi.errors import STOP_SIGNALS
from llr_mpi.parallel.world import World
from llr_mpi.storage.heartbeat import HEARTBEAT_SECONDS

POLL_SECONDS = 0.25
ASSUMED_BYTES_PER_SECOND = 1e8  # until a checkpoint has been timed


class Orders(NamedTuple):
    stop: bool
    checkpoint: bool
    heartbeat: bool


class Pacer:
    """Ranks see signals and clocks at different moments, so they poll each other to agree."""

    def __init__(self, max_time: float | None) -> None:
        self.deadline = time.monotonic() + (np.inf if max_time is None else max_time)
        self.signalled = threading.Event()  # copies of a pacer share it
        self.stride = 1  # rounds between polls; the same on every rank
        self.round_seconds = self.save_seconds = 0.0
        self._polled = self._saved = self._reported = 0.0

    @contextlib.contextmanager
    def catching_signals(self) -> Iterator[None]:
        def note(*_: object) -> None:
            self.signalled.set()

        with contextlib.ExitStack() as restore:
            if threading.current_thread() is threading.main_thread():
                for number in STOP_SIGNALS:
                    restore.callback(signal.signal, number, signal.signal(number, note))
                signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)  # see `cli.main`
            yield

    def begin(self, checkpoint_bytes: int) -> None:
        """A repeat starts, or resumes."""
        self.save_seconds = self.save_seconds or checkpoint_bytes / ASSUMED_BYTES_PER_SECOND
        self._polled = self._saved = time.monotonic()
        self._reported = -np.inf

    def saved(self, seconds: float) -> None:
        self.save_seconds, self._saved = seconds, time.monotonic()
        self._polled = self._saved

    def must_stop(self) -> bool:
        """Whether another stride and a checkpoint might not fit in the time that is left."""
        needed = 2 * (self.stride * self.round_seconds + self.save_seconds)
        return self.signalled.is_set() or time.monotonic() + needed >= self.deadline

    def poll(self, world: World, rounds: int, period: float) -> Orders:
        """Agree on what to do after `rounds` more rounds, given the checkpoint period."""
        now = time.monotonic()
        self.round_seconds = (now - self._polled) / rounds
        due = now + self.stride * self.round_seconds - self._saved >= period
        heartbeat = now - self._reported >= HEARTBEAT_SECONDS
        votes = np.array([self.must_stop(), due, heartbeat, self.round_seconds], float)
        *flags, slowest = world.maximum(votes)
        orders = Orders(*map(bool, flags))
        self.stride = int(np.clip(min(POLL_SECONDS, period / 2) / slowest, 1, 4 * self.stride))
        self._polled = time.monotonic()
        if orders.heartbeat:
            self._reported = now
        return orders
