"""The sign of life that a running repeat leaves for `status`."""

import os
import platform
import time
from typing import NamedTuple

import psutil

HEARTBEAT_SECONDS = 20.0
PATIENCE_SECONDS = 180.0  # a checkpoint, a slow file system and clocks that differ all delay it


class Heartbeat(NamedTuple):
    round: int
    round_seconds: float
    running: bool  # False after a clean stop
    time: float
    host: str
    pid: int

    @classmethod
    def now(cls, round_: int, round_seconds: float, running: bool) -> Heartbeat:
        return cls(round_, round_seconds, running, time.time(), platform.node(), os.getpid())

    def alive(self) -> bool:
        recent = time.time() - self.time < PATIENCE_SECONDS + 3 * self.round_seconds
        gone = self.host == platform.node() and not psutil.pid_exists(self.pid)
        return self.running and recent and not gone
